"""A Messages API server for tests. It refuses what the real one refuses; only its replies are scripted."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zlib import crc32

from me.app.demo.server import call, frame, stream_events, text
from me.unconscious.prompting import SYSTEM as DAEMONS_SYSTEM

SUMMARY = "Summary: the work is under way."


@dataclass
class Raw:
    """A reply with full control: its blocks, its stop reason, and a change to its stream of events."""

    blocks: list
    stop: str = "tool_use"
    spoil: object = None
    input_tokens: int | None = None


@dataclass
class Refusal:
    status: int
    message: str
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    body: dict
    headers: dict
    size: int
    arrived: float
    answered: float = 0.0

    @property
    def news(self):
        """What follows the model's last message."""
        return flatten(self.body["messages"][-1]["content"])

    @property
    def result(self):
        """The last tool result."""
        blocks = self.body["messages"][-1]["content"]
        return flatten([block for block in blocks if block["type"] == "tool_result"][-1:])

    @property
    def everything(self):
        return "\n".join(flatten(message["content"]) for message in self.body["messages"])


def run(command, **more):
    return call("run_command", command=command, **more)


def send(typed="", *keys, **more):
    return call("send_input", text=typed, keys=list(keys), **more)


def use(name, /, **arguments):
    return call("use_tool", name=name, arguments=arguments)


def flatten(content):
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text") or flatten(block.get("content", "")) for block in content)


def signature(body, messages):
    return str(crc32(json.dumps([body.get("system"), body.get("tools"), messages]).encode()))


def fault_in(body):
    waiting = set()
    for n, message in enumerate(body["messages"]):
        blocks = [text(message["content"])] if isinstance(message["content"], str) else message["content"]
        if {block.get("tool_use_id") for block in blocks[: len(waiting)]} != waiting:
            return f"message {n} does not open with a result for each call"
        if any(block["type"] == "tool_result" for block in blocks[len(waiting) :]):
            return f"message {n} has a result without a call"
        if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            return f"message {n} is empty"
        if blocks[0]["type"] == "thinking" and blocks[0]["signature"] != signature(body, body["messages"][:n]):
            return f"what precedes message {n} was changed"
        waiting = {block["id"] for block in blocks if block["type"] == "tool_use"}
    return None if body["messages"][-1]["role"] == "user" else "the last message is not the user's"


class Model(ThreadingHTTPServer):
    """A reply is a string, a call, a list of calls, a Raw, a Refusal, or a function from the Request to one."""

    def __init__(self, strict=True):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.strict = strict
        self.replies, self.requests, self.summaries, self.rejected = [], [], [], []
        self.pages = {}
        self.asides, self.daemon = [], "NONE"
        """The daemons' requests, and the reply to each."""
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def will(self, *replies):
        self.replies += replies

    @property
    def results(self):
        return [request.result for request in self.requests[1:]]

    def handle_error(self, request, client_address):
        pass


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, data, headers=()):
        lines = [
            f"HTTP/1.1 {status} .",
            f"content-length: {len(data)}",
            *(f"{k}: {v}" for k, v in dict(headers).items()),
        ]
        self.wfile.write("\r\n".join([*lines, "", ""]).encode() + data)

    def refuse(self, refusal):
        error = {"type": "error", "error": {"type": "api_error", "message": refusal.message}}
        self.reply(refusal.status, json.dumps(error).encode(), {"content-type": "application/json", **refusal.headers})

    def do_GET(self):
        page = self.server.pages.get(self.path)
        self.refuse(Refusal(404, "no such page")) if page is None else self.reply(200, json.dumps(page).encode())

    def do_POST(self):
        server, arrived = self.server, time.monotonic()
        raw = self.rfile.read(int(self.headers["content-length"]))
        request = Request(json.loads(raw), {k.lower(): v for k, v in self.headers.items()}, len(raw), arrived)
        if self.path in server.pages:
            return self.reply(200, json.dumps(server.pages[self.path](request.body)).encode())
        if server.strict and (fault := fault_in(request.body)):
            server.rejected.append(fault)
            return self.refuse(Refusal(400, fault))
        if request.body.get("system") == DAEMONS_SYSTEM:
            server.asides.append(request)
            reply = server.daemon
        else:
            (server.requests if "tools" in request.body else server.summaries).append(request)
            reply = SUMMARY if "tools" not in request.body else server.replies.pop(0) if server.replies else "Done."
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Refusal):
            return self.refuse(reply)
        if not isinstance(reply, Raw):
            calls = [reply] if isinstance(reply, dict) else reply
            reply = Raw([text(reply)], "end_turn") if isinstance(reply, str) else Raw(calls)
        blocks = reply.blocks
        if server.strict and "thinking" in request.body:
            signed = signature(request.body, request.body["messages"])
            blocks = [{"type": "thinking", "thinking": "Let me see.", "signature": signed}, *blocks]
        events = list(stream_events(blocks, reply.stop, reply.input_tokens or request.size // 4))
        data = b"".join(map(frame, reply.spoil(events) if reply.spoil else events))
        request.answered = time.monotonic()
        return self.reply(200, data, {"content-type": "text/event-stream"})
