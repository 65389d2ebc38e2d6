"""Terminal emulation: bytes from a program in, rows of styled text out."""
