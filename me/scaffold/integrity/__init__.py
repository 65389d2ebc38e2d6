"""Checks what a final answer claims against what the agent was shown."""
