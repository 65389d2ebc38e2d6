"""The ways in which a request loses its server."""


class Lost(Exception):
    """The connection ended with the request under way, so it may have had its effect."""


class Forgotten(Exception):
    """The server no longer knows the session, and did nothing."""
