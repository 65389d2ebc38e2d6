import random
from contextlib import closing

import numpy as np
import pytest

pytest.importorskip("llama_cpp", reason="needs the extra `local`")

from llama_cpp import Llama, llama_get_logits_ith

from me.cortex.local.client import Request
from me.cortex.local.helper.batch import Batch
from me.cortex.local.helper.chat import Chat
from me.cortex.local.helper.engine import Engine
from me.cortex.local.helper.job import Job
from tests.local.tiny import TEMPLATE, TOKENS, tiny


def job(slot, user, most=3, temperature=0.0):
    return Job(Request(slot, "", user, most, temperature))


def finish(batch, *jobs):
    assert all(map(batch.join, jobs))
    while batch.running:
        batch.step()
    return [it.outcome.result() for it in jobs]


@pytest.mark.parametrize("architecture", ["llama", "gemma2", "mamba"])
def test_whatever_joins_leaves_or_is_evicted_each_request_gets_the_logits_it_would_alone(
    architecture, tmp_path, monkeypatch
):
    for module in ("engine", "batch"):
        monkeypatch.setattr(f"me.cortex.local.helper.{module}.CELLS", 512)
        monkeypatch.setattr(f"me.cortex.local.helper.{module}.SEQUENCES", 5)
    monkeypatch.setattr("me.cortex.local.helper.engine.CPU_STEP", 64)
    path, chance, seen, decode = tiny(tmp_path / "m.gguf", architecture), random.Random(0), [], Engine.decode

    def watched(engine, pieces):
        logits = decode(engine, pieces)
        by_sequence = {lane.sequence: it for lane, it in batch.running.items()}
        seen.extend((by_sequence[n].prompt + by_sequence[n].output, row.copy()) for n, row in logits.items())
        return logits

    monkeypatch.setattr(Engine, "decode", watched)
    texts, jobs = [""], []
    for _ in range(50):
        stem = chance.choice(texts[-6:])
        texts.append(stem[: chance.choice([10, 40, 130])] + "".join(chance.choices("abcdef", k=chance.randrange(60))))
        jobs.append(job(chance.choice("ABCDEFG"), texts[-1]))
    with closing(Batch(path)) as batch:
        waiting = list(jobs)
        while waiting or batch.running:
            while waiting and chance.random() < 0.6 and batch.join(waiting[0]):
                waiting.pop(0)
            for running in batch.running.values():
                running.abandoned = chance.random() < 0.03
            batch.step()
    assert any(it.abandoned for it in jobs)
    assert all(not it.outcome.done() if it.abandoned else it.outcome.result().output_tokens for it in jobs)
    assert (sum(it.cached for it in jobs) > 800) == (architecture != "mamba")
    with closing(Llama(str(path), n_ctx=256, n_threads=1, n_threads_batch=1, verbose=False)) as alone:
        for tokens, logits in seen:
            alone.reset()
            alone._ctx.kv_cache_clear()
            alone.eval(tokens)
            expected = np.ctypeslib.as_array(llama_get_logits_ith(alone.ctx, -1), logits.shape)
            assert abs(logits - expected).max() < 0.02


def test_requests_share_each_decode_and_read_a_common_start_once(tmp_path, monkeypatch):
    steps, decode = [], Engine.decode
    monkeypatch.setattr(Engine, "decode", lambda engine, pieces: steps.append(pieces) or decode(engine, pieces))
    with closing(Batch(tiny(tmp_path / "m.gguf"))) as batch:
        answers = finish(batch, *(job(slot, "log" * 50 + slot, most=6) for slot in "abcdefgh"))
        assert [it.cached_tokens > 150 for it in answers] == [False] + [True] * 7
        assert (len(steps), max(map(len, steps))) == (7, 8)
        warm = [job(slot, "same", most=8, temperature=5) for slot in "abcd"]
        finish(batch, *warm)
        assert len({tuple(it.output) for it in warm}) == 4


@pytest.fixture
def chat_of(tmp_path):
    engines = []

    def chat_of(template=TEMPLATE):
        engines.append(Engine(tiny(tmp_path / f"{len(engines)}.gguf", template=template)))
        return Chat(engines[-1].vocabulary, "m"), engines[-1].vocabulary

    yield chat_of
    for engine in engines:
        engine.close()


def test_text_stays_text_and_is_cut_in_the_middle(chat_of):
    chat, vocabulary = chat_of()
    chance, bits = random.Random(0), [*list(TOKENS)[:5], "<", "|>", "<|", "open", "é", "\0", "{{ 1 }}", "\n"]

    def markers(tokens):
        return [token for token in tokens if token < 5]

    for _ in range(40):
        system, user = ("".join(chance.choices(bits, k=chance.choice([1, 9, 900]))) for _ in range(2))
        tokens = chat.prompt(system, user, 1000)
        assert markers(tokens) == markers(chat.prompt("a", "b", 1000))
        assert len(tokens) <= 1000
    tokens = chat.prompt("Whole. " * 40, f"First {'x' * 50_000} last.", 1000)
    assert len(tokens) > 900
    for part in ("Whole. " * 40, "user\nFirst x", "left out", "x last.<|close|>"):
        assert part in vocabulary.decode(tokens)


def test_templates_without_a_system_role_or_with_thinking(chat_of):
    strict = "{% if messages[0].role == 'system' %}{{ raise_exception('No') }}{% endif %}"
    switch = "{% if enable_thinking is false %}off{% endif %}"
    for template, end in ((strict + TEMPLATE + switch, "off"), (strict + TEMPLATE + "<think>", "</think>\n\n")):
        chat, vocabulary = chat_of(template)
        text = vocabulary.decode(chat.prompt("Rule.", "Ask.", 100))
        assert text.startswith("<|open|>user\nRule.\n\nAsk.")
        assert text.endswith(end)
    for said, meant in {
        "<think>hm</think>\nYes.": "Yes.",
        "<think>cut off": "",
        "a <think> tag": "a <think> tag",
    }.items():
        assert chat.answer(vocabulary.encode(said)[1:]) == meant
