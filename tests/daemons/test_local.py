import pytest

from me.kernel.events.daemons import DaemonsChanged
from me.unconscious.folder import Folder
from tests.support.agents import until
from tests.support.gguf_model import smollm
from tests.support.model import use


@pytest.fixture(scope="session")
def gguf():
    return smollm()


async def test_real_daemons_on_a_real_model_and_never_a_remote_one_instead(gguf, mind, model, settings, workspace):
    (bad := workspace / "bad.gguf").write_text("not a model")
    settings(local_model=str(bad))
    for country in ("France", "Japan"):
        mind.add(country, prompt=f"What is the capital of {country}?", max_tokens=24)
    async with mind.awake() as watched:
        await mind.sees("France", state="failed", note="GGUF")
        assert (await watched.do()).ending == "done"
        settings(local_model=str(gguf))
        await mind.sees("France", state="running", output="Paris")
        await mind.sees("Japan", state="running", output="Tokyo")
        state = watched.all(DaemonsChanged)[-1]
        assert state.device and state.tokens_a_second > 0 and state.cost == 0
        model.will(use("ask_model", model="local", prompt="What is the capital of Italy?", max_tokens=16))
        await watched.do()
        assert "Rome" in model.results[-1]

        (workspace / "in").write_text("Tell a very long story about a fox.")
        mind.add("teller", sources=["in"], max_tokens=1500, temperature=0)
        await mind.sees("teller", busy="True")
        mind.add("France", "on_demand")
        (workspace / "in").write_text("")
        journal = Folder(mind.agent).journal
        await until(lambda: any("superseded" in it["message"] for it in journal))
    assert not model.asides
