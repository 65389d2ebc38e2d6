"""What `me gc` can drop from the home. See docs/growth.md."""
