"""Follows inline Python far enough to see which files, commands and servers it touches."""

import ast
import os
import re
import warnings

from me.boundary.judge.call import Call
from me.boundary.judge.languages import python_calls, scripts
from me.boundary.judge.languages.python_calls import Invocation, Value, text_of
from me.boundary.judge.text import DOWNLOADED, SOME_NAME, UNKNOWN, from_base64, unmarked

_SAME_PATH = {"str", "resolve", "absolute", "abspath", "realpath", "normpath", "fspath", "as_posix", "strip"}
_SAME_VALUE = {"sorted", "list", "tuple", "set", "read", "decode", "encode", "compile", "Request"}


def parse(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, MemoryError):
        return None


def judge(call: Call, code: str) -> None:
    # IPython and pdb take shell commands after a !.
    for line in re.findall(r"^[ \t]*!(.+)", code, re.M) if (tree := parse(code)) is None else ():
        call.run(line)
    if tree is None:  # It may be newer syntax than this Python knows.
        scripts.judge(call, code)
    else:
        _Walk(call, code).module(tree)


class _Walk:
    def __init__(self, call: Call, code: str) -> None:
        self.call = call
        self.code = code
        self.names: dict[str, Value] = {}
        self.imports: dict[str, str] = {}
        self.functions: dict[str, ast.FunctionDef] = {}
        self.called: set[str] = set()

    def module(self, tree: ast.Module) -> None:
        self.value(tree)
        for name in self.functions.keys() - self.called:
            self._enter(name, [SOME_NAME] * 9, {})

    def value(self, node: ast.AST) -> Value:
        """Judge a node, and say what it evaluates to."""
        match node:
            case ast.Constant(bytes() as data):
                return unmarked(data.decode(errors="replace"))
            case ast.Constant(constant):
                return constant if isinstance(constant, str) else SOME_NAME
            case ast.Name(name):
                return self.names.get(name, UNKNOWN)
            case ast.JoinedStr(parts):
                return self._bounded("".join(text_of(self.value(part)) for part in parts))
            case ast.FormattedValue(inner) | ast.Await(inner) | ast.Starred(inner):
                return self.value(inner)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return [self.value(item) for item in items]
            case ast.Dict(keys, values):
                return [
                    [self.value(key) if key else UNKNOWN, self.value(item)]
                    for key, item in zip(keys, values, strict=True)
                ]
            case ast.BinOp(left, ast.Add() | ast.Div() as operator, right):
                first, second = self.value(left), self.value(right)
                if isinstance(first, list):
                    return (first + (second if isinstance(second, list) else [second]))[:1000]
                is_join = isinstance(operator, ast.Div)
                return self._bounded(os.path.join(first, text_of(second)) if is_join else first + text_of(second))
            case ast.Subscript(owner, index) if self._dotted(owner).endswith("environ"):
                return self.call.shell.variable(text_of(self.value(index))) or UNKNOWN
            case ast.Attribute(owner, attribute):
                inner_text = text_of(self.value(owner))
                if attribute == "parent" and UNKNOWN not in inner_text:
                    return os.path.dirname(inner_text) or "."
                if attribute in ("stem", "suffix"):
                    return SOME_NAME
                if attribute == "name":
                    return os.path.basename(inner_text).replace(UNKNOWN, SOME_NAME)
                return inner_text if attribute in ("text", "content") else UNKNOWN
            case ast.Call():
                return self._call(node)
            case _:
                self._statement(node)
                return UNKNOWN

    def _bounded(self, text: str) -> str:
        self.call.shell.report.spend(len(text) // 1000)
        return text

    def _statement(self, node: ast.AST) -> None:
        match node:
            case ast.Import(aliases):
                self.imports |= {alias.asname: alias.name for alias in aliases if alias.asname}
            case ast.ImportFrom(module, aliases):
                self.imports |= {alias.asname or alias.name: f"{module}.{alias.name}" for alias in aliases}
            case ast.Assign(targets, source):
                value = self.value(source)
                for target in targets:
                    self._bind(target, value)
                    if isinstance(target, ast.Name) and isinstance(source, ast.Attribute):
                        self.imports[target.id] = self._dotted(source)
            case ast.AugAssign(target, _, source):
                self.value(source)
                self._bind(target, UNKNOWN)
            case ast.withitem(source, ast.expr() as target) | ast.NamedExpr(target, source):
                self._bind(target, self.value(source))
            case ast.AnnAssign(target, _, ast.expr() as source):
                self._bind(target, self.value(source))
            case ast.For(target, source, body, otherwise):
                self._loop(target, source, [*body, *otherwise])
            case ast.ListComp(item, [loop]) | ast.GeneratorExp(item, [loop]) | ast.SetComp(item, [loop]):
                self._loop(loop.target, loop.iter, [*loop.ifs, item])
            case ast.If(test, body, otherwise):
                self.value(test)
                for branch in (body, otherwise):
                    before = dict(self.names)
                    for child_node in branch:
                        self.value(child_node)
                    self.names |= {name: UNKNOWN for name, old in before.items() if self.names[name] != old}
            case ast.FunctionDef(name) if name not in self.functions:
                self.functions[name] = node
            case _:
                for child in ast.iter_child_nodes(node):
                    self.value(child)

    def _loop(self, target: ast.expr, source: ast.expr, body: list[ast.AST]) -> None:
        items = self.value(source)
        for item in list(items) if isinstance(items, list) and items else [text_of(items) or UNKNOWN]:
            self.call.shell.report.spend(len(body))
            self._bind(target, item)
            for node in body:
                self.value(node)

    def _bind(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            fits = isinstance(value, list) and len(value) == len(target.elts)
            for index, inner in enumerate(target.elts):
                self._bind(inner, value[index] if fits else UNKNOWN)

    def _dotted(self, node: ast.AST) -> str:
        match node:
            case ast.Name(name):
                return self.imports.get(name, name)
            case ast.Attribute(owner, attribute):
                return f"{self._dotted(owner)}.{attribute}"
            case ast.Call(ast.Name("__import__") | ast.Attribute(_, "import_module"), [ast.Constant(str() as name)]):
                return name
            case ast.Call(ast.Name("getattr"), [owner, attribute]):
                return f"{self._dotted(owner)}.{text_of(self.value(attribute))}"
            case ast.Call(function):
                return f"{self._dotted(function)}()"
        return ""

    def _enter(self, name: str, arguments: list[Value], keywords: dict[str, Value]) -> None:
        function, outer = self.functions.pop(name), self.names
        self.called.add(name)
        self.call.shell.report.spend(len(function.body))
        parameters = [parameter.arg for parameter in function.args.args]
        self.names = (
            outer | dict.fromkeys(parameters, UNKNOWN) | dict(zip(parameters, arguments, strict=False)) | keywords
        )
        for node in function.body:
            self.value(node)
        self.names, self.functions[name] = outer, function

    def _call(self, node: ast.Call) -> Value:
        dotted = self._dotted(node.func)
        owner = self.value(node.func.value if isinstance(node.func, ast.Attribute) else node.func)
        arguments = [self.value(argument) for argument in node.args]
        keywords = {keyword.arg or "": self.value(keyword.value) for keyword in node.keywords}
        if dotted in self.functions:
            self._enter(dotted, arguments, keywords)
            return UNKNOWN
        if isinstance(owner, list) and dotted.endswith((".append", ".extend", ".insert", ".add")):
            owner.append(text_of(arguments[-1]) if arguments else UNKNOWN)
        invocation = Invocation(dotted, text_of(owner), arguments, keywords)
        if invocation.name in ("exec", "eval") and dotted in (invocation.name, f"builtins.{invocation.name}"):
            if not self.call.shell.report.hidden_code(invocation.first):
                with self.call.shell.deeper():
                    judge(self.call, invocation.first)
        elif python_calls.judge(self.call, invocation, self.code):
            return DOWNLOADED
        result = owner if invocation.name == "items" else self._result(invocation)
        return self._bounded(result) if isinstance(result, str) else result

    def _result(self, invocation: Invocation) -> Value:
        name, owner, shell = invocation.name, invocation.owner, self.call.shell
        texts = [text_of(argument) for argument in invocation.arguments]
        subject = texts[0] if texts else owner
        if name in ("Path", "PurePath") or invocation.dotted.endswith("path.join"):
            return os.path.join(*texts) if texts else "."
        if name in _SAME_PATH or name in _SAME_VALUE:
            return invocation.arguments[0] if texts and name not in ("decode", "encode", "read", "strip") else owner
        if name in ("glob", "iglob", "rglob", "iterdir", "listdir", "joinpath", "with_name", "with_suffix"):
            base = "" if invocation.dotted.startswith(("glob.", "os.")) else owner
            tail = ["*"] if name in ("iterdir", "listdir") else texts
            return base + subject if name == "with_suffix" else os.path.join(base, *["**"] * (name == "rglob"), *tail)
        if name == "b64decode":
            return from_base64(subject)
        if name in ("open", "read_text"):
            return shell.content(subject if name == "open" else owner) if "exec(" in self.code else UNKNOWN
        if name == "split" and not invocation.dotted.startswith(("os.", "re.")):
            return list[Value]((subject if invocation.dotted == "shlex.split" else owner).split())
        if name == "getenv" or invocation.dotted.endswith("environ.get"):
            return shell.variable(subject) or UNKNOWN
        temp = os.path.join(shell.variable("TMPDIR") or "/tmp", SOME_NAME)
        return {
            "expanduser": shell.disk.with_home(subject),
            "home": shell.disk.home,
            **dict.fromkeys(("cwd", "getcwd"), shell.cwd),
            **dict.fromkeys(("mkdtemp", "TemporaryDirectory", "NamedTemporaryFile"), temp),
            **dict.fromkeys(("range", "strftime", "len", "int"), SOME_NAME),
        }.get(name, UNKNOWN)
