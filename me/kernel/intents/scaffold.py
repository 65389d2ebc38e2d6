"""What the operator asks of the scaffolding."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LeaveWorkflow:
    pass


ScaffoldIntent = LeaveWorkflow
