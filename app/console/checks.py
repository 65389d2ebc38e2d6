"""What `me doctor` tries. Each check uses the code that a run uses, and none asks the model for a token."""

import asyncio
import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import httpx2

from me.app.console.memory_access import Access
from me.app.flags import find_agent, workspace
from me.boundary.sandbox import choose_sandbox
from me.cortex.endpoint import ANTHROPIC_URL, Endpoint, choose_endpoint
from me.cortex.local.setup import describe_device, runtime_installed
from me.cortex.model import meet_model
from me.errors import Problem
from me.kernel.events import Event, Notice
from me.kernel.operator import Operator
from me.limbs.launch import find_shell
from me.store.home import Home
from me.text import counted

PATIENCE_SECONDS = 15
OLDEST_BASH = (4, 4)


@dataclass(frozen=True)
class Finding:
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str = ""


def run_checks(agent: str | None) -> Iterator[Finding]:
    doctor = Doctor(agent)
    for check in (doctor.settings, doctor.model, doctor.shell, doctor.sandbox, doctor.index, doctor.gpu):
        try:
            yield check()
        except Problem as problem:
            cause, stop, remedy = str(problem).partition(". ")  # a Problem names the cause, and then the remedy
            yield Finding(check.__name__, "failed", cause + stop.strip(), remedy)
        except (OSError, subprocess.SubprocessError) as error:
            yield Finding(check.__name__, "failed", str(error), "Check that it exists and that you may use it.")


class Doctor:
    def __init__(self, agent: str | None) -> None:
        self._home, self._name = Home(), agent
        found = find_agent(agent)
        self._agent = found.agent if found else None

    def settings(self) -> Finding:
        home = self._home
        home.settings.checked()
        home.permissions(workspace()).checked()
        for document in self._agent.documents if self._agent else ():
            document.checked()
        if not os.access(next(it for it in (home.path, *home.path.parents) if it.exists()), os.W_OK):
            raise Problem(f"{home.path} cannot be written. Point ME_HOME at a folder that you can write.")
        return Finding("settings", "ok", str(home.path))

    def model(self) -> Finding:
        chosen = self._agent.config.value.model if self._agent else None
        endpoint = choose_endpoint(self._home.settings.value, chosen, os.environ)
        events: list[Event] = []
        nobody = Operator(events.append, present=False)
        model = asyncio.run(meet_model(endpoint, self._home.settings, nobody, events.append))
        _try_key(endpoint, model.name)
        server = httpx2.URL(endpoint.url).copy_with(userinfo=b"")
        detail = f"{model.name} at {server}, {model.context_size:,} tokens of context"
        doubts = " ".join(event.text for event in events if isinstance(event, Notice))
        return Finding("model", "warning" if doubts else "ok", detail, doubts)

    def shell(self) -> Finding:
        shell = find_shell(self._home.settings.value.shell)
        asked = [shell, "-c", "echo ${ZSH_VERSION:-${BASH_VERSINFO[0]}.${BASH_VERSINFO[1]}}"]
        said = subprocess.check_output(asked, stdin=subprocess.DEVNULL, timeout=PATIENCE_SECONDS, errors="replace")
        version = said.strip().rpartition("\n")[2]
        if Path(shell).name == "bash" and tuple(int(it) for it in version.split(".") if it.isdecimal()) < OLDEST_BASH:
            raise Problem(f"{shell} is bash {version}, and panes need 4.4. Install a later bash, or zsh.")
        if not shutil.which("git"):
            remedy = "Install git: without it, @ offers ignored files too."
            return Finding("shell", "warning", f"{shell} {version}, and no git", remedy)
        return Finding("shell", "ok", f"{shell} {version}")

    def sandbox(self) -> Finding:
        sandbox, shortfall = choose_sandbox(self._home.settings.value.sandbox)
        if sandbox.name == "none" or shortfall:
            remedy = shortfall or f'Put "sandbox": "auto" in {self._home.settings.path}.'
            return Finding("sandbox", "warning", f"{sandbox.name}, which {sandbox.limits}", remedy)
        return Finding("sandbox", "ok", sandbox.name)

    def index(self) -> Finding:
        access = Access(self._name)

        async def look() -> Finding:
            state = await access.index.ask("progress", parts=["own"], patience=PATIENCE_SECONDS)
            stats = await access.index.ask("stats")
            detail = f"answers, with {counted(stats['memories'], 'note')} and {counted(stats['books'], 'book')}"
            waiting = "" if state["failed"] or not state["caveat"] else "It catches up by itself."
            faults = " ".join(filter(None, [state["caveat"], waiting, *stats["problems"]]))
            return Finding("index", "warning" if faults else "ok", detail, faults)

        return access.run(look())

    def gpu(self) -> Finding:
        """Only a local model uses one, so having none is no fault."""
        wanted = self._home.settings.value.local_model
        if wanted and not Path(wanted).expanduser().is_file():
            raise Problem(f"The local model, {wanted}, is gone. `me model setup` fetches one.")
        if not runtime_installed():
            detail = "not used: only local models need one, and their runtime is not installed"
            return Finding("gpu", "warning" if wanted else "ok", detail, "`me model setup` installs it.")
        device, rebuild = describe_device(), "`me model setup --rebuild` builds the runtime for this machine."
        if device.startswith("none"):
            return Finding(
                "gpu", "failed" if wanted else "warning", "the runtime of local models does not load", rebuild
            )
        if device.startswith("CPU") and shutil.which("nvidia-smi"):
            return Finding(
                "gpu", "warning", f"there is an NVIDIA driver, but local models run on the {device}", rebuild
            )
        return Finding("gpu", "ok", f"local models run on: {device}")


def _try_key(endpoint: Endpoint, model: str) -> None:
    """Looking a model up is free. Only Anthropic's server is sure to know the path."""
    key = {"authorization": f"Bearer {endpoint.api_key}"} if endpoint.api_key else {}
    try:
        status = httpx2.get(
            f"{endpoint.url}/v1/models/{model}",
            headers={"anthropic-version": "2023-06-01", **key},
            timeout=PATIENCE_SECONDS,
        ).status_code
    except httpx2.HTTPError as error:
        raise Problem(
            f"The server does not answer ({type(error).__name__}). Check the network and HTTPS_PROXY."
        ) from None
    if status in (401, 403):
        raise Problem(f"The server refuses the key ({status}). Check ANTHROPIC_API_KEY, or enter a key with /model.")
    if status == 404 and endpoint.url == ANTHROPIC_URL:
        raise Problem(f"Anthropic has no model named {model}. Choose another with /model.")
