"""Kits of tools for investigation. None is imported until it is used."""
