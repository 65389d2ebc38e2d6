"""The tools' capabilities, for what acts with no call to hold: sensors, the mouth and the runtime's own git."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from me.boundary.approvals import Approvals
from me.boundary.assessment import Assessment
from me.boundary.assessor import Assessor
from me.boundary.confinement import UNCONFINED, Confinement
from me.boundary.sandbox import build_policy
from me.errors import Problem
from me.kernel.faculty import Refused
from me.limbs.launch import HOOKS
from me.options import Mode


class Clearance:
    """Its methods block. What a tool would have to ask for is refused."""

    def __init__(
        self,
        open_to_read: Sequence[Path],
        mode: Callable[[], Mode],
        assessor: Assessor,
        confinement: Confinement,
        approvals: Approvals,
    ) -> None:
        self._open_to_read = open_to_read
        self._mode = mode
        self._assessor = assessor
        self._confinement = confinement
        self._approvals = approvals
        self._readable: tuple[object, dict[str, bool]] = None, {}

    def is_runtimes(self, path: Path) -> bool:
        return path.is_relative_to(self._confinement.policy.me_home)

    def may_read(self, path: str) -> bool:
        """For a path without links."""
        terms = (self._confinement.grants, tuple(self._confinement.permissions.value.rules))
        if self._readable[0] != terms or len(self._readable[1]) > 10_000:
            self._readable = terms, {}
        known = self._readable[1]
        if path not in known:
            try:
                if not any(map(Path(path).is_relative_to, self._open_to_read)):
                    self._require(self._assessor.file(Path(path), "read"))
                known[path] = True
            except Problem:
                known[path] = False
        return known[path]

    def require_file(self, path: Path) -> None:
        if self.is_runtimes(path):
            raise Refused(f"{path} belongs to me-tui itself.")
        self._require(self._assessor.file(path, "write"))

    def require_writing(self) -> None:
        if self._mode() == "plan":
            raise Refused("Plan mode only reads.")

    def command(self, text: str) -> tuple[list[str], dict[str, str]]:
        """The command line and the environment with which it may run, in the workspace."""
        place = self._assessor.place(self._assessor.workspace, os.environ)
        self._require(self._assessor.command(text, place, insists=False))
        return self.confine(["bash", "-c", text]), self._confinement.environment(self._confinement.policy)

    def confine(self, argv: Sequence[str]) -> list[str]:
        return self._confinement.sandbox.wrap(argv, self._confinement.policy, self._assessor.workspace)

    def widened(self, argv: Sequence[str], grants: Sequence[str]) -> tuple[list[str], dict[str, str]]:
        """The command line and the environment for what the gate has passed with these grants."""
        policy = self._confinement.policy
        if extra := sorted(set(grants) - {UNCONFINED, *policy.grants}):
            places = policy.workspace, policy.home, policy.me_home
            policy = build_policy(*places, os.environ, policy.read_only, [*policy.grants, *extra], [HOOKS])
        command = argv if UNCONFINED in grants else self._confinement.sandbox.wrap(argv, policy, policy.workspace)
        return list(command), self._confinement.environment(policy)

    def _require(self, assessment: Assessment) -> None:
        if reasons := self._approvals.unsettled(assessment.reasons):
            raise Refused(f"It is beyond what runs unasked. {' '.join(it.reason for it in reasons)}")
