about: Writing for people
strong: [document, docstring, changelog, release notes, tutorial, proofread, update the readme, write a readme,
  write up, write a guide, documentation, write docs, the docs, blog post, rewrite the readme, reword, translate]
weak: [readme, docs, guide, comment, wording, summarize, summarise, draft, section, paragraph, intro]
slots: {file: path}
guidance: Read what you describe first, and try each command that you write down.
