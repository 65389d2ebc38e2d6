from tests.memory.support import ids
from tests.support.model import call, run, use

FAIL = run("cat port.conf")


def test_a_recovery_leaves_one_anti_pattern_that_comes_back_by_request_and_by_call(me, model, agent_folder):
    def loop_and_recover(request):
        model.requests.clear()
        model.will(*[FAIL] * 3, run("echo the port is in settings.ini"))
        assert me("run", request).exit_code == 0

    loop_and_recover("Find the shop's listening port.")
    loop_and_recover("Tidy the changelog.")
    assert "What was done instead: $ echo the port is in settings.ini" in model.requests[1].news
    assert "led into a loop before" in model.requests[1].news
    assert len(list(agent_folder.glob("memory/notes/anti-pattern-*.md"))) == 1
    me("run", "Which is the shop's listening port?")
    assert "Dead end: `$ cat port.conf` failed the same way" in model.requests[-1].news


def test_sleep_judges_what_was_written_during_a_loop(play, me, search, agent_folder):
    def store(content):
        return use("store_memory", content=content)

    theory = call("write_file", path=f"{agent_folder}/memory/theories/lunch.md", content="Lunch is served at noon.")
    despair = store("port.conf is impossible to read.")
    play(store("The kettle is broken."), *[FAIL] * 3, despair, theory, run("echo 80 > port.conf"), FAIL)
    standings = {hit["gist"]: hit["standing"] for hit in search("kettle lunch impossible")}
    assert standings["The kettle is broken."] == ""
    assert standings["Lunch is served at noon."] == standings["port.conf is impossible to read."] != ""
    assert "loops: 1 set aside, 1 cleared" in me("memory", "sleep").stdout
    (note,) = agent_folder.glob("memory/notes/port-conf-*.md")
    assert f"notes/{note.stem}" not in ids(search("impossible"))
    assert [it["standing"] for it in search("lunch") if it["kind"] == "theory"] == ["confidence 0.50"]
    note.write_text(note.read_text().replace("read.", "read as root."))
    assert f"notes/{note.stem}" in ids(search("impossible"))
