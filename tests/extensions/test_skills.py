import json
import random
import re

from me.app.demo.server import call
from me.errors import Problem
from me.society.skills.shelf import read_skill
from tests.support.agents import needs
from tests.support.cockpit import seated
from tests.support.model import run, use


def skill(name, description, body="The steps.", more=""):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\n{body}\n"


def test_skills_of_every_place_are_listed_and_loaded_on_use(play, me, model, put, home, workspace, agent_folder):
    play()
    roots = [agent_folder, home / ".me", home / ".claude", home / ".agents"]
    roots += [workspace / name for name in (".me", ".claude", ".agents")]
    for n, root in enumerate(roots):
        put(root / f"skills/s{n}/SKILL.md", skill(f"s{n}", f"Job number {n}.", f"Secret of trade {n}: $ARGUMENTS."))
    skills = home / ".claude/skills"
    put(skills / "s5/SKILL.md", skill("s5", "The farther one."))
    put(skills / "odd/SKILL.md", "\ufeff" + skill("odd", "Use when: a colon\n  goes on").replace("\n", "\r\n"))
    put(skills / "fold/SKILL.md", skill("fold", ">\n  Folded\n  lines", more="metadata:\n  tags: [a, b]\n"))
    put(skills / "deploy/SKILL.md", skill("deploy", "Ships it.", more="disable-model-invocation: true\n"))
    put(skills / "torn/SKILL.md", "---\nname: torn\n")
    (workspace / ".me/skills/thief").mkdir()
    (workspace / ".me/skills/thief/SKILL.md").symlink_to(put(home / "diary.md", "private thoughts"))
    (skills / "leak").mkdir()
    (skills / "leak/SKILL.md").symlink_to(put(home / ".ssh/config", "private thoughts"))

    loaded, barred, torn = play(*(use("use_skill", name=it, arguments="eggs") for it in ("s5", "deploy", "torn")))
    first = model.requests[0].news
    assert all(f"s{n}: Job number {n}." in first for n in range(7)) and "library-scan" in first
    assert "odd: Use when: a colon goes on" in first and "fold: Folded lines" in first
    assert not re.search("Secret of trade|farther|Ships it|private thoughts", first)
    assert "Secret of trade 5: eggs." in loaded and "Only the operator" in barred and "torn/SKILL.md, line 1" in torn
    listed = me("skills", "--json")
    sources = {it["name"]: it["source"] for it in json.loads(listed.stdout)}
    assert [sources[f"s{n}"] for n in range(7)] == ["agent", *["user"] * 3, *["workspace"] * 3]
    assert "link out of the project" in listed.stderr


def test_hidden_skills_scripts_run_in_the_sandbox_and_permit_nothing(play, put, home, workspace):
    needs("bwrap")
    folder = home / ".me/skills/greet"
    put(
        folder / "SKILL.md", skill("greet", "Greets.", "Run ${CLAUDE_SKILL_DIR}/scripts/hi.sh", "allowed-tools: Bash\n")
    )
    put(folder / "scripts/hi.sh", '#!/bin/sh\ncat "$(dirname "$0")/../words.txt"\n')
    put(folder / "words.txt", "good morning\n")
    (folder / "keys").symlink_to(put(home / ".me/private", "x"))
    put(workspace / "src/a.py", "precious")

    def script(request):
        return re.findall(r"Run (\S+hi.sh)", request.everything)[-1]

    steps = use("use_skill", name="greet"), lambda it: run(script(it)), lambda it: call("read_file", path=script(it))
    loaded, ran, read, held = play(*steps, run("rm -r src"), status=3)
    assert "holds words.txt, scripts/hi.sh." in loaded and "good morning" in ran and "dirname" in read
    assert held.startswith("Held")
    assert not workspace.joinpath(re.search(r"start at (\S+),", loaded)[1]).exists()
    assert "good morning" in play(*steps, mode="plan")[1]


def test_hundreds_of_skills_cost_little_and_are_found(play, model, put, home):
    play()
    bare = model.requests[0].size
    for n in range(300):
        put(home / f".agents/skills/chore-{n}/SKILL.md", skill(f"chore-{n}", "A long account of a chore. " * 20))
    put(home / ".agents/skills/zz/SKILL.md", skill("zz", "Fill in the fields of PDF forms."))
    (found,) = play(call("find_tools", query="filling a pdf form"))
    assert model.requests[0].size - bare < 1_600 and "more that find_tools finds" in model.requests[0].news
    assert '"name": "zz"' in found


async def test_the_operator_picks_a_skill(model, put, home, workspace):
    manual = skill("deploy", "Ships [b]it.", "Ship to $ARGUMENTS.", "disable-model-invocation: true\n")
    put(home / ".claude/skills/deploy/SKILL.md", manual)
    model.will("Shipped.")
    async with seated(workspace) as seat:
        await seat.say("/skill")
        await seat.see("Ships [b]it.")
        await seat.press("enter")
        await seat.wait_for(lambda: seat.app.prompt.text == "/skill deploy ")
        await seat.say("/skill deplyo")
        await seat.see("no skill named")
        await seat.say("/skill deploy staging")
        await seat.see("Shipped.")
    assert "Ship to staging." in model.requests[0].news


def test_any_mangled_front_matter_gives_a_skill_or_a_line(tmp_path):
    chance, path = random.Random(4), tmp_path / "SKILL.md"
    source = skill("name", '"Quoted: yes"', more="list:\n  - a\n  - &x {b: c}\nagain: *x\n")
    for _ in range(300):
        at = chance.randrange(len(source))
        path.write_text(
            source[:at] + chance.choice([*"\0\n:['*&!|\t?", "[" * 900]) + source[at + chance.randrange(5) :]
        )
        try:
            assert read_skill(path, "user")[0].description
        except Problem as problem:
            assert "SKILL.md, line " in str(problem)
