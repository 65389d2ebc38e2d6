"""What may run unasked, what confines it, and how it is undone."""
