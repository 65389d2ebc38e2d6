"""The engine of me-tui. Only `me.app`, `me.widgets` and `me.themes` may import Textual."""
