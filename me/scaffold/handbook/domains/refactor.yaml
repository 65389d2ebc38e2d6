about: A better structure with the same behaviour
strong: [refactor, restructure, simplify, deduplicate, decouple, clean up, tidy, extract, dead code, technical debt,
  split up, reorganize, reorganise, modernize, modernise, migrate from, convert to, break it up, break up, too long,
  consolidate, factor out, type hints, type annotations, port to, split into, everywhere]
weak: [rename, split, duplicate, inline, readable, same behaviour, same behavior, module, rewrite, move, replace,
  migrate, unused, class, convert]
slots: {file: path}
guidance: Run the tests before you change anything. Search for every use of what you move, and change no behaviour.
