"""What the JSON files of a home and of an agent hold."""

import secrets
import time
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from me.store.document import Schema
from me.store.register import FORMAT_VERSION

MOST_FINDINGS = 100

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


class Finding(Schema):
    """What a standing order has for the operator."""

    id: str = Field(default_factory=lambda: secrets.token_hex(4))
    when: float = Field(default_factory=time.time, ge=0, le=1e11)
    order: str
    digest: str = ""
    """Of the order's content at the time."""
    level: int = Field(ge=0, le=5)
    title: str
    output: str = ""
    report: str = ""
    waits: Literal["", "grant", "decision"] = ""
    options: list[str] = []
    seen: bool = False


class Inbox(Schema):
    actions: list[HeldAction] = []
    """Those that needed the operator while nobody was there."""
    news: list[str] = []
    """What the operator did that the agent has yet to hear of."""
    findings: list[Finding] = []
    briefed: list[str] = []
    """The actions that a briefing has shown."""

    def file(self, finding: Finding) -> None:
        """Add it, or bring its report up to date. What was read makes room first, and what waits never does."""
        if known := next((it for it in self.findings if it.id == finding.id), None):
            known.report, known.seen = finding.report, False
            return
        if finding.waits:
            self.close(finding.order)
        self.findings.append(finding)
        spare = sorted((it for it in self.findings if not it.waits), key=lambda it: 0 if it.seen else 1 + it.level)
        dropped = {it.id for it in spare[:-MOST_FINDINGS]}
        self.findings = [it for it in self.findings if it.id not in dropped]

    def close(self, order: str) -> None:
        """Nothing of this order's waits any longer."""
        self.findings = [it for it in self.findings if (it.order, it.waits) != (order, "grant")]
        for finding in self.findings:
            if finding.order == order and finding.waits:
                finding.waits, finding.seen = "", True

    def settle(self, action_id: str, *, allow: bool) -> None:
        for action in [it for it in self.actions if it.id == action_id]:
            action.allowed = allow
            if not allow:
                self.actions.remove(action)
            word = "allowed once, exactly as you sent it" if allow else "dismissed"
            self.news.append(f"The operator has {word}: {action.title} {action.subject[:2000]}")
