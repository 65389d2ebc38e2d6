"""Reads code that is not shell: Python, other scripts, queries, and the commands of editors."""
