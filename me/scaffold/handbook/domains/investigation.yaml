about: Finding out how something works, or why it happened
strong: [investigate, why, find out, figure out, root cause, how does, how is, where is, where does, explain, look into,
  research, diagnose, what does, walk me through, overview, what calls, how do, how come, where are, where do,
  what happens, tell me about, help me understand, what is causing, which file, who uses]
weak: [understand, trace, what, which, where, how, compare, find, cause, explore, codebase, architecture, difference,
  whether, who, when]
slots: {file: path, source: url}
guidance: Search and read before you answer, and change nothing. Say where you saw each finding.
