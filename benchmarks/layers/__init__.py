"""What each layer changes. A file here that defines `SCENARIOS` is found and run."""
