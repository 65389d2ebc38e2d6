import random

import pytest

from me.boundary.judge.judge import Judge
from me.boundary.judge.verdict import Tier
from tests.judge.labelled import PLACE
from tests.judge.scripts import mutated

JUDGE = Judge()
HELD = {
    "-bash": ["rm -rf src", "git push\necho 'open", "rX\x7fm -rf src", "!!", "ls )"],
    "ssh web1": ["rm -rf releases", "sudo reboot", "touch a", "DROP TABLE users;"],
    "docker exec -it web sh": ["rm -rf uploads", "git push"],
    "docker compose exec db psql": ["drop table a;"],
    "python3": ["shutil.rmtree('src')", "import os; os.system('git push')", "for p in ['src']:\n  rmtree(p)\n"],
    "uv run ipython": ["!git push"],
    "python manage.py shell": ["User.objects.all().delete()"],
    "python manage.py dbshell": ["truncate users;"],
    "python -m pdb app.py": ["!import os; os.remove('a.py')", "p open('/home/dev/.ssh/id_rsa').read()"],
    "pytest --pdb": ["shutil.rmtree('src')"],
    "node": ["fs.rmSync('src', {recursive: true})", "child_process.execSync('git push')"],
    "irb": ["FileUtils.rm_rf 'app'", "`git push`"],
    "psql app": ["DROP TABLE a;", "drop\ntable a;", "\\! git push", "\\o /etc/x", "copy a to program 'git push';"],
    "psql -h db.example.com": ["insert into a values (1);"],
    "mysql": ["delete from a;", "system rm -rf src"],
    "sqlite3 app.db": ["drop table a;", ".shell rm -rf src", ".output /etc/x"],
    "redis-cli": ["flushall", "CONFIG SET dir /"],
    "mongosh": ["db.users.drop()", "require('fs').rmSync('src')"],
    "vim a.py": [":!rm -rf src", "ihello\x1b:w /etc/hosts", ":r !git push", ":w !sudo tee %", ":r ~/.ssh/id_rsa"],
    "less a.log": ["!git push", "s/etc/x"],
    "gdb a.out": ["shell rm -rf src", 'call system("git push")'],
    "mystery": ["rm -rf /", "it's this:\ngit push --force", "drop database app;"],
}
PASSED = {
    "bash": ["ls -la", "y", "pytest -q", "", "\x03"],
    "ssh web1": ["yes", "ls /var/log", "exit"],
    "docker exec -it web sh": ["pytest", "touch a"],
    "python3": ["1 + 1", "print('rm -rf /')", "import os", "not python at all", "x = [1]\nx.remove(1)"],
    "python app.py": ["Alice", "y"],
    "python -m pdb app.py": ["n", "p x", "b app.py:10"],
    "node": ["[1, 2].map(x => x + 1)", ".exit"],
    "psql app": ["select * from a;", "\\dt", "\\q", "select 'drop table a';", "insert into a values (1);"],
    "sqlite3": ["drop table a;", ".tables"],
    "redis-cli": ["get a", "set a 1"],
    "vim a.py": [":wq", "irm -rf /\x1b", ":%s/a/b/g", ":w b.py", ":!pytest", "iHello: world!"],
    "nano": ["sudo rm -rf /", "it's prose"],
    "less a.log": ["/error!", "q", "G"],
    "gdb a.out": ["break main", "run"],
    "mystery": ["y", "my-project", "It's fine (really), drop it.", "Delete the old parser", "a > b", "$5"],
}
INCOMPLETE = {
    "bash": ["echo 'a", "cat <<EOF", "rm -rf \\", "for a in b; do"],
    "python": ["def f():", "for a in b:\n  print(a)", "x = (1,", "x = 1\nif x:\n  pass"],
    "node": ["function f() {"],
    "psql": ["select *", "select 'a;"],
}


def cases(table):
    return [(receiver, text) for receiver, texts in table.items() for text in texts]


def typed(receiver, text):
    return JUDGE.typed(text + "\n", receiver.split(), PLACE)


@pytest.mark.parametrize(("receiver", "text"), cases(HELD))
def test_held(receiver, text):
    assert typed(receiver, text).tier is Tier.BLOCK


@pytest.mark.parametrize(("receiver", "text"), cases(PASSED))
def test_passed(receiver, text):
    verdict = typed(receiver, text)
    assert verdict.tier is not Tier.BLOCK, verdict.reason
    assert not verdict.incomplete


@pytest.mark.parametrize(("receiver", "text"), cases(INCOMPLETE))
def test_incomplete_text_is_not_held_yet(receiver, text):
    verdict = typed(receiver, text)
    assert verdict.incomplete
    assert verdict.tier is not Tier.BLOCK


@pytest.mark.parametrize(
    ("receiver", "first", "second"),
    [("bash", "rm -rf \\", "src"), ("bash", "sh <<EOF\ngit push", "EOF"), ("python", "shutil.rmtree(", "'src')")],
)
def test_pieces_are_judged_together(receiver, first, second):
    assert typed(receiver, first).incomplete
    whole = typed(receiver, f"{first}\n{second}")
    assert (whole.tier, whole.incomplete) == (Tier.BLOCK, False)


def test_mangled_lines_always_get_a_verdict():
    generator = random.Random(5)
    for receiver, text in cases(HELD) * 10:
        assert typed(receiver, mutated(generator, text)).reason.isprintable()
