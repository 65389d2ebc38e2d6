"""Keeps secrets out of panes, prompts and records. docs/sandbox.md says what is masked."""

from me.boundary.secrets.masker import Masker
from me.boundary.secrets.names import is_secret_name

__all__ = ["Masker", "is_secret_name"]
