"""The belief about what kind of work this is."""
