"""What the agent knows of its own situation."""
