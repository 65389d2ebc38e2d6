"""Measurements of me-tui. `python -m benchmarks` takes the speed figures."""
