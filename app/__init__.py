"""The cockpit and the `me` command line."""
