"""GGUF models on this machine: fetching them, and the helper process that runs them."""
