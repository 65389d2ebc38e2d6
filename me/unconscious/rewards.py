"""Shares a reward out among the daemons, by how much the task bears on each."""

import asyncio
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from me.errors import Problem
from me.memory.client import Index
from me.store.daemon_schemas import Rewards, Standing
from me.unconscious.folder import Folder
from me.unconscious.relevance import Profile, relevance
from me.unconscious.remote import Remote


async def attribute(
    folder: Folder, index: Index, profiles: Mapping[str, Profile], reward: float, task: str, source: str, step: int
) -> str:
    """Says who got what."""
    if not task.strip() or not profiles:
        raise Problem("There is nothing to rate yet. Give the agent a task first.")
    weights = await relevance(index, task, profiles)

    def credit(rewards: Rewards) -> None:
        for name, weight in weights.items():
            standing = rewards.daemons.setdefault(name, Standing())
            standing.total_reward = round(standing.total_reward + reward, 4)
            standing.weighted_reward = round(standing.weighted_reward + reward * weight, 4)
            entry = {"type": "reward", "daemon": name, "step": step, "task": task, "source": source}
            folder.runs(name).add(entry | {"reward": reward, "weight": weight, "weighted_reward": reward * weight})

    await asyncio.to_thread(folder.rewards.update, credit)
    ranked = sorted(weights, key=weights.__getitem__, reverse=True)
    return "Credited: " + ", ".join(f"{name} {reward * weights[name]:+.2f}" for name in ranked)


async def rate_last_request(remote: Remote, home: Path, reward: float) -> str:
    """The operator's verdict, from another process than the agent's."""
    steps, definitions = remote.agent.steps, remote.catalogue.definitions
    profiles = {
        name: Profile.of(name, it.pipeline, remote.record(name).recent_outputs) for name, it in definitions.items()
    }
    task = "".join(steps.prompts()[-1:])
    with closing(Index(home, remote.agent.path)) as index:
        return await attribute(remote.folder, index, profiles, reward, task, "operator", steps.last())
