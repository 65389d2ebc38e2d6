"""Whatever a program prints, a screen goes on working and types nothing but reports back."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("engine", ["ghostty", "pyte"])
def test_noise_crashes_no_screen(engine, rounds):
    for chance in rounds(1):
        argv = [sys.executable, "-m", "tests.faults.screen_noise", engine, str(chance.getrandbits(32))]
        done = subprocess.run(argv, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, f"from seed {done.stdout.split()[-1:]}:\n{done.stderr}"
