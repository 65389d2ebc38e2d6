"""A ledger of what feeds claim, and how that shifts. See docs/feeds.md."""
