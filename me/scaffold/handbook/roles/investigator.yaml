about: Finds things out. Dead ends are part of that, so hints come later.
domains: [investigation, review, data]
workflows: [investigate]
tools: [recall_memories, library_search]
thresholds: {hint: 4, alternate: 4}
