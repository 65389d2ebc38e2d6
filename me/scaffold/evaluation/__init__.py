"""`me eval`: measures a model, and writes the profile that the layers obey."""
