"""`peers.json` in the home: the agents that the operator lets ours call."""

import ipaddress
import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from me.store.document import Document, Schema
from me.store.register import AGENT_NAME, Register

CARD_PATH = "/.well-known/agent-card.json"
SHORTEST_TOKEN = 16
"""A shorter one could not be told from ordinary text, and so not be masked."""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def checked_url(url: str) -> str:
    parts = urlsplit(url := url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or re.search(r"[\s\0-\x1f]", url):
        raise ValueError("give an address such as https://host/path or http://127.0.0.1:8642")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("give an address with no login, ? or # in it")
    return url.removesuffix(CARD_PATH).rstrip("/")


class Peer(Schema):
    url: Annotated[str, AfterValidator(checked_url)]
    token: str = ""
    description: str = ""
    """Tells the model what to ask it."""
    unasked: bool = False
    """Whether a message to it goes without the operator's approval."""

    @property
    def is_local(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")

    @model_validator(mode="after")
    def _keeps_its_token(self) -> "Peer":
        if self.token and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},8192}}", self.token):
            raise ValueError(f"a token is one word of at least {SHORTEST_TOKEN} ASCII characters")
        if self.token and self.url.lower().startswith("http:") and not self.is_local:
            raise ValueError("its token would cross the network in the clear, so use https or an ssh tunnel")
        return self


class Peers(Schema):
    peers: dict[Annotated[str, Field(pattern=f"^{AGENT_NAME.pattern}$")], Peer] = Field(default={}, max_length=200)


def peers_file(home: Register) -> Document[Peers]:
    return Document(home.path / "peers.json", Peers)
