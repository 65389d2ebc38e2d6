"""Which server, key and model the operator has chosen."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from me.errors import Problem
from me.store.schemas import Settings

ANTHROPIC_URL = "https://api.anthropic.com"
CLAUDE_MODELS = ("claude-opus-5-6", "claude-sonnet-5-6", "claude-haiku-5-5")
DEFAULT_MODEL = CLAUDE_MODELS[0]


class NoModel(Problem):
    def __init__(self) -> None:
        super().__init__(
            "No model is set up. Set ANTHROPIC_API_KEY, or ANTHROPIC_BASE_URL for a local server, "
            "or choose one in me-tui with /model."
        )


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str | None
    """None leaves the choice to us: a local server's own model, or else the default."""
    api_key: str | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        """What to call it before the server has been asked."""
        return self.model or (DEFAULT_MODEL if self.url == ANTHROPIC_URL else self.url.partition("://")[2])


def server_url(typed: str) -> str:
    """People paste the address with or without its scheme and its `/v1`."""
    url = typed.strip().rstrip("/").removesuffix("/v1")
    return url if "://" in url else f"http://{url}"


def environments_url(environ: Mapping[str, str]) -> str:
    """The server that the environment's credentials are meant for."""
    return server_url(environ.get("ANTHROPIC_BASE_URL") or ANTHROPIC_URL)


def choose_endpoint(settings: Settings, model: str | None, environ: Mapping[str, str]) -> Endpoint:
    """A key goes only to the server that it was given for: the saved one to Anthropic, the environment's to its own."""
    key = (environ.get("ANTHROPIC_API_KEY") or environ.get("ANTHROPIC_AUTH_TOKEN") or "").strip() or None
    saved_url = server_url(settings.base_url or ANTHROPIC_URL)
    url = server_url(environ.get("ANTHROPIC_BASE_URL") or saved_url)
    if settings.base_url and not environ.get("ANTHROPIC_BASE_URL"):
        key = None
    if url == saved_url:
        model = model or settings.model
    if url == ANTHROPIC_URL and not (key := key or settings.api_key):
        raise NoModel
    if key and not (key.isascii() and key.isprintable()):
        raise Problem("The API key holds characters that no key has. Copy it again.")
    return Endpoint(url, model, key)
