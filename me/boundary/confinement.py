"""Starts the agent's shells inside the sandbox and without secrets, and keeps them so."""

import asyncio
import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from me.boundary.sandbox import Policy, Sandbox, build_policy, choose_sandbox
from me.boundary.sandbox.choose import NoSandbox
from me.boundary.sandbox.inodes import Inodes
from me.boundary.secrets import Masker, is_secret_name
from me.kernel.faculty import Refused
from me.limbs.exports import ShellState
from me.limbs.launch import HOOKS, Launch, Launcher, inherited, launch_shell
from me.limbs.pane import Pane
from me.limbs.shell import Phase
from me.options import Mode
from me.store.home import Home

UNCONFINED = "unconfined"
"""Stands among the grants of one approved command that cannot work in any sandbox, such as sudo."""
POLICY_SECONDS = 10.0
SHELL_SECONDS = 20.0


class Confinement:
    def __init__(self, home: Home, workspace: Path, shell: str, mode: Callable[[], Mode], masker: Masker) -> None:
        self.permissions = home.permissions(workspace)
        self.permissions.checked()
        self.passing_grants: set[str] = set()
        """Granted until me-tui quits."""
        self._me_home, self._workspace, self._shell = home.path, workspace, shell
        self._mode, self._masker = mode, masker
        preference = "none" if mode() == "unrestricted" else home.settings.value.sandbox
        self.sandbox, self.shortfall = choose_sandbox(preference)
        self.secrets = {name: value for name, value in os.environ.items() if is_secret_name(name, value)}
        """The operator's secret variables, from our own environment and from what their rc files set."""
        masker.learn(self.secrets)
        masker.learn({"ANTHROPIC_API_KEY": home.settings.value.api_key or ""})
        self._renew()
        self._guarded: dict[int, Policy] = {}

    @property
    def sandboxed(self) -> bool:
        return self.sandbox.name != "none"

    @property
    def grants(self) -> tuple[str, ...]:
        return tuple(sorted({*self.permissions.value.grants, *self.passing_grants}))

    def withheld(self) -> list[str]:
        return sorted(name for name in self.secrets if not self.policy.keeps(name))

    def environment(self, policy: Policy) -> dict[str, str]:
        public = {name: value for name, value in inherited().items() if name not in self.secrets}
        return public | {name: value for name, value in self.secrets.items() if policy.keeps(name)}

    def launch(self, cwd: Path, nonce: str) -> Launch:
        return self._launcher(self.sandbox, self.policy, None, lent=False)(cwd, nonce)

    def refresh(self) -> None:
        """Blocks. A policy takes 9 ms to build, so it is kept until a path that it names is made or replaced."""
        if self._terms(self.policy) != self._wanted_terms() or (self.sandboxed and self._is_stale()):
            self._renew()

    def widened(self, grants: Iterable[str], carried: ShellState | None) -> Launcher | None:
        """Blocks. A shell for one command, with these grants as well; None if they would change nothing."""
        extra = set(grants) - set(self.grants)
        if not extra:
            return None
        policy = self._build((*self.grants, *sorted(extra - {UNCONFINED})))
        if not self.sandboxed and not any(map(policy.keeps, self.withheld())):
            return None
        return self._launcher(NoSandbox() if UNCONFINED in extra else self.sandbox, policy, carried, lent=True)

    async def bring_in_line(self, pane: Pane) -> Launcher | None:
        """Make the pane's shell match the present policy. If that would end its background jobs only to let it do
        more, it is left alone, and the next command is to run in the shell that this gives."""
        shell, policy = pane.shell, self.policy
        if pane.on_loan or shell.phase is Phase.DEAD:
            return None
        too_wide = not set(shell.terms) <= set(self._terms(policy))
        if self._guarded.get(shell.pty.pid) is not policy and shell.has_prompted and not too_wide:
            as_started = (
                policy if shell.terms == self._terms(policy) else await asyncio.to_thread(self._of, shell.terms)
            )
            too_wide = not await asyncio.to_thread(self.sandbox.tighten, shell.pty.pid, as_started)
            self._guarded[shell.pty.pid] = policy
        if shell.job.status is None:
            if too_wide:
                self._guarded.pop(shell.pty.pid, None)
                raise Refused(f"Not done: {pane.name} runs under limits that no longer hold. Pass restart=true.")
            return None
        if too_wide or (shell.terms != self._terms(policy) and not shell.background_jobs):
            await pane.restart(self._launcher(self.sandbox, policy, shell.state(), lent=False))
            await pane.until(lambda: pane.shell.phase in (Phase.READY, Phase.DEAD), SHELL_SECONDS)
        if pane.shell.terms != self._terms(policy):
            return self._launcher(self.sandbox, policy, shell.state(), lent=True)
        return None

    def learn(self, env: Mapping[str, str], *, from_rc: bool) -> list[str]:
        """Note the secrets in a shell's environment, and name those that must leave it."""
        self._masker.learn(env)
        if from_rc:
            self.secrets |= {name: value for name, value in env.items() if is_secret_name(name, value)}
        return [name for name in self.withheld() if env.get(name) == self.secrets[name]]

    def _launcher(self, sandbox: Sandbox, policy: Policy, carried: ShellState | None, *, lent: bool) -> Launcher:
        kept = {name: value for name, value in self.secrets.items() if policy.keeps(name)}
        env = self.environment(policy)
        carried = ShellState({**carried.variables, **kept}, carried.aliases) if carried else None

        def launch(cwd: Path, nonce: str) -> Launch:
            plain = launch_shell(self._shell, cwd, nonce, env, carried=carried, lent=lent)
            return replace(plain, argv=tuple(sandbox.wrap(plain.argv, policy, cwd)), terms=terms)

        terms = self._terms(policy) + (UNCONFINED,) * (sandbox is not self.sandbox)
        return launch

    def _build(self, grants: Iterable[str], *, read_only: bool | None = None) -> Policy:
        read_only = self._mode() == "plan" if read_only is None else read_only
        # When me-tui works on its own source, the hooks must not be the agent's to change.
        return build_policy(self._workspace, Path.home(), self._me_home, os.environ, read_only, grants, [HOOKS])

    def _of(self, terms: tuple[str, ...]) -> Policy:
        return self._build([it for it in terms if it != "writes"], read_only="writes" not in terms)

    @staticmethod
    def _terms(policy: Policy) -> tuple[str, ...]:
        return ("writes",) * (not policy.read_only) + policy.grants

    def _wanted_terms(self) -> tuple[str, ...]:
        return ("writes",) * (self._mode() != "plan") + self.grants

    def _renew(self) -> None:
        self.policy = policy = self._build(self.grants)
        self._built = time.monotonic(), Inodes((self._workspace / ".git", *policy.rules))

    def _is_stale(self) -> bool:
        built_at, inodes = self._built
        return time.monotonic() > built_at + POLICY_SECONDS or inodes.changed()
