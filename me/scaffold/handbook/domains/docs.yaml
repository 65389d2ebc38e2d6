about: Writing for people
strong: [document, docstring, changelog, release notes, tutorial, proofread, update the readme, write a readme, write up]
weak: [readme, docs, guide, comment, wording, summarize, summarise, draft]
slots: {file: path}
guidance: Read what you describe first, and try each command that you write down.
