about: Small errands with files
passive: true
strong: [typo, fix the typo, fix a typo, list the files, show me, open, copy, cat, ls, mkdir, create a file, create a folder,
  one-line, add a line, add a comment]
weak: [file, folder, directory, delete, remove, move, rename, list, read, print]
slots: {file: path}
