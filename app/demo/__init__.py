"""`me-tui --demo`: a tour in which only the model's replies are scripted."""
