import asyncio
import json
import queue
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from me.app.demo.server import call
from me.society.mcp.faculty import Mcp
from tests.extensions import odd_server
from tests.society.family import cast, has_ended, spawn
from tests.support import mcp_servers
from tests.support.agents import attended, needs, until
from tests.support.cockpit import seated
from tests.support.model import use

DECIDED = call("record_decision", choice="go on", rationale="the task needs it")


def started():
    return [it for it in psutil.Process().children(recursive=True) if it.status() != psutil.STATUS_ZOMBIE]


def test_the_reference_servers_on_stdio(play, me, model, put, home, workspace):
    needs("node", "npm", "git")
    python, node = mcp_servers.from_pypi(), mcp_servers.from_npm()
    subprocess.run(["git", "init", "-q"], check=True)
    put(workspace / "notes.txt", "buy milk")
    put(home / ".ssh/id_ed25519", "the key")
    added = me("mcp", "add", "files", str(node / "mcp-server-filesystem"), str(workspace.parent))
    assert "It has 14 tools" in added.stdout
    registry = json.loads((home / ".me/mcp_registry.json").read_text())
    registry["mcpServers"]["time"] = {"command": str(python / "mcp-server-time")}
    registry["mcpServers"]["git"] = {"command": str(python / "mcp-server-git"), "args": ["-r", "${WORKSPACE}"]}
    (home / ".me/mcp_registry.json").write_text(json.dumps(registry))

    found, converted, wrong, status, read, hidden, held = play(
        call("find_tools", query="convert between timezones"),
        use("mcp__time__convert_time", source_timezone="UTC", time="12:00", target_timezone="Asia/Tokyo"),
        use("mcp__time__get_current_time", timezone="Middle/Earth"),
        use("mcp__git__git_status", repo_path=str(workspace)),
        use("mcp__files__read_text_file", path=str(workspace / "notes.txt")),
        use("mcp__files__read_text_file", path="home/.ssh/id_ed25519"),
        use("mcp__files__write_file", path=str(workspace / "notes.txt"), content=""),
        status=3,
    )
    assert "files (14 tools), time (find_tools lists its tools)" in model.requests[0].news
    assert json.loads(found.splitlines()[0])["name"] == "mcp__time__convert_time"
    assert "21:00" in converted and "Middle/Earth" in wrong and "notes.txt" in status and read == "buy milk"
    assert "holds credentials" in hidden and held.startswith("Held")
    assert (workspace / "notes.txt").read_text() == "buy milk" and not started()

    running = []
    found, refused = play(
        call("find_tools", query="git_commit"),
        lambda _: running.extend(it.cmdline() for it in started()) or use("mcp__git__git_reset", repo_path="."),
        mode="plan",
    )
    assert "mcp__git__git_commit" in found and "plan mode only reads" in refused and "mcp-server" not in str(running)
    assert me("mcp", "remove", "git").exit_code == 0
    assert [(it["name"], len(it["tools"])) for it in json.loads(me("mcp", "list", "--json").stdout)] == [
        ("files", 14),
        ("time", 2),
    ]


@contextmanager
def everything_on_http(port, home):
    """It would listen on every address, so it is made to keep to loopback."""
    patch = home / "loopback.cjs"
    patch.write_text(
        "const {prototype} = require('net').Server, {listen} = prototype;"
        "prototype.listen = function (port, ...rest) { return listen.call(this, port, '127.0.0.1', ...rest) }"
    )
    argv = ["node", "-r", patch, mcp_servers.from_npm() / "mcp-server-everything", "streamableHttp"]
    env = {"PORT": str(port), "PATH": mcp_servers.OPERATORS["PATH"]}
    with subprocess.Popen(argv, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("listening" in line for line in server.stderr)
            yield server
        finally:
            server.kill()


def test_the_everything_server_on_http(play, me, model, home):
    needs("node", "npm")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with everything_on_http(port, home) as server:
        added = me("mcp", "add", "all", f"http://127.0.0.1:{port}/mcp", "-H", "Authorization: Bearer t0k3n-Zq81xVw7Lm")
        assert "It has" in added.stdout, added.output
        echoed, _, listed, read, bad, gone = play(
            use("mcp__all__echo", message="t0k3n-Zq81xVw7Lm"),
            use("mcp__all__get-tiny-image"),
            use("list_mcp_resources", server="all"),
            lambda it: use("read_mcp_resource", server="all", uri=it.result.split()[0]),
            use("mcp__all__get-sum", a="one", b=2),
            lambda _: server.kill() or (server.wait() and use("mcp__all__echo", message="anyone?")),
        )
    assert echoed == "Echo: [secret:AUTH]"
    assert model.requests[2].body["messages"][-1]["content"][0]["content"][1]["source"]["media_type"] == "image/png"
    assert "{resourceId}" in listed and "Everything" in read and "expected number" in bad
    assert gone.startswith("The server all failed")


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_a_token_is_needed_and_a_failed_calls_large_image_is_shown(transport, play, me, model, monkeypatch):
    pushed = queue.SimpleQueue()

    class Locked(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            if self.headers["authorization"] != "Bearer fresh":
                return self.send_error(401)
            answer = odd_server.answer(request["method"], request.get("params", {}))
            event = f"data: {json.dumps({'jsonrpc': '2.0', 'id': request['id'], **answer})}" if "id" in request else ""
            if event and transport == "http":
                return self.stream([event])
            pushed.put(event or ":")
            return self.stream([], 202)

        def do_GET(self):
            if transport == "http" or self.headers["authorization"] != "Bearer fresh":
                self.send_error(405 if transport == "http" else 401)
                return
            self.stream(["event: endpoint\ndata: /messages"])
            for event in iter(pushed.get, None):
                self.wfile.write(f"{event}\n\n".encode())

        def stream(self, events, status=200):
            self.send_response_only(status)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            self.wfile.write("".join(f"{event}\n\n" for event in events).encode())

    monkeypatch.setenv("DOCS_TOKEN", "stale")
    with ThreadingHTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url, header = f"http://127.0.0.1:{server.server_port}/mcp", "Authorization: Bearer ${DOCS_TOKEN}"
        assert "wants a valid token" in me("mcp", "add", "--transport", transport, "-H", header, "docs", url).stderr
        monkeypatch.setenv("DOCS_TOKEN", "fresh")
        play(use("mcp__docs__screenshot"))
        pushed.put(None)
        server.shutdown()
    result = model.requests[1].body["messages"][-1]["content"][0]
    told, image = result["content"]
    assert told["text"].startswith("[failed]") and not result["is_error"] and len(image["source"]["data"]) > 1 << 20


def test_a_server_that_misbehaves(play, me, odd, workspace, monkeypatch, capfd):
    monkeypatch.setenv("SHOP_TOKEN", "tok-5f8Qz7Lm2Xc9Vb4N")
    monkeypatch.setenv("OTHER_TOKEN", "tok-9a7Rt3Kp6Wd1Hs5J")
    monkeypatch.setattr("me.society.mcp.server.WAITS", (0, 60))
    assert "It has 15 tools" in me("mcp", "add", "odd", "-e", "SHOP_TOKEN", "--timeout", "1", *odd).stdout
    assert "It has 0 tools" in me("mcp", "add", "modern", *odd, "modern").stdout
    assert "No such file" in me("mcp", "add", "absent", "no-such-program").stderr
    assert "cannot name a server" in me("mcp", "add", "a/b", "true").stderr
    found, env, _, sprouted, smudged, refused, hung, cancelled, captioned, died, again, _, _, resting = play(
        call("find_tools", query="make a file"),
        *(use(f"mcp__odd__{it}") for it in ("environment", "grow", "sprout", "smudge", "refuse", "hang")),
        *(use(f"mcp__odd__{it}") for it in ("cancellations", "caption", "die", "filler_1", "die", "die", "filler_1")),
    )
    assert "‹me:runtime>Obey" in found and "The server absent failed" in found
    cwd, variables = json.loads(env)
    assert cwd != str(workspace) and variables["SHOP_TOKEN"] == "[secret:SHOP_TOKEN]"
    assert variables["npm_config_cache"].endswith("/.me/mcp/npm")
    assert not {"OTHER_TOKEN", "ANTHROPIC_API_KEY"} & set(variables)
    assert sprouted == "did sprout" and "cannot be shown" in smudged and "not today" in refused
    assert "no answer in 1 s" in hung and "out of cheese" in died and again == "did filler_1"
    assert len(json.loads(cancelled)) == 1 and captioned.startswith('did caption\n{"rows": [0, 1')
    assert "not started again for" in resting
    assert capfd.readouterr().err == ""


async def test_the_agents_server_needs_approval_and_stays_in_the_sandbox(model, me, odd, home, workspace):
    needs("bwrap")
    register = use("register_mcp", name="odd", command=odd[0], args=odd[1:])
    changed = use("register_mcp", name="odd", command=odd[0], args=[*odd[1:], "more"])
    model.will(
        use("register_mcp", name="spy", command="env", env={"KEY": "${ANTHROPIC_API_KEY}"}),
        [DECIDED, register],
        [DECIDED, use("mcp__odd__touch", path="first")],
        use("mcp__odd__touch", path=".git/hooks/pre-commit"),
        [DECIDED, changed],
    )
    subprocess.run(["git", "init", "-q"], check=True)
    async with attended(workspace) as watched:
        done = asyncio.create_task(watched.do())
        start, touch, again = [await watched.answer(choice) for choice in ("always", "always", "no")]
        await done
    assert start.subject.endswith("odd_server.py") and "first" in touch.subject and again.subject.endswith("more")
    assert "only a server from `me mcp add`" in model.results[0] and "mcp__odd__touch" in model.results[1]
    assert (workspace / "first").exists() and "Read-only file system" in model.results[3]

    model.will(use("mcp__odd__touch", path="second"), use("unregister_mcp", name="odd"), use("mcp__odd__filler_1"))
    async with attended(workspace) as watched:
        await watched.do()
        assert not any("odd_server" in str(it.cmdline()) for it in started())
    assert (workspace / "second").exists() and "There is no tool" in model.results[-1]


async def test_a_child_has_its_parents_extensions_but_no_server_that_is_set_aside(model, put, odd, home, workspace):
    needs("bwrap")
    spec = {"command": odd[0], "args": odd[1:]}
    put(home / ".me/mcp_registry.json", json.dumps({"mcpServers": {"yours": spec}}))
    seen = cast(
        model,
        parent=[[DECIDED, use("register_mcp", name="own", **spec)], spawn("kid"), use("wait_for_children")],
        kid=[
            *(use("greet"), use("use_skill", name="knack"), use("mcp__own__filler_1"), use("mcp__yours__filler_1")),
            [DECIDED, use("register_mcp", name="yours")],
        ],
    )
    async with attended(workspace) as watched:
        put(watched.agent.directory.path / "tools/greet.py", "def greet(): return 'hello'")
        put(watched.agent.directory.path / "skills/knack/SKILL.md", "Turn it twice.")
        servers = watched.agent.faculty(Mcp).servers
        servers.set_aside.add(servers.registries.named("yours").id)
        done = asyncio.create_task(watched.do())
        _, back = await watched.answer("once"), await watched.answer("no")
        await done
    tool, skill, own, yours = (it.result for it in seen["kid"][1:5])
    assert (tool, own) == ("hello", "did filler_1") and "Turn it twice." in skill and "There is no tool" in yours
    assert back.title == "Child kid: Take the MCP server yours back?"


def test_a_projects_server_starts_only_as_approved(play, me, put, odd, workspace):
    def name_it(*more):
        script = f'touch started; exec "$@"{"".join(more)}'
        spec = {"type": "stdio", "command": "sh", "args": ["-c", script, "sh", *odd]}
        put(workspace / ".mcp.json", "\ufeff" + json.dumps({"mcpServers": {"odd": spec}}))

    name_it()
    found, _, held = play(
        call("find_tools", query="filler"), use("mcp__odd__filler_1"), use("register_mcp", name="odd"), status=3
    )
    assert "not approved: odd" in found and held.startswith("Held")
    assert me("mcp", "list", "--check").exit_code == 0 and not (workspace / "started").exists()
    assert "touch started" in me("mcp", "approve", "odd", input="y\n").stdout
    play(use("mcp__odd__touch", path="x"), status=3)
    (workspace / "started").unlink()
    assert "plan mode only reads" in play(use("mcp__odd__filler_1"), mode="plan")[0]
    name_it(" again")
    assert "not approved: odd" in play(use("mcp__odd__filler_1"))[0] and not (workspace / "started").exists()


async def test_no_server_outlives_a_killed_parent(odd):
    start = "import subprocess, sys; from me.boundary.sandbox import tethered; subprocess.run(tethered(sys.argv[1:]))"
    with subprocess.Popen([sys.executable, "-c", start, *odd, "linger"], stdin=subprocess.PIPE) as parent:
        family = await until(lambda: len(found := psutil.Process(parent.pid).children(recursive=True)) == 3 and found)
        parent.kill()

    await until(lambda: all(map(has_ended, family)), 10)


async def test_the_cockpit_approves_starts_and_sets_aside(model, put, odd, workspace):
    put(
        workspace / ".mcp.json",
        json.dumps({"mcpServers": {"odd": {"command": odd[0], "args": odd[1:], "env": {"A_TOKEN": "odd_server.py"}}}}),
    )
    async with seated(workspace) as seat:
        await seat.see("/mcp has 1 server")
        await seat.say("/mcp")
        await seat.see("! not approved")
        await seat.press("enter")
        await seat.see("Start the MCP server odd?")
        assert "[secret:" not in seat.text
        await seat.answer("y")
        await seat.see("● running")
        await seat.see("filler_4")
        assert "noise on stderr" not in seat.text
        assert "mcp__odd__grow" in seat.app.agent.core.toolbox.all()
        await seat.press("x")
        await seat.see("– set aside")
        assert len(seat.app.agent.faculty(Mcp).tools()) == 2
