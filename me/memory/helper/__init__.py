"""The process that owns the indexes of one home. Nothing in the cockpit imports it."""
