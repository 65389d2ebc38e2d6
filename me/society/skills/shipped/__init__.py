"""The skills that come with me-tui. They bundle nothing, so each is one file."""
