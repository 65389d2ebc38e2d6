import random
import shutil
import subprocess

import pytest


def test_a_request_a_step_and_a_plan(project):
    project.sh("printf 'one\\ntwo\\n' > text; touch run")
    project.step("printf 'one\\n2' > text")
    project.step("printf '\\0' > blob; chmod 700 run; ln -s text link", request=1)
    diffs = {diff.path: diff for diff in project.checkpoints.diff("ada")}
    assert (
        diffs["text"].text == "--- a/text\n+++ b/text\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n\\ No newline at end of file\n"
    )
    assert (diffs["blob"].change, diffs["blob"].text, diffs["blob"].note) == ("added", "", "binary")
    assert diffs["run"].note.endswith("→ 700")
    assert diffs["link"].kind == "link"
    assert [diff.path for diff in project.checkpoints.diff("ada", 1)] == ["text"]
    assert project.checkpoints.diff_plan(project.plan())[-1].text.endswith("+two\n")
    assert project.checkpoints.diff("ada", 9) == project.checkpoints.diff("bob") == []


def test_a_long_diff_is_cut_but_counted_whole(project):
    project.sh("seq 16000 > a")
    project.step("seq 16000 | sed 's/[02468]$/even/' > a")
    [diff] = project.checkpoints.diff("ada")
    assert (diff.added, diff.removed, diff.note) == (8000, 8000, "cut short")
    assert len(diff.text) <= 100_000


@pytest.mark.skipif(not shutil.which("patch"), reason="needs patch")
def test_patch_accepts_the_diffs_of_random_edits(project):
    rng, file = random.Random(1), project.root / "a"
    for step in range(25):
        lines = [f"{rng.randrange(300)}\n" for _ in range(rng.choice([1, 20, 1500]))]
        file.write_text(old := "".join(lines))
        project.checkpoints.before("ada", step, step)
        for _ in range(rng.randint(1, 5)):
            at = rng.randint(0, len(lines))
            lines[at : at + rng.choice([0, 1, 600])] = [f"new {n}\n" for n in range(rng.choice([1, 3, 600]))]
        file.write_text(new := "".join(lines))
        project.checkpoints.after("ada", step)
        [diff] = project.checkpoints.diff("ada", step)
        file.write_text(old)
        subprocess.run(["patch", "-s", "-F0", "a"], input=diff.text, text=True, cwd=project.root, check=True)
        assert file.read_text() == new
