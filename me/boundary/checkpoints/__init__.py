"""Checkpoints of a workspace around each step, and undo. See docs/undo.md."""

from me.boundary.checkpoints.coverage import Limits
from me.boundary.checkpoints.reports import FileDiff, Gap, Outcome, Plan, Row, StepChanges
from me.boundary.checkpoints.service import Checkpoints, open_checkpoints

__all__ = ["Checkpoints", "FileDiff", "Gap", "Limits", "Outcome", "Plan", "Row", "StepChanges", "open_checkpoints"]
