"""Documents to look things up in, kept apart from what the agent remembers."""
