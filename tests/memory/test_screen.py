import asyncio
import subprocess

from tests.support.cockpit import seated
from tests.support.terminal import BIN


async def test_search_read_edit_and_forget_beside_the_command_line(workspace, model, agent_folder):
    async with seated(workspace, size=(80, 24)) as seat:
        await seat.say("/memory")
        await seat.see("Nothing is remembered yet")
        await seat.press("escape")
        line = b'{"id": "a", "text": "Deploys [b]need[/b] the VPN."}'
        await asyncio.to_thread(subprocess.run, [BIN / "me", "memory", "import", "-"], input=line, check=True)
        path = agent_folder / "memory/redis.md"
        path.write_text("Redis evicts jobs.")
        await seat.say("deploys vpn")
        await seat.see("recalled imported: Deploys [b]need[/b] the VPN.")
        await seat.say("/memory redis")
        await seat.see("why: keywords")
        await seat.press("enter")
        await seat.see("ctrl+s saves")
        await seat.press("X", "ctrl+s")
        await seat.wait_for(lambda: path.read_text() == "XRedis evicts jobs.")
        await seat.see("enter edits")
        await seat.press("ctrl+u", "j", "o", "b")
        await seat.see("XRedis evicts jobs.")
        await seat.press("ctrl+f")
        await seat.see("ctrl+f again")
        assert path.exists()
        await seat.press("ctrl+f")
        await seat.wait_for(lambda: not path.exists())
        await seat.press("escape")
        await seat.say("/sleep")
        await seat.see("slept: nothing needed doing")
