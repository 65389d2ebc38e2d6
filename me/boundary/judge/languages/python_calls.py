"""What well-known Python functions do."""

import re
from dataclasses import dataclass

from me.boundary.judge.call import Call
from me.boundary.judge.handlers.network import READING_METHODS, request
from me.boundary.judge.languages import database
from me.boundary.judge.text import UNKNOWN

Value = str | list["Value"]

_RUNS = re.compile(
    r"(os\.)?(system|popen)|os\.(exec|spawn)\w+|(subprocess|pexpect|pty)\.\w+|(.*\.)?(Popen|check_(call|output))"
)
_HTTP_MODULE = re.compile(r"(requests|httpx|aiohttp|urllib3)\b")
_CLOUD_MODULE = re.compile(
    r"\b(import|from) [\w, ]{0,80}\b(boto3|botocore|google\.cloud|azure|kubernetes|stripe|github)\b"
)
_CLOUD_CHANGE = re.compile(
    r"(delete|terminate|put|create|update|upload|stop|remove|modify|patch|reboot|send)_\w+|delete|terminate"
)
_DROPS_DATA = re.compile(r"\.(flushall|flushdb|drop_(all|database|collection|table)|delete_many|objects\..*delete)$")
_READS = re.compile(r"read_\w+|load\w*|dotenv_values|copy\w*|make_archive")


def text_of(value: Value) -> str:
    return value if isinstance(value, str) else UNKNOWN


@dataclass(frozen=True)
class Invocation:
    dotted: str
    owner: str
    """The value whose method it is."""
    arguments: list[Value]
    keywords: dict[str, Value]

    @property
    def name(self) -> str:
        return self.dotted.rpartition(".")[2]

    @property
    def first(self) -> str:
        return self.argument(0, "path", "file", "url", "src")

    def argument(self, index: int, *keywords: str) -> str:
        named = [self.keywords[keyword] for keyword in keywords if keyword in self.keywords]
        return text_of(next(iter(self.arguments[index : index + 1] + named), ""))


def judge(call: Call, invocation: Invocation, code: str) -> bool:
    """Record the effects of one call, and say whether its result comes from the network."""
    name = invocation.name
    if _RUNS.fullmatch(invocation.dotted):
        _run(call, invocation)
    elif name.startswith(("execute", "exec_driver_sql")) or invocation.dotted == "sqlalchemy.text":
        database.judge_statements(call, invocation.first, database.server_in(code), is_file="sqlite3" in code)
    elif _DROPS_DATA.search(invocation.dotted) or (name == "drop" and "pymongo" in code):
        call.does("database", [name])
    elif _CLOUD_CHANGE.fullmatch(name) and not invocation.dotted.startswith("os.") and _CLOUD_MODULE.search(code):
        call.does("cloud", [name])
    elif name in ("sendmail", "send_message", "storbinary", "get_password"):
        call.does("secret" if name == "get_password" else "remote", [name])
    else:
        _touch_files(call, invocation)
        return _use_network(call, invocation)
    return False


def _run(call: Call, invocation: Invocation) -> None:
    values = invocation.arguments or [invocation.keywords.get("args", "")]
    command = next((value for value in values if isinstance(value, list)), values[0])
    shell = call.shell.fork()
    if "cwd" in invocation.keywords:
        shell.cwd = call.resolve(text_of(invocation.keywords["cwd"])) or UNKNOWN
    if invocation.name.startswith("execl"):
        command = values[1:]
    if isinstance(command, str):
        shell.run_text(command)
    else:
        argv = [text_of(word) for word in command]
        shell.call(["python", *argv[1:]] if argv[:2] in ([UNKNOWN, "-m"], [UNKNOWN, "-c"]) else argv)


def _touch_files(call: Call, invocation: Invocation) -> None:
    dotted, name, first = invocation.dotted, invocation.name, invocation.first
    is_function = dotted.startswith(("os.", "shutil.", "io.", "codecs.", "gzip.")) or "." not in dotted
    subject = first if is_function or name == "rmtree" else invocation.owner
    if name in ("rmtree", "unlink", "send2trash", "removedirs") or (name == "remove" and is_function):
        call.delete(subject)
    elif name == "open" and (is_function or UNKNOWN not in subject):
        mode = invocation.argument(int(is_function), "mode")
        (call.write if re.search("[wax+]", mode) else call.read)(subject)
    elif (
        name in ("write_text", "write_bytes", "touch", "mkdir", "makedirs", "chmod", "chown") or dotted == "os.truncate"
    ):
        call.write(subject, content=first if name == "write_text" else None)
    elif dotted in ("os.rename", "os.replace", "shutil.move"):
        call.shell.call(["mv", "--", first, invocation.argument(1, "dst")])
    elif name == "rename" and UNKNOWN not in subject:
        call.shell.call(["mv", "--", subject, first])
    elif name == "chdir":
        call.shell.cwd = call.resolve(first) or UNKNOWN
    elif name in ("to_csv", "to_json", "to_parquet", "savefig", "extractall") and UNKNOWN not in first:
        call.write(first)
    elif _READS.fullmatch(name) and name != "load_dotenv":
        call.read(first, invocation.owner)
        if dotted.startswith("shutil.copy"):
            call.write(invocation.argument(1, "dst"))


def _use_network(call: Call, invocation: Invocation) -> bool:
    name, url = invocation.name, invocation.first
    if name in ("urlopen", "Request", "urlretrieve"):
        has_data = name != "urlretrieve" and invocation.argument(1, "data")
        method = text_of(invocation.keywords.get("method", "POST" if has_data else "GET"))
        call.write(*([invocation.argument(1, "filename")] if name == "urlretrieve" else []))
    elif name == "request" and invocation.arguments[1:]:
        method, url = url, invocation.argument(1)
        url = url if "://" in url else UNKNOWN
    elif name in ("get", "head", "post", "put", "patch", "delete") and (
        "://" in url or _HTTP_MODULE.match(invocation.dotted)
    ):
        method = name
    else:
        return False
    request(call, url, method.upper() not in READING_METHODS)
    return True
