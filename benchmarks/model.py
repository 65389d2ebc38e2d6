"""The tests' scripted model, with what the peers need besides: whole message fields, and replies without a stream."""

import json
import secrets
import time

from me.app.demo.server import frame, stream_events, text
from tests.support.model import SUMMARY, Handler, Model, Request


class FullModel(Model):
    """A reply is a string, a call, or a function from the Request to one."""

    def __init__(self) -> None:
        super().__init__(strict=False)
        self.RequestHandlerClass = FullHandler


class FullHandler(Handler):
    def do_POST(self) -> None:
        model, arrived = self.server, time.monotonic()
        raw = self.rfile.read(int(self.headers["content-length"]))
        request = Request(json.loads(raw), dict(self.headers), len(raw), arrived)
        reply = SUMMARY  # peers ask for titles and the like on the side, without tools
        if request.body.get("tools"):
            model.requests.append(request)
            reply = model.replies.pop(0) if model.replies else "Done."
        reply = reply(request) if callable(reply) else reply
        blocks, stop = ([text(reply)], "end_turn") if isinstance(reply, str) else ([reply], "tool_use")
        message = {
            "id": f"msg_{secrets.token_hex(8)}",
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": [],
            "usage": {"input_tokens": request.size // 4, "output_tokens": 1},
        }
        if request.body.get("stream"):
            start, *rest = stream_events(blocks, stop, request.size // 4)
            kind, data = "text/event-stream", b"".join(map(frame, [start | {"message": message}, *rest]))
        else:
            kind, data = "application/json", json.dumps(message | {"content": blocks, "stop_reason": stop}).encode()
        request.answered = time.monotonic()
        self.reply(200, data, {"content-type": kind})
