"""The one error that is meant for people."""


class Problem(Exception):
    """Something the operator or the model can mend. The message names the cause and the remedy."""
