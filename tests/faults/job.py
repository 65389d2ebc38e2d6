"""A model with a list of calls to make, which knows only what the conversation tells it."""

import json
import sys
from pathlib import Path

from tests.society.family import spawn
from tests.support.model import call, flatten, run, use

ODD_SERVER = [sys.executable, "-I", "-S", str(Path(__file__).parents[1] / "extensions/odd_server.py")]
FINISHED = "The job is finished."


def told(request):
    """What the conversation says of each call."""
    blocks = [block for message in request.body["messages"] for block in message["content"]]
    results = {it["tool_use_id"]: it for it in blocks if it["type"] == "tool_result"}
    return {key(it): results[it["id"]] for it in blocks if it["type"] == "tool_use"}


def key(block):
    return json.dumps([block["name"], block["input"]])


class Job:
    """It makes a call again if the conversation has lost it or says that it did not run, as any model would."""

    def __init__(self, model, workspace, name, more=()):
        self.name, self.task = name, f"Do job {name}."
        self.log, self.file = workspace / f"{name}.log", workspace / f"{name}.txt"
        self.calls = [
            self._command("first"),
            call("write_file", path=self.file.name, content="one\n"),
            *more,
            self._command("second", "sleep 300 >/dev/null 2>&1 &"),
            call("edit_file", path=self.file.name, old="one\n", new="one\ntwo\n"),
            call("update_working_set", pending_decisions=[name]),
            self._command("third"),
        ]
        self.results, self.lost, self.requests, self.finished = {}, [], 0, False
        self.past = []
        """The calls of each step after which the agent has sent its next request."""
        model.requests.clear()
        model.replies[:] = [self._reply] * 500

    def _command(self, word, rest=""):
        return run(f"echo {word} >> {self.log.name}; {rest}")

    def _reply(self, request):
        if "[From your parent agent]" in flatten(request.body["messages"][0]["content"]):
            return "Done." if told(request) else self._command("child")
        self.requests += 1
        if self.task not in request.news and request.body["messages"][1:]:
            self.past.append([it for it in request.body["messages"][-2]["content"] if it["type"] == "tool_use"])
        known = {name: it for name, it in told(request).items() if flatten(it["content"]) != "Not run."}
        self.lost += [name for name, result in self.results.items() if known.get(name) != result]
        self.results = known
        left = [it for it in self.calls if key(it) not in known]
        self.finished = not left
        return [call(it["name"], **it["input"]) for it in left[: 1 + len(left) % 2]] or FINISHED

    def succeeded(self, block):
        return not self.results[key(block)]["is_error"]

    def check(self):
        """No result was lost, each call that succeeded has had its effect, and none has had it twice."""
        assert not self.lost, self.lost
        ran = self.log.read_text().split() if self.log.exists() else []
        assert len(ran) == len(set(ran)), ran
        text = self.file.read_text() if self.file.exists() else None
        assert text in (None, "one\n", "one\ntwo\n")
        for block in filter(self.succeeded, self.calls):
            if block["name"] == "run_command":
                assert block["input"]["command"].split()[1] in ran
            elif block["name"] in ("write_file", "edit_file"):
                assert text.startswith(block["input"].get("new", "one\n"))


def with_a_child(name):
    return [spawn(f"child_{name}"), use("wait_for_children")]
