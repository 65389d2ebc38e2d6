about: Finding out how something works, or why it happened
strong: [investigate, why, find out, figure out, root cause, how does, how is, where is, where does, explain, look into, research,
  diagnose, what does, walk me through]
weak: [understand, trace, what, which, where, how, compare, find, cause, explore]
slots: {file: path, source: url}
guidance: Search and read before you answer, and change nothing. Say where you saw each finding.
