"""A Messages API server on loopback that plays a script, so that the demo runs the same code as a real model."""

import json
import re
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Block = dict[str, Any]

SECONDS_A_WORD = 0.025


def text(words: str) -> Block:
    return {"type": "text", "text": words}


def call(name: str, /, **arguments: object) -> Block:
    return {"type": "tool_use", "id": f"toolu_{secrets.token_hex(8)}", "name": name, "input": arguments}


def stream_events(blocks: list[Block], stop_reason: str, input_tokens: int) -> Iterator[Block]:
    yield {"type": "message_start", "message": {"role": "assistant", "usage": {"input_tokens": input_tokens}}}
    for index, block in enumerate(blocks):
        if block["type"] == "tool_use":
            empty: Block = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        else:
            kind = block["type"]
            empty = {kind: ""}
            deltas = [{"type": f"{kind}_delta", kind: word} for word in re.findall(r"\s*\S+|\s+", block[kind])]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    usage = {"output_tokens": len(json.dumps(blocks)) // 4}
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
    yield {"type": "message_stop"}


def frame(event: Block) -> bytes:
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()


class ScriptedServer(ThreadingHTTPServer):
    def __init__(self, reply_to: Callable[[dict[str, Any]], list[Block]]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reply_to = reply_to
        threading.Thread(target=self.serve_forever, args=(None,), daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """The client hangs up when the operator interrupts."""


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedServer

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        blocks = self.server.reply_to(json.loads(body))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        stop_reason = "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn"
        for event in stream_events(blocks, stop_reason, len(body) // 4):
            self.wfile.write(frame(event))
            time.sleep(SECONDS_A_WORD)

    def log_message(self, *_: Any) -> None:
        pass
