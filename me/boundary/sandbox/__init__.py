"""What confines the agent's panes. docs/sandbox.md says what holds."""

from me.boundary.sandbox.build import build_policy
from me.boundary.sandbox.choose import Choice, Preference, Sandbox, choose_sandbox
from me.boundary.sandbox.grants import Grant, describe
from me.boundary.sandbox.policy import Policy
from me.boundary.sandbox.refusals import Refusal, explain_refusal
from me.boundary.sandbox.scripts import tethered

__all__ = [
    "Choice",
    "Grant",
    "Policy",
    "Preference",
    "Refusal",
    "Sandbox",
    "build_policy",
    "choose_sandbox",
    "describe",
    "explain_refusal",
    "tethered",
]
