"""What the JSON files of a home and of an agent hold."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from me.store.document import Schema

FORMAT_VERSION = 1

AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class ListedModel(Schema):
    model: str
    base_url: str | None = None
    """Without one it is Anthropic's, reached as the main model is if that is Claude."""
    api_key_env: str | None = None
    """The variable that holds the key for `base_url`."""
    good_for: str = ""


class Settings(Schema):
    """`settings.json` in the home: what all agents share."""

    model: str | None = None
    base_url: str | None = None
    api_key: str | None = None
    """For Anthropic alone. It is never sent to `base_url`."""
    context_sizes: dict[str, Annotated[int, Field(gt=0)]] = {}
    shell: str | None = None
    screen_engine: Annotated[Literal["auto", "ghostty", "pyte"], AnyCase] = "auto"
    sandbox: Annotated[Literal["auto", "bubblewrap", "landlock", "none"], AnyCase] = "auto"
    embedding_model_folder: str | None = None
    chroma_url: str | None = None
    local_model: str | None = None
    """A GGUF file, for the daemons."""
    models: dict[str, ListedModel] = {}
    daemon_model: str | None = None


class Permissions(Schema):
    """What the operator has allowed in one workspace for good. It lives in the home, where no agent can write."""

    rules: list[str] = []
    grants: list[str] = []
    trust: dict[str, Annotated[Literal["low", "medium", "high"], AnyCase]] = {}
    """The operator's ratings of hosts and containers."""


class Identity(Schema):
    format_version: int = FORMAT_VERSION
    agent_id: str = ""
    name: str = ""
    created_at: str = ""
    workspace: str = ""
    resident: bool = False
    """Whether a launch in `workspace` that names no agent gets this one."""
    parent_id: str | None = None
    generation: int = 0


class Config(Schema):
    model: str | None = None
    permission_mode: Annotated[Literal["plan", "default"], AnyCase] = "default"
    max_cost: float = Field(default=25.0, gt=0)
    max_steps: int | None = Field(default=None, gt=0)
    max_minutes: float | None = Field(default=None, gt=0)
    sensor_tokens: int = Field(default=600, ge=50, le=20_000)


class HeldAction(Schema):
    id: str
    key: str
    """A digest of the exact action and its place."""
    when: str
    title: str
    subject: str
    language: Literal["bash", "diff", "text"]
    facts: list[tuple[str, str]]
    allowed: bool = False


class Inbox(Schema):
    actions: list[HeldAction] = []
    """Those that needed the operator while nobody was there."""
    news: list[str] = []
    """What the operator did that the agent has yet to hear of."""

    def settle(self, action_id: str, *, allow: bool) -> None:
        for action in [it for it in self.actions if it.id == action_id]:
            action.allowed = allow
            if not allow:
                self.actions.remove(action)
            word = "allowed once, exactly as you sent it" if allow else "dismissed"
            self.news.append(f"The operator has {word}: {action.title} {action.subject[:2000]}")
