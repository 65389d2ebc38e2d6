import json
import signal
import socket
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import urlopen

import pytest

from tests.memory.support import helper_of, ids, kill_helper, wait_for
from tests.support.agents import needs
from tests.support.model import run
from tests.support.terminal import BIN

MEMORIES = {"car": "The automobile needs new tyres.", "soup": "Lentil broth wants more salt."}


def test_it_survives_being_killed_and_rebuilds_what_is_damaged(meaning, remember, search, me, home):
    index = home / ".me/index"
    remember(**MEMORIES)
    for damaged in ("chroma/chroma.sqlite3", "shelves/*"):
        kill_helper(home / ".me")
        for path in index.glob(damaged):
            path.write_bytes(b"garbage!" * 1000)
        assert ids(search("vehicle wheels"))[0] == "car"
    assert "Memories: 2" in me("memory", "reindex").stdout
    assert ids(search("cooking dinner"))[0] == "soup"


def test_it_is_private_lives_behind_a_long_path_and_ends_when_unused(
    remember, search, tmp_path, workspace, monkeypatch
):
    me_home = tmp_path / ("long" * 30)
    monkeypatch.setenv("ME_HOME", str(me_home))
    monkeypatch.setenv("HF_TOKEN", "hush")
    monkeypatch.setenv("https_proxy", "http://user:hush@127.0.0.1:9")
    (workspace / "yaml.py").write_text("raise SystemExit")
    remember(**MEMORIES)
    assert "hush" not in str(helper_of(me_home).environ())
    assert (me_home / "index").stat().st_mode & 0o777 == 0o700
    monkeypatch.chdir(me_home / "index")
    with socket.socket(socket.AF_UNIX) as keyless:
        keyless.connect("socket")
        keyless.sendall(json.dumps(["", str(me_home / "agents/project"), "stats", {}]).encode() + b"\n")
        assert keyless.recv(1) == b""
    wait_for(lambda: not helper_of(me_home))


def test_a_pane_sees_neither_its_socket_nor_its_key(remember, play, home):
    needs("bwrap")
    remember(**MEMORIES)
    assert (
        "hidden-2" in play(run(f"cd {home}; test -e .me/index/socket -o -e .me/index/key || echo hidden-$((1+1))"))[0]
    )


def test_a_real_chroma_server_and_a_model_from_a_folder(hub_cache, settings, remember, search, me, home, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    api = f"http://127.0.0.1:{port}/api/v2/tenants/default_tenant/databases/default_database/collections"

    def get(path=""):
        with suppress(OSError), urlopen(api + path) as reply:
            return [json.load(reply)]

    folder = next(hub_cache.glob("models--Xenova--all-MiniLM-L6-v2/snapshots/*/onnx/model_quantized.onnx")).parents[1]
    settings(chroma_url=f"127.0.0.1:{port}/api/v2/", embedding_model_folder=str(folder))
    command = [BIN / "chroma", "run", "--path", tmp_path / "server", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(get)
            remember(**MEMORIES)
            assert ids(search("vehicle wheels"))[0] == "car"
            count = f"/{get()[0][0]['id']}/count"
            assert get(count) == [2]
            me("memory", "forget", "car")
            wait_for(lambda: get(count) == [1])
            server.send_signal(signal.SIGSTOP)
            outcome = me("memory", "search", "lentil")
        finally:
            server.kill()
    assert not (home / ".me/index/chroma").exists()
    assert "soup" in outcome.stdout
    assert "Check chroma_url" in outcome.stderr


@pytest.fixture
def slow_hub(hub_cache, monkeypatch):
    """A hub on loopback that holds the model's second half back until told."""
    folder = next(hub_cache.glob("models--Xenova--all-MiniLM-L6-v2/snapshots/*/onnx/model_quantized.onnx")).parents[1]
    go_on = threading.Event()

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            path = folder / self.path.partition("/resolve/")[2].partition("/")[2]
            data = path.read_bytes() if path.is_file() else b""
            self.send_response(200 if data else 404)
            for header in {"etag": path.stem, "x-repo-commit": "0" * 40, "content-length": len(data)}.items():
                self.send_header(*header)
            self.end_headers()
            return data

        def do_GET(self):
            data = self.do_HEAD()
            self.wfile.write(data[:12_000_000])
            if data[12_000_000:] and go_on.wait(60):
                self.wfile.write(data[12_000_000:])

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        yield go_on
        go_on.set()
        hub.shutdown()


def test_keywords_serve_while_the_model_downloads(slow_hub, note, me, search, monkeypatch):
    note("car.md", MEMORIES["car"])
    with monkeypatch.context() as impatient:
        impatient.setattr("me.app.console.memory_access.SEARCH_WAITS_SECONDS", 0)
        outcome = wait_for(lambda: "of 23 MB" in (it := me("memory", "search", "tyres")).stderr and it)
    assert "automobile" in outcome.stdout
    slow_hub.set()
    assert ids(search("vehicle wheels")) == ["car"]
