about: Judging code that someone wrote
strong: [review, audit, critique, look over, vulnerability, sanity check]
weak: [diff, feedback, pull request, security, risk, quality]
slots: {branch: branch, file: path}
guidance: Read the whole diff and the code around it, and change nothing. Report the worst first, with file and line.
