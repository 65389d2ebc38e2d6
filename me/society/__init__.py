"""How an agent extends itself, delegates and keeps watch."""
