"""The phases of sleep. Each stands alone and can be repeated, so sleep can stop anywhere. Each says what it did."""

import re
from collections import Counter, defaultdict

from me.memory import doubts, notes, staging, wording
from me.memory.helper.recall import Recall
from me.memory.helper.shelf import Shelf
from me.memory.helper.terms import moment
from me.memory.layout import Layout
from me.memory.schemas import Consolidated, Staged, StagedNote
from me.store.files import append_line, read_lines
from me.store.steps import Steps
from me.text import counted, one_line

PROMOTED_FROM = 0.6
CANARY_STEPS, OBSERVATION_STEPS = 30, 300
LOAD_BEARING_RECALLS, LINKING_RECALLS, MOST_CONCLUSIONS = 5, 3, 5_000
SITTING_GAP_SECONDS = 1800
RUNS_WEIGHED, LEAST_RUNS = 20, 5
CORRECTION = re.compile(
    r"(?i)^(?:no|nope|stop|wait|wrong)\b|\b(?:i said|i told you|not what i|undo that|that's wrong)\b"
)


class Sleep:
    def __init__(self, layout: Layout, own: Shelf, recall: Recall) -> None:
        self._layout, self._own, self._recall = layout, own, recall

    def staging(self) -> str:
        done: Counter[str] = Counter()
        step = Steps(self._layout.agent).last()

        def settle(note: StagedNote) -> str:
            if note.category == "relational":
                note.anchoring += 1
                return "anchored"
            if note.category == "intention":
                return "carried forward"
            if note.category == "observation" and note.importance >= PROMOTED_FROM and note.reactivations:
                notes.write(self._layout, note.text, name=f"staged-{note.id}", why=note.why, source=note.source)
                return "promoted"
            lasts = CANARY_STEPS if note.category == "canary" else OBSERVATION_STEPS
            return "archived" if step - note.step > lasts else "kept"

        def settle_all(staged: Staged) -> None:
            for note in list(staged.notes):
                done[fate := settle(note)] += 1
                if fate in ("promoted", "archived"):
                    staging.archive(self._layout, staged, note, fate)

        if self._layout.staged.checked().notes:
            self._layout.staged.update(settle_all)
        return ", ".join(f"{count} {fate}" for fate, count in done.items())

    def loops(self) -> str:
        """Judges what was written during a loop by how the loop ended."""
        done: Counter[str] = Counter()

        def judge(conclusions: Consolidated) -> None:
            for memory_id, doubt in list(conclusions.doubted.items()):
                rows = self._own.rows("id = ? AND part = 0", memory_id)
                text = self._recall.text_of(memory_id)
                verdict = doubts.verdict(text, doubt) if rows and rows[0].entry.author != "operator" else "cleared"
                done[verdict] += 1
                if verdict != "still in doubt":
                    del conclusions.doubted[memory_id]
                if verdict == "set aside":
                    conclusions.set_aside[memory_id] = doubts.checksum(text)

        if self._layout.consolidated.checked().doubted:
            self._layout.consolidated.update(judge)
        return ", ".join(f"{count} {verdict}" for verdict, count in done.items())

    def duplicates(self) -> str:
        """Recall shows them as one. They are only named here, since removing one is the writer's choice."""
        groups, replaced = defaultdict(list), self._recall.replaced()
        for memory_id, text in self._own.query("SELECT id, group_concat(text, ' ') FROM passages GROUP BY file, id"):
            if memory_id not in replaced:
                groups[wording.signature(text)].append(memory_id)
        same = [ids for ids in groups.values() if len(ids) > 1]
        named = "; ".join(" = ".join(ids[:3]) for ids in same[:5])
        return f"{counted(len(same), 'group')} recalled as one ({named})" if same else ""

    def utility(self) -> str:
        usage, before = self._recall.usage, self._layout.consolidated.value
        proven = [it for it, count in usage.counts.most_common(MOST_CONCLUSIONS) if count >= LOAD_BEARING_RECALLS]
        links = defaultdict(list)
        for (one, other), count in usage.pairs.most_common(MOST_CONCLUSIONS):
            if count >= LINKING_RECALLS:
                links[one].append(other)
                links[other].append(one)
        if set(proven) == set(before.load_bearing) and links == before.links:
            return ""

        def conclude(conclusions: Consolidated) -> None:
            conclusions.load_bearing, conclusions.links = proven, dict(links)

        self._layout.consolidated.update(conclude)
        return f"{len(proven)} load-bearing, {len(links)} linked by being recalled together"

    def episodes(self) -> str:
        """Requests that followed each other closely in one place become one searchable record, once that is over."""
        known = {line.get("id") for line in read_lines(self._layout.sittings)}
        sittings: list[list[dict[str, str]]] = []
        last, place = 0.0, None
        for run in read_lines(self._layout.runs):
            at = moment(str(run.get("timestamp"))) or last
            if not sittings or at - last > SITTING_GAP_SECONDS or run.get("workspace") != place:
                sittings.append([])
            sittings[-1].append(run)
            last, place = at, run.get("workspace")
        new = [runs for runs in sittings[:-1] if len(runs) > 1 and runs[0].get("id") not in known]
        for runs in new:
            first = {key: runs[0].get(key) for key in ("id", "timestamp", "workspace")}
            append_line(self._layout.sittings, first | {"requests": [one_line(str(it.get("request"))) for it in runs]})
        return f"{counted(len(new), 'sitting')} made of {counted(sum(map(len, new)), 'request')}" if new else ""

    def interaction(self) -> str:
        """The agent is told only when the operator has had to step in often."""
        runs = list(read_lines(self._layout.runs))[-RUNS_WEIGHED:]
        corrected = sum(
            run.get("ending") == "interrupted" or bool(CORRECTION.search(str(run.get("request")))) for run in runs
        )
        often = len(runs) >= LEAST_RUNS and corrected * 4 >= len(runs)
        finding = f"The operator corrected or interrupted you in {corrected} of the last {len(runs)} requests." * often
        if finding == self._layout.consolidated.value.operator:
            return ""
        self._layout.consolidated.update(lambda it: setattr(it, "operator", finding))
        return finding or "corrections have become rare"
