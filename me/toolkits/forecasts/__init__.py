"""A panel of personas that forecasts, and earns its weights. See docs/forecasts.md."""
