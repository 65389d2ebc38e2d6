"""What the operator asks of the scaffolding."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SetDomain:
    name: str
    """Nothing, or `auto`, hands the choice back to the belief."""


@dataclass(frozen=True)
class StartWorkflow:
    name: str


@dataclass(frozen=True)
class LeaveWorkflow:
    pass


ScaffoldIntent = SetDomain | StartWorkflow | LeaveWorkflow
