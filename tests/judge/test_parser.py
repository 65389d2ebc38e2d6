import dataclasses
import json
import random
import shutil
import subprocess

import pytest

from me.boundary.shell import syntax
from me.boundary.shell.parser import parse
from tests.judge.labelled import FOLDER, labelled
from tests.judge.scripts import mutated, random_script

needs_shfmt = pytest.mark.skipif(not shutil.which("shfmt"), reason="needs shfmt")


def our_commands(node):
    """Each simple command as (its first word if that is plain, its number of words), and each redirection."""
    if isinstance(node, list | tuple):
        for item in node:
            yield from our_commands(item)
    elif dataclasses.is_dataclass(node):
        if isinstance(node, syntax.Redirect):
            yield "redirect", 0
        if isinstance(node, syntax.Simple) and node.words:
            first = node.words[0]
            name = (
                first[0].text
                if len(first) == 1 and isinstance(first[0], syntax.Literal) and not first[0].quoted
                else ""
            )
            if name not in ("export", "local", "declare", "readonly", "let"):
                yield name if name.isalnum() else "", len(node.words)
        for field in dataclasses.fields(node):
            yield from our_commands(getattr(node, field.name))


def their_commands(node):
    if isinstance(node, list):
        for item in node:
            yield from their_commands(item)
    elif isinstance(node, dict):
        yield from [("redirect", 0)] * len(node.get("Redirs", ()))
        if node.get("Type") == "CallExpr" and node.get("Args"):
            first = node["Args"][0]["Parts"]
            name = first[0]["Value"] if len(first) == 1 and first[0]["Type"] == "Lit" else ""
            yield name if name.isalnum() else "", len(node["Args"])
        yield from their_commands(list(node.values()))


def shfmt(text):
    done = subprocess.run(["shfmt", "-ln", "bash", "--to-json"], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def assert_agrees(texts):
    """One shfmt process reads them all, each wrapped as one statement."""
    statements = shfmt("".join(f"(\n{text}\n)\n" for text in texts))["Stmts"]
    for text, statement in zip(texts, statements, strict=True):
        assert sorted(our_commands(parse(text))) == sorted(their_commands(statement)), text


@needs_shfmt
def test_agrees_with_shfmt_on_the_labelled_commands():
    texts = [command for path in FOLDER.glob("*.txt") for command, _, _ in labelled(path)]
    assert_agrees([text for text in texts if text not in ("echo 'unclosed", "if true; then")])


@needs_shfmt
def test_agrees_with_shfmt_on_random_scripts():
    generator = random.Random(1)
    assert_agrees([random_script(generator) for _ in range(300)])


def test_mangled_text_parses_or_is_refused():
    generator = random.Random(2)
    outcomes = set()
    for _ in range(2000):
        try:
            outcomes.add(type(parse(mutated(generator, random_script(generator)))))
        except syntax.Invalid as error:
            outcomes.add(type(error))
    assert outcomes == {syntax.Sequence, syntax.Invalid, syntax.Incomplete}


@pytest.mark.parametrize(
    "text",
    [
        *("echo 'a", 'echo "a', "echo `a", "echo $(a", "echo ${a", "echo $'a", "echo $((1 +", "a \\", "a \\\n"),
        *("cat <<EOF", "cat <<EOF\nbody\n", "a |", "a &&\n", "if a; then b", "for x in a", "while a; do", "{ a"),
        *("(a", "case x in", "case x in a) b;;", "f()", "[[ a", "x=(a"),
    ],
)
def test_incomplete(text):
    with pytest.raises(syntax.Incomplete):
        parse(text)


@pytest.mark.parametrize(
    "text", ["a )", "fi", "a ;; b", "| a", "a && && b", "a >", "a > ;", "{ }", "`'`", "a\0", "a (b)"]
)
def test_invalid(text):
    with pytest.raises(syntax.Invalid) as caught:
        parse(text)
    assert not isinstance(caught.value, syntax.Incomplete)


def test_lines_before_an_incomplete_one_are_reported():
    with pytest.raises(syntax.Incomplete) as caught:
        parse("first\nsecond; echo 'open")
    assert [command.text for command in caught.value.finished.commands] == ["first"]


@pytest.mark.parametrize("text", ["ls *(.)", "diff =(a) =(b)", "echo ${(f)x}", "a &|", "a &!", "for x (a b) echo $x"])
def test_common_zsh(text):
    assert len(parse(text).commands) == 1


@pytest.mark.parametrize("opener", ["$(", "( ", "{ ", "${a:-", '"$(', "$((", "if ", "f() ", "coproc "])
def test_nesting_is_limited(opener):
    with pytest.raises(syntax.Invalid, match="nested more than"):
        parse(opener * 5000)


def test_size_is_limited():
    with pytest.raises(syntax.Invalid, match="longer than"):
        parse("a" * (syntax.MAX_CHARACTERS + 1))
