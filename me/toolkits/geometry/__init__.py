"""An agent's turns as a path through the space of meanings."""
