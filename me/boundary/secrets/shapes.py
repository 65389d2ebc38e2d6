"""Secrets that give themselves away by their form."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

# Label, literal prefix, the rest. A pattern that opens with a literal is found many times faster than an alternation.
_TOKENS = (
    ("anthropic-key", "sk-ant-", r"[\w-]{20,}"),
    ("api-key", "sk-", r"(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
    ("github-token", "gh", r"[pousr]_[A-Za-z0-9]{30,}"),
    ("github-token", "github_pat_", r"\w{40,}"),
    ("gitlab-token", "glpat-", r"[\w-]{20,}(?:\.\w+)*"),
    ("aws-key", "AKIA", r"[A-Z0-9]{16}\b"),
    ("aws-key", "ASIA", r"[A-Z0-9]{16}\b"),
    ("google-key", "AIza", r"[\w-]{35}"),
    ("google-token", "ya29.", r"[\w.-]{30,}"),
    ("google-secret", "GOCSPX-", r"[\w-]{24,}"),
    ("slack-token", "xox", r"[abeprs]-\d[\w-]{15,}"),
    ("slack-webhook", "hooks.slack.com/services/", r"\w+/\w+/\w{20,}"),
    ("stripe-key", "sk_", r"(?:live|test)_[A-Za-z0-9]{20,}"),
    ("stripe-key", "rk_", r"(?:live|test)_[A-Za-z0-9]{20,}"),
    ("stripe-key", "whsec_", r"[A-Za-z0-9]{24,}"),
    ("npm-token", "npm_", r"[A-Za-z0-9]{36,}"),
    ("pypi-token", "pypi-AgE", r"[\w-]{40,}"),
    ("huggingface-token", "hf_", r"[A-Za-z0-9]{34,}"),
    ("groq-key", "gsk_", r"[A-Za-z0-9]{40,}"),
    ("sendgrid-key", "SG.", r"[\w-]{22}\.[\w-]{43}"),
    ("docker-token", "dckr_pat_", r"[\w-]{24,}"),
    ("digitalocean-token", "dop_v1_", r"[a-f0-9]{64}"),
    ("vault-token", "hvs.", r"[\w-]{80,}"),
    ("age-key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
    ("jwt", "eyJ", r"[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,}"),
)
# Here only the group is secret. What comes before it says so.
_IN_CONTEXT = (
    ("url-password", r"://[^\s/:@'\"]*+:([^\s/'\"]{1,256})@(?=[\w\[])"),
    ("aws-secret", r"aws_secret_access_key[\"' ]{0,9}[=:][\"' ]{0,9}([A-Za-z0-9/+]{40})"),
    ("aws-secret", r"AWS_SECRET_ACCESS_KEY[\"' ]{0,9}[=:][\"' ]{0,9}([A-Za-z0-9/+]{40})"),
    ("bearer-token", r"uthorization[\"']?: [\"']?(?:Bearer|Basic|token) (?=[\w.+/-]{0,64}\d)([\w.+/=-]{20,})"),
)
_KEY_START = r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_KEY_END = r"-----END [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINE = r"[A-Za-z0-9+/=]{40,}"
# Room for a line number, a diff mark, or the file's name that grep puts first.
_MARGIN = 160

_PLACEHOLDER = re.compile(
    r"(?i)^(?:\$\(|\$\{|\$[a-z_]+$|\{.*\}$|<.*>$|%.*[s%]$|\[secret:|\*+$|\.\.\.)|x{6}|example|placeholder"
    r"|change[-_ ]?(?:me|this)|replace[-_ ]?(?:me|this|with)|(?<![a-z])your[-_ ]"
)
_COMMON_VALUE = re.compile(
    r"(?i)admin|bar|default|demo|dev|development|disabled|django|docker|dummy|enabled|false|foo|guest|local|localhost"
    r"|minioadmin|mongo|mongodb|mysql|none|null|pass|passwd|password|postgres|production|pwd?|rabbitmq|redis|root"
    r"|secret|test|testing|token|true|user"
)


class Span(NamedTuple):
    start: int
    end: int
    label: str


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value))


def is_common(value: str) -> bool:
    """A default that everyone knows, and that is an ordinary word besides."""
    return bool(_COMMON_VALUE.fullmatch(value))


def _at_word_start(literal: str) -> str:
    """An escape ends a word too: \\n in JSON, or a colour."""
    escapes = (r"\\[nrt]", r"\[m", r"[\[;]\dm", r"[\[;]\d\dm", r";\d{3}m")
    after_escape = "|".join(f"(?<={escape}{literal})" for escape in escapes)
    return rf"{literal}(?:(?<![\w-]{literal})|{after_escape})"


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    tokens = [(label, _at_word_start(re.escape(prefix)) + rest) for label, prefix, rest in _TOKENS]
    return [(label, re.compile(pattern, re.ASCII)) for label, pattern in (*tokens, *_IN_CONTEXT)]


def find_shapes(text: str) -> Iterator[Span]:
    for label, pattern in _patterns():
        for match in pattern.finditer(text):
            group = match.lastindex or 0
            if not is_placeholder(match[group]) and not is_common(match[group]):
                yield Span(*match.span(group), label)
    if "PRIVATE KEY" in text:
        yield from _private_keys(text)


def _private_keys(text: str) -> Iterator[Span]:
    """The body beside a marker, since a screen may show only the head or the tail of a key."""
    run: list[re.Match[str]] = []
    for match in re.finditer(f"(?P<start>{_KEY_START})|(?P<end>{_KEY_END})|(?P<line>{_KEY_LINE})", text):
        if run and (match["start"] or run[-1]["end"] or match.start() - run[-1].end() > _MARGIN):
            yield from _key_span(run)
            run = []
        run.append(match)
    yield from _key_span(run)


def _key_span(run: list[re.Match[str]]) -> Iterator[Span]:
    kinds = {match.lastgroup for match in run}
    if "line" in kinds and len(kinds) > 1:
        yield Span(run[0].start(), run[-1].end(), "private-key")
