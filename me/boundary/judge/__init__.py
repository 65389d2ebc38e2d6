"""Judges what a command, a file access or a typed line would do. Start at `judge.Judge`."""
