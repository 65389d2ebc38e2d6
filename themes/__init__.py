"""Theme files, their loader and the stylesheet."""
