"""Other agents, over the A2A protocol. Only `calling`, `executor` and `server` import its SDK. See docs/a2a.md."""
