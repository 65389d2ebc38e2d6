"""Terminals and file tools."""
