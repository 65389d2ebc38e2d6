"""The agent directory: typed files, atomic writes, steps."""
