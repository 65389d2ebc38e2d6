import fcntl
import hashlib
import json
import os
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import psutil
import pytest

from me.cortex.local import setup

BIG = b"GGUF" + bytes(range(256)) * 12_000
DEFAULT_REPOSITORY, DEFAULT_FILE = setup.DEFAULT.spec.split(":")
REPOSITORIES = {
    DEFAULT_REPOSITORY: {DEFAULT_FILE: b"GGUF default"},
    "maker/m": {
        "README.md": b"",
        "mmproj-Q4_K_M.gguf": b"GGUF eyes",
        "m-Q4_K_M.gguf": BIG,
        "m-BF16.gguf": b"GGUF brain",
        "m-F16.gguf": b"GGUF half",
        "big/m-Q8_0-00001-of-00002.gguf": b"GGUF one",
        "big/m-Q8_0-00002-of-00002.gguf": b"GGUF two",
        "../../../out.gguf": b"GGUF",
    },
    "maker/weights": {"model.safetensors": b""},
    "maker/gated": {"m.gguf": b"GGUF"},
}


@pytest.fixture
def hub(home, monkeypatch):
    """A hub on loopback. Like the real one, it redirects to where the files are."""
    state = SimpleNamespace(starts=[], mangle=lambda data: data, ranges=True)

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            words = self.path.partition("?")[0].removeprefix("/api/models").removeprefix("/files").split("/")
            files = REPOSITORIES.get("/".join(words[1:3]))
            if files is None:
                self.reply(401, b"", {"X-Error-Code": "RepoNotFound"})
            elif words[3] == "tree":
                self.reply(200, json.dumps([entry(*file) for file in files.items()]).encode())
            elif words[2] == "gated":
                self.reply(401, b"", {"X-Error-Code": "GatedRepo"})
            elif not self.path.startswith("/files"):
                self.reply(302, b"", {"Location": f"/files{self.path}"})
            else:
                state.starts.append(int(self.headers["Range"][6:-1]) if state.ranges else 0)
                data = files["/".join(words[5:])][state.starts[-1] :]
                self.reply(206 if state.ranges else 200, state.mangle(data), {"Content-Length": len(data)})

        def reply(self, status, body, headers=None):
            self.send_response_only(status)
            for header in {"Content-Length": len(body), **(headers or {})}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    def entry(path, data):
        lfs = {"size": len(data), "oid": hashlib.sha256(data).hexdigest(), "pointerSize": 130}
        return {"type": "file", "path": path, "size": len(data), "oid": lfs["oid"][:40], "lfs": lfs}

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        # The library reads its environment once, on import.
        for name, value in {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        yield state
        server.shutdown()


def in_use(me):
    return [it["path"] for it in json.loads(me("model", "list", "--json").stdout) if it["in_use"]]


def refusal(me, *arguments):
    outcome = me("model", *arguments)
    assert outcome.exit_code == 1, outcome.output
    return outcome.stderr


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_resumes_and_becomes_the_local_model(ranges, hub, me, home, settings):
    settings(model="kept")
    hub.ranges, hub.mangle = ranges, lambda data: data[:2_500_000]
    assert "m-Q4_K_M.gguf: 1 of 3 MB" in (said := refusal(me, "pull", "maker/m"))
    assert "what has arrived is kept" in said
    assert in_use(me) == []
    with next(home.rglob("*.part")).open() as draft:
        fcntl.flock(draft, fcntl.LOCK_EX)
        assert "another process" in refusal(me, "pull", "maker/m")
    hub.mangle = lambda data: data
    for _ in range(2):
        assert me("model", "pull", "maker/m").exit_code == 0
    assert hub.starts == [0, 2 << 20 if ranges else 0]
    [path] = (home / ".me/models/maker/m").iterdir()
    assert path.read_bytes() == BIG
    assert in_use(me) == [str(path)]
    assert json.loads((home / ".me/settings.json").read_text())["model"] == "kept"
    path.write_bytes(BIG.swapcase())
    assert me("model", "pull", "maker/m:m-Q4_K_M.gguf").exit_code == 0 and path.read_bytes() == BIG


def test_choosing_among_files_and_among_models(hub, me, home, workspace):
    assert "me model setup" in me("model", "list").stdout
    for choice, name in {"f16": "m-F16.gguf", "m-BF16.gguf": "m-BF16.gguf", "Q8_0": "00001-of-00002.gguf"}.items():
        me("model", "pull", f"maker/m:{choice}")
        assert in_use(me)[0].endswith(name)
    assert len(me("model", "list").stdout.splitlines()) == 4
    (workspace / "mine.gguf").write_text("text")
    assert "not a GGUF" in refusal(me, "use", "mine.gguf")
    (workspace / "mine.gguf").write_text("GGUF")
    me("model", "use", "mine.gguf")
    assert in_use(me) == [str(workspace / "mine.gguf")]
    me("model", "use", "off")
    assert in_use(me) == []


def test_what_goes_wrong_is_named(hub, me, home, monkeypatch):
    for spec, cause in {
        "../m": "names no model",
        "maker/typo": "Check the spelling",
        "maker/gated": "is gated",
        "maker/weights": "holds no GGUF",
        "maker/m:Q2_K": "one of: big/m-Q8_0.gguf, m-BF16.gguf",
        "maker/m:out.gguf": "has no out.gguf",
    }.items():
        assert cause in refusal(me, "pull", spec)
    me("model", "pull", "maker/m:F16")
    me("model", "use", "off")
    hub.mangle = bytes.swapcase
    assert "arrived damaged" in refusal(me, "pull", "maker/m")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e6))
    assert "needs 3 MB" in refusal(me, "pull", "maker/m")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE" in refusal(me, "pull")
    assert in_use(me) == [] and me("model", "pull", "maker/m:m-F16.gguf").exit_code == 0


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """An environment without pip, on a machine with only the programs that the test writes."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setitem(sys.modules, "pip", None)
    for name in ("CMAKE_ARGS", "CXX"):
        monkeypatch.delenv(name, raising=False)

    def write(script, *names):
        for name in names:
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)

    return write


def test_setup_asks_builds_for_the_gpu_and_pulls_the_default(hub, me, home, programs, monkeypatch):
    pytest.importorskip("llama_cpp", reason="needs the extra `local`")
    assert "--yes" in refusal(me, "setup", "--rebuild")
    assert "C++ compiler" in refusal(me, "setup", "--rebuild", "--yes")
    programs("", "c++", "nvcc", "nvidia-smi")
    assert "neither pip nor uv" in refusal(me, "setup", "--rebuild", "--yes")
    programs("echo 'CMake Error: no cublas'; exit 1", "uv")
    assert "no cublas" in refusal(me, "setup", "--rebuild", "--yes")
    programs('echo "$* $CMAKE_ARGS" > "$HOME/asked"', "uv")
    said = me("model", "setup", "--rebuild", "--yes").stdout
    assert all(it in said for it in ("several minutes", "1.1 GB", "Device: ")), said
    assert "Device: none" not in said
    asked = (home / "asked").read_text()
    assert all(it in asked for it in (f"--python {sys.executable}", "llama-cpp-python", "-DGGML_CUDA=on"))
    assert in_use(me)[0].endswith(DEFAULT_FILE)
    monkeypatch.setenv("LLAMA_CPP_LIB_PATH", str(home))
    broken = me("model", "setup")
    assert broken.exit_code == 1 and "does not load" in broken.stdout


def test_an_interrupted_build_is_ended(home, programs):
    programs(f"exec {shutil.which('sleep', path=os.defpath)} 600", "uv", "c++")
    before = set(psutil.Process().children())

    def interrupt(_):
        assert set(psutil.Process().children()) - before
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        setup.install_runtime(interrupt)
    assert set(psutil.Process().children()) <= before
