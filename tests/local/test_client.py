import asyncio
import subprocess
import sys
from contextlib import closing, suppress

import psutil
import pytest

from me.cortex.local.client import LocalModel
from me.errors import Problem
from tests.local.tiny import tiny
from tests.memory.support import wait_for
from tests.support.gguf_model import smollm

pytest.importorskip("llama_cpp", reason="needs the extra `local`")

CAPITALS = {"France": "Paris", "Japan": "Tokyo", "Italy": "Rome", "Germany": "Berlin", "Spain": "Madrid"}


@pytest.fixture
def helper(home):
    def helper():
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            process = psutil.Process(int((home / "local/pid").read_text()))
            return process if process.cwd() == str(home / "local") else None

    yield helper
    if process := helper():
        process.kill()


async def ask(home, path, **more):
    with closing(LocalModel(home, path)) as model:
        return await model.generate("slot", "", "Hello", **{"max_tokens": 2} | more)


async def test_a_real_model_answers_each_of_a_batch_as_it_does_alone(home, helper):
    def capital(country):
        return model.generate(country, "Answer briefly.", f"What is the capital of {country}?", max_tokens=12)

    with closing(LocalModel(home, smollm())) as model:
        together = await asyncio.gather(*map(capital, CAPITALS))
        assert [it.text for it in together] == [f"The capital of {it} is {city}." for it, city in CAPITALS.items()]
        assert helper().nice() > psutil.Process().nice()
        again = await capital("Japan")
        assert (again.text, again.cached_tokens) == (together[1].text, again.input_tokens - 1)
        assert again.tokens_a_second > 0

        helper().kill()
        afresh = await capital("Italy")
        assert (afresh.text, afresh.cached_tokens) == (together[2].text, 0)

        # Another model is loaded only once the batch is empty, and this answer would take far longer.
        endless = asyncio.create_task(model.generate("long", "", "word " * 9000, max_tokens=2000))
        await model.generate("short", "", "Hi", max_tokens=1)
        endless.cancel()
        spent = helper().cpu_times().user
        assert (await ask(home, tiny(home / "tiny.gguf"))).output_tokens == 2
        assert helper().cpu_times().user - spent < 6


async def test_bad_models_are_explained_and_the_helper_goes_on(home, helper, monkeypatch):
    good = tiny(home / "good.gguf")
    (home / "text.gguf").write_text("<html>")
    (home / "cut.gguf").write_bytes(good.read_bytes()[:50_000])
    causes = {
        home / "gone.gguf": "is not a file",
        home / "text.gguf": "is not a GGUF",
        home / "cut.gguf": "cannot be loaded.*corrupted or incomplete",
        tiny(home / "base.gguf", template=None): "has no chat template",
        tiny(home / "broken.gguf", template="{% if"): "template of broken.gguf does not work",
    }
    for path, cause in causes.items():
        with pytest.raises(Problem, match=f"{cause}.*me model pull"):
            await ask(home, path)
    first = helper()
    with closing(LocalModel(home, good)) as model:
        crowd = [model.generate(str(n), "", "x" * 10 ** (n % 7), max_tokens=3) for n in range(20)]
        assert all(0 < it.input_tokens <= 1021 for it in await asyncio.gather(*crowd))
    assert helper() == first

    if sys.platform == "linux":
        first.rlimit(psutil.RLIMIT_AS, (first.memory_info().vms + (250 << 20),) * 2)
        with pytest.raises(Problem, match="not enough memory"):
            await ask(home, smollm())
    monkeypatch.setitem(sys.modules, "llama_cpp", None)
    with pytest.raises(Problem, match=r"not installed\. Run `me model setup`"):
        await ask(home, good)


async def test_a_model_that_aborts_is_not_started_over_and_over(home, helper):
    with closing(LocalModel(home, tiny(home / "aborts.gguf", layers=100_000))) as model:
        for _ in range(3):
            batch = [model.generate(slot, "", "Hello", max_tokens=2) for slot in "abcd"]
            for failure in await asyncio.gather(*batch, return_exceptions=True):
                assert isinstance(failure, Problem)
                assert "aborts.gguf keeps ending" in str(failure)
    assert (home / "local/helper.log").read_text().count("GGML_ASSERT") == 2


async def test_users_share_one_helper_which_ends_after_the_last_is_killed(home, helper):
    script = """
import asyncio, pathlib, sys
from me.cortex.local.client import LocalModel
async def use(home, path):
    model = LocalModel(home, path)
    print((await model.generate("slot", "", "Hello", max_tokens=2)).output_tokens, flush=True)
    await asyncio.Event().wait()
asyncio.run(use(*map(pathlib.Path, sys.argv[1:])))
"""
    path = tiny(home / "tiny.gguf")
    with subprocess.Popen([sys.executable, "-c", script, home, path], stdout=subprocess.PIPE) as user:
        try:
            assert user.stdout.readline() == b"2\n"
            assert (await ask(home, path)).cached_tokens
        finally:
            user.kill()
    await asyncio.to_thread(wait_for, lambda: not helper())


@pytest.mark.parametrize("architecture", ["llama", "mamba"])
async def test_reading_hidden_states_leaves_a_daemons_text_and_cache_alone(home, helper, architecture):
    with closing(LocalModel(home, tiny(home / "tiny.gguf", architecture))) as model:
        alone = await model.generate("slot", "", "Hello", max_tokens=20)
        beside, *states = await asyncio.gather(
            model.generate("slot", "", "Hello", max_tokens=20), *map(model.hidden_states, ("one", "one", "two " * 99))
        )
    assert beside.text == alone.text and bool(beside.cached_tokens) == (architecture == "llama")
    assert [len(layer) for layer in states[0]] == [64 * 4] * 2 and states[0] == states[1] != states[2]
