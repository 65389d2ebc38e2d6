"""Agents that an agent starts, in its own process and within its own limits. See docs/children.md."""
