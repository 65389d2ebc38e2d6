about: A better structure with the same behaviour
strong: [refactor, restructure, simplify, deduplicate, decouple, clean up, tidy, extract, dead code, technical debt, split up,
  reorganize, reorganise, modernize, modernise]
weak: [rename, split, duplicate, inline, readable, same behaviour, same behavior, module, rewrite, move]
slots: {file: path}
guidance: Run the tests before you change anything. Search for every use of what you move, and change no behaviour.
