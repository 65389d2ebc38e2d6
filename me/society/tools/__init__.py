"""The tools that the agent, or a person, writes in its `tools/` folder."""
