"""Standing orders: checks that cost no tokens, and what follows when a rule fires. See docs/orders.md."""
