"""Reads a failure: its class, the evidence, what to do and what not to do."""
