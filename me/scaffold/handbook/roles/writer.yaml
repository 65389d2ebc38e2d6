about: Writes for people
domains: [docs]
tools: [library_search]
