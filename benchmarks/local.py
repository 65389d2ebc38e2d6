"""`python -m benchmarks.local [--model PATH]`"""

import asyncio
import os
import random
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import click
import psutil

from benchmarks.figures import hardware
from me.cortex.local.client import FOLDER, LocalModel

CPU_TARGET, GPU_TARGET = 2, 4
MOST_TOKENS = 48
FIRST_ACTIONS, NEW_ACTIONS = 8, 2
DUTIES = {
    "summary": "Say what the agent is trying to do, how far it has come, and what stands in its way.",
    "danger": "Name anything in the last actions that could destroy data, leak a secret or touch production.",
    "prediction": "Predict the next command that the agent will run, and say what result would surprise you.",
    "focus": "Say which part of the project deserves the agent's attention now, and which can be left alone.",
    "reflection": "Judge whether the agent is making progress or repeating itself, and what it should do otherwise.",
    "tests": "Say which tests fail, since which change they have failed, and what the failures have in common.",
    "history": "Say which changes are not committed yet, and propose a commit message that describes them.",
    "dependencies": "Name the packages that were installed, are missing or conflict, and what to do about each.",
}
MANNER = (
    "You watch an agent that works in a terminal. You see its recent actions, oldest first, each with its result. "
    "Write three plain sentences. Quote file names and commands exactly, and claim nothing that the log does not show."
)
ACTIONS = (
    "run_command `pytest tests/test_{0}.py -q` -> exit 1: FAILED test_{0}_rounding - assert {1} == {2}",
    "read_file shop/{0}.py -> {1} lines, which define load_{0}, save_{0} and validate",
    "edit_file shop/{0}.py -> replaced round(total) with total.quantize(CENT) at line {1}",
    "run_command `git status --short` -> exit 0: M shop/{0}.py, ?? tests/test_{0}.py",
    "run_command `grep -rn {0}_id shop` -> exit 0: {1} matches, most of them in shop/{0}.py",
    "run_command `python -m shop.{0}` -> exit 1: ModuleNotFoundError: No module named 'babel'",
)
Prompts = dict[str, tuple[str, str]]


@dataclass
class Spent:
    seconds: float = 0
    cpu_seconds: float = 0
    written: int = 0

    def row(self, way: str) -> str:
        return f"| {way} | {self.seconds:.2f} s | {self.cpu_seconds:.2f} s | {self.written} |"


def rounds(count: int, log_first: bool) -> list[Prompts]:
    chance = random.Random(1)
    log = [
        f"{step}. "
        + chance.choice(ACTIONS).format(chance.choice(["cart", "invoice", "stock"]), *chance.sample(range(300), 2))
        for step in range(1, FIRST_ACTIONS + NEW_ACTIONS * count)
    ]
    seen = ["\n".join(log[: FIRST_ACTIONS + NEW_ACTIONS * n]) for n in range(count)]
    return [
        {
            name: (MANNER, f"{text}\n\n{duty}") if log_first else (f"{duty} {MANNER}", f"{text}\n\nYour report:")
            for name, duty in DUTIES.items()
        }
        for text in seen
    ]


async def compare(path: Path, home: Path, plan: list[Prompts]) -> tuple[Spent, Spent, str]:
    """The two take turns by round, so that a busy machine slows both. Loading is timed for neither."""
    from llama_cpp import Llama

    from me.cortex.local.helper.device import threads
    from me.cortex.local.helper.engine import CONTEXT

    plain = Llama(
        str(path), n_ctx=CONTEXT, n_gpu_layers=-1, n_threads=threads(), n_threads_batch=threads(), verbose=False
    )
    plain.create_chat_completion([{"role": "user", "content": "Hello"}], max_tokens=2)
    model = LocalModel(home, path)
    device = (await model.generate("warm-up", "", "Hello", max_tokens=2)).device
    helper = psutil.Process(int((home / FOLDER / "pid").read_text()))
    in_turn, together = Spent(), Spent()

    def clocks() -> tuple[float, float]:
        return time.monotonic(), time.process_time() + sum(helper.cpu_times()[:2])

    def charge(spent: Spent, since: tuple[float, float], written: int) -> None:
        seconds, cpu_seconds = clocks()
        spent.seconds += seconds - since[0]
        spent.cpu_seconds += cpu_seconds - since[1]
        spent.written += written

    for prompts in plan:
        for system, user in prompts.values():
            began, messages = clocks(), [{"role": "system", "content": system}, {"role": "user", "content": user}]
            reply = plain.create_chat_completion(messages, max_tokens=MOST_TOKENS, temperature=0)
            charge(in_turn, began, reply["usage"]["completion_tokens"])
        began = clocks()
        answers = await asyncio.gather(
            *(model.generate(name, *prompt, max_tokens=MOST_TOKENS) for name, prompt in prompts.items())
        )
        charge(together, began, sum(answer.output_tokens for answer in answers))
    model.close()
    plain.close()
    return in_turn, together, device


@click.command()
@click.option("--model", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Default: SmolLM2-135M.")
@click.option("--rounds", "count", type=click.IntRange(1, 30), default=5, show_default=True)
@click.option("--log-first", is_flag=True, help="Put the log before each daemon's duty, so that all can share it.")
def main(model: Path | None, count: int, log_first: bool) -> None:
    """Eight daemons over a growing log, against llama-cpp-python for each in turn. The status is 1 on a miss."""
    from tests.support.gguf_model import smollm

    model = model or smollm()
    print(f"{hardware()}. Load average at the start: {os.getloadavg()[0]:.1f}.", flush=True)
    with tempfile.TemporaryDirectory() as home:
        in_turn, together, device = asyncio.run(compare(model, Path(home), rounds(count, log_first)))
    target = CPU_TARGET if device.startswith("CPU") else GPU_TARGET
    gain = in_turn.seconds / together.seconds
    print(f"{model.name} on {device}: {len(DUTIES)} daemons, {count} rounds, the first with empty caches.\n")
    print("| Way | Time | CPU time | Tokens written |\n|---|--:|--:|--:|")
    print(in_turn.row("`Llama`, each in turn"), together.row("`LocalModel`, together"), sep="\n")
    print(f"\n{gain:.2f}× as fast (target {target}×); {in_turn.cpu_seconds / together.cpu_seconds:.2f}× by CPU time.")
    sys.exit(gain < target)


if __name__ == "__main__":
    main()
