"""The sections of the sidebar, one a file."""
