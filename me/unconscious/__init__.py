"""The daemons that work below the agent's attention."""
