"""Skills: folders with a `SKILL.md`, which say how to do one kind of job."""
