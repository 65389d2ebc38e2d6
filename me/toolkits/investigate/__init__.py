"""A question split among read-only children, and a report whose every finding cites what a tool showed."""
