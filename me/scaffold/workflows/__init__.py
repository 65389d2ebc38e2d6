"""Plans whose tasks pass only on a real check."""
