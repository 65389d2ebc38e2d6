"""API faults and interrupts at random points of steps with repair, surgery, compaction, review and children."""

import itertools
from collections import Counter

from me.app.demo.server import call
from me.kernel.events import Notice, Status
from me.kernel.events.scaffold import HeldBack
from me.kernel.intents import Interrupt, NewConversation
from tests.support.agents import attended, until
from tests.support.model import SUMMARY, Raw, Refusal, run, text, use

OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
REFUSALS = (
    Refusal(529, "Overloaded"),
    Refusal(429, "Slow down"),
    Refusal(401, "invalid x-api-key"),
    Refusal(400, "prompt is too long"),
    Refusal(413, "Request too large"),
)
LOOP, CUT = run("cat missing.txt"), "A loop was here"
MOST_EVENTS = 250


class Storm:
    """Stands between a script and the server, for the agent, its children, its daemons and its summaries alike."""

    def __init__(self, model):
        self._model, self._numbers = model, itertools.count()
        self.chance, self.rate, self.script = None, 0, []

    def begin(self, chance, rate):
        self.chance, self.rate = chance, rate
        acts = [
            [self._counted(), call("bash", cmd="echo repaired")],
            [use("spawn_child_agent", task="Help."), self._counted()],
            [LOOP] * 10,
            [self._counted(), Refusal(400, "prompt is too long")],
        ]
        self.script = ["All 4312 tests pass.", *(reply for act in chance.sample(acts, len(acts)) for reply in act)]
        self._model.requests.clear()
        self._model.replies[:] = [self._main] * 200

    def calm(self):
        self.rate, self.script = 0, []

    def _counted(self):
        return run(f"echo {next(self._numbers)} >> ran.log")

    def _main(self, request):
        is_child = "[From " in request.everything
        if CUT in request.everything:
            self.script = [it for it in self.script if it is not LOOP]
        if is_child and len(request.body["messages"]) == 1:
            return self.instead_of(self._counted)
        return self.instead_of(lambda: self.script.pop(0) if self.script and not is_child else "Done.")

    def instead_of(self, reply):
        if self.chance.random() >= self.rate:
            return reply()
        if self.chance.random() < 0.4:
            return self.chance.choice(REFUSALS)
        end, last = self.chance.randrange(8), self.chance.choice([[], [OVERLOADED], [{"type": "content_block_delta"}]])
        return Raw([text("So"), run("echo broken >> ran.log")], spoil=lambda events: events[:end] + last)


async def test_after_any_fault_the_next_request_is_done_and_nothing_ran_twice(workspace, model, rounds, monkeypatch):
    storm, events_left = Storm(model), [0]
    monkeypatch.setattr("tests.support.model.SUMMARY", lambda request: storm.instead_of(lambda: SUMMARY))
    model.daemon = lambda request: storm.instead_of(lambda: "NONE")
    async with attended(workspace, mode="unrestricted", max_cost=1e6) as watched:

        def count_down(event):
            events_left[0] -= 1
            if events_left[0] == 0:
                watched.send(Interrupt())

        async def do(task):
            ended = await watched.do(task)
            await until(lambda: watched.all(Status)[-1].activity == "idle" and not watched.agent._run)
            assert watched.agent.children.count_at_work() == 0
            return ended

        watched.agent.bus.listen(count_down)
        for number, chance in enumerate(rounds(3)):
            storm.begin(chance, rate=0.2 * bool(number))  # the first round shows that the script reaches every part
            events_left[0] = chance.randrange(MOST_EVENTS) * bool(number)
            await do("Go into the storm.")
            storm.calm()
            events_left[0] = 0
            assert (await do("Say that you are there.")).ending == "done"
            assert not [it for it in watched.events if "A fault in me-tui" in repr(it)]
            if not number:
                assert watched.all(HeldBack)
                assert {"repair", "supervisor", "context"} <= {it.layer for it in watched.all(Notice)}
                assert any(CUT in it.everything for it in model.requests)
                assert model.asides
            watched.events[:] = watched.all(Status)[-1:]
            watched.send(NewConversation())
    ran = Counter((workspace / "ran.log").read_text().split())
    assert set(ran.values()) == {1} and "broken" not in ran
