"""Which records are the same person, company or host, and how they are linked."""
