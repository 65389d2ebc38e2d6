import os
import shutil
import subprocess
import sys
from pathlib import Path

import click

from tests.support.model import run
from tests.support.terminal import Person

ROOT = Path(__file__).parents[2]


def test_a_wheel_works_in_a_project_with_its_own_app_package_and_an_odd_env(workspace, tmp_path, model):
    source, target = tmp_path / "source", tmp_path / "installed"
    for name in ("me", "app", "widgets", "themes"):
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-compile", "--target", target, source], check=True)
    shipped = {path.relative_to(target) for path in (target / "me").rglob("*") if path.is_file()}
    written = {
        Path(top, name).relative_to(source)
        for top, _, names in os.walk(source / "me", followlinks=True)
        for name in names
    }
    assert shipped == written

    for package in ("app", "widgets", "themes"):
        (workspace / package).mkdir()
        (workspace / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
    (workspace / ".env").write_bytes(b"\xff\xfeANTHROPIC_BASE_URL='\0unclosed")
    # -S keeps the editable install out of sight.
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (workspace, target, Path(click.__file__).parents[1])))}
    model.will(run("echo from-the-$((1 + 1))nd-install"))
    with Person([sys.executable, "-S", target / "bin/me-tui", "--mode=unrestricted", "x"], workspace, env) as person:
        person.see("from-the-2nd-install")
