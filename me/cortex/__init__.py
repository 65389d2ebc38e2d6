"""The conversation and the model that continues it."""
