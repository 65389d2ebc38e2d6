"""What the `me` commands do, imported only when one runs."""
