"""Programs whose effects depend on more than a table can say."""
