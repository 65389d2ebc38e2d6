about: Judging code that someone wrote
strong: [review, audit, critique, look over, vulnerability, sanity check, my changes, my diff, second opinion,
  is this safe, any problems, anything wrong, look for bugs]
weak: [diff, feedback, pull request, security, risk, quality, take a look, check, PR]
slots: {branch: branch, file: path}
guidance: Read the whole diff and the code around it, and change nothing. Report the worst first, with file and line.
