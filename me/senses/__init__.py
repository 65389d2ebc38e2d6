"""What reaches the agent unasked, and where its words go."""
