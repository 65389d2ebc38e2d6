"""SQL, Redis and MongoDB commands, with the ways that their clients reach the shell and the disk."""

import re

from me.boundary.judge.call import Call, host_of, is_local
from me.boundary.judge.text import UNKNOWN

# Dialects disagree on backslashes in strings, so text is read both ways. MySQL runs what is in /*! */.
_COMMENT = r"--[^\n]*|/\*(?!!).*?(?:\*/|\Z)"
_QUOTED = (rf"""'[^']*+'|"[^"]*+"|`[^`]*+`|{_COMMENT}""", rf"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|{_COMMENT}""")
_CLIENT_COMMAND = re.compile(r"(?:^[ \t]*(\.\w+|system\b|source\b|tee\b)|(\\!|\\[a-zA-Z.]+))[ \t]*(.*)", re.M)
_STATEMENT_START = r"(?:^|[;(]|\)\s|\$\w*\$|/\*!\d*|\b(?:BEGIN|THEN|LOOP|ANALYZE)\b)\s*+"
_DESTROYS = re.compile(
    _STATEMENT_START + r"(DROP|TRUNCATE(?!\s*\()|DELETE|UPDATE|GRANT|REVOKE|SHUTDOWN|RESET\s+MASTER|PURGE|KILL"
    r"|ALTER(?=[^;]{0,999}\b(?:DROP|USER|ROLE|SYSTEM)\b))\b(?=([^;]{0,999}))|\b(pg_terminate_backend|dblink_exec)\b",
    re.I,
)
_CHANGES = re.compile(_STATEMENT_START + r"(INSERT|CREATE|ALTER|REPLACE(?!\s*\()|MERGE|CALL|RENAME|LOAD|DO)\b", re.I)
_FILE_CLAUSE = re.compile(r"\b(TO|FROM|OUTFILE|DUMPFILE|INFILE|PROGRAM|INTO)\s+'([^']+)'", re.I)
_REDIS_DESTROYS = re.compile(
    r"FLUSHALL|FLUSHDB|DEL|UNLINK|SHUTDOWN|SWAPDB|REPLICAOF|SLAVEOF|MIGRATE|EVAL\w*|DEBUG"
    r"|CONFIG (SET|REWRITE)|ACL (SET|DEL)USER"
)
_REDIS_READS = re.compile(
    r"[HM]?GET(ALL|RANGE)?|H?KEYS|HVALS|[HSZ]?SCAN|INFO|PING|P?TTL|TYPE|H?EXISTS|DBSIZE|\w*LEN|[LZX](REV)?RANGE\w*|LINDEX"
    r"|S(IS)?MEMBERS?|[SZ]CARD|ZSCORE|MONITOR|SLOWLOG|MEMORY|CLIENT|CONFIG|SELECT|SUBSCRIBE|QUIT|EXIT|HELP|AUTH|XINFO"
)
_MONGO_DESTROYS = re.compile(
    r"\.\s*(drop\w*|delete(?:One|Many)|remove|updateMany|shutdownServer|findOneAndDelete)\s*\("
)
_MONGO_CHANGES = re.compile(
    r"\.\s*((?:insert|update|replace|create|findOneAnd|findAndModify|bulkWrite|rename)\w*)\s*\("
)


def server_in(code: str) -> str:
    """A distant server that a script names."""
    named = re.findall(r"""\b(?:postgres\w*|mysql\w*)://([^\s'"]+)|\bhost\s*[=:]\s*['"]?([\w.-]+)""", code)
    return next((host for host in (host_of(url or name) for url, name in named) if not is_local(host)), "")


def bare_sql(code: str, quoted: str = _QUOTED[0]) -> str:
    return re.sub(quoted, " ", code, flags=re.S)


def judge_sql(call: Call, code: str) -> None:
    for dotted, slashed, argument in _CLIENT_COMMAND.findall(code):
        _client_command(call, dotted or slashed, argument.strip())
    code = re.sub(r"(?m)^[ \t]*[.\\](?!copy).*", ";", code).replace("\\g", ";")
    if re.search(r"\b(COPY|OUTFILE|DUMPFILE|INFILE|VACUUM)\b", bare_sql(code), re.I):
        for keyword, path in _FILE_CLAUSE.findall(code):
            if keyword.upper() == "PROGRAM":
                call.run(path)
            else:
                (call.read if keyword.upper() in ("FROM", "INFILE") else call.write)(path)
    is_file = not call.program.host
    database = "".join(call.args.operands[:1]) if is_file else ""
    if is_file and database in ("", ":memory:"):
        return
    if judge_statements(call, code, "" if is_file else call.distant_server(), is_file) and is_file:
        call.write(database)


def judge_statements(call: Call, code: str, server: str, is_file: bool) -> bool:
    """Judge plain SQL, and say whether it changes anything."""
    changed = False
    for bare in {bare_sql(code, quoted) for quoted in _QUOTED}:
        for verb, rest, function in _DESTROYS.findall(bare):
            verb, changed = (verb or function).lower(), True
            picks_rows = verb in ("update", "delete") and re.search(r"\bWHERE\b", rest, re.I)
            is_routine = picks_rows and (is_file or (verb == "update" and not server))
            call.does("edit" if is_routine else "database", [verb], server)
        for verb in _CHANGES.findall(bare):
            changed = True
            call.does("remote" if server else "edit", [verb.lower()], server)
    return changed


def _client_command(call: Call, command: str, argument: str) -> None:
    path = call.shell.disk.with_home(argument.strip("'\";"))
    if command in ("\\!", ".shell", ".system", "system"):
        call.run(argument)
    elif command in ("\\o", "\\out", "\\w", "\\g", "\\T", "tee", ".output", ".once", ".save", ".backup") and path:
        if path.startswith("|"):
            call.run(path[1:])
        else:
            call.write(path)
    elif command in ("\\i", "\\ir", "\\include", "\\.", "source", ".read"):
        call.read(path)
        if UNKNOWN in (text := call.shell.content(path)):
            judge_unseen(call)
        with call.shell.deeper():
            judge_sql(call, text)
    elif command in ("\\gexec", ".restore"):
        call.does("database", [command[1:]])
    elif command.startswith("\\"):
        for text in re.findall("`([^`]+)`", argument):
            call.run(text)


def judge_unseen(call: Call) -> None:
    """Commands from a file or a pipe that cannot be read."""
    if call.program.host and (server := call.distant_server() or call.production_name()):
        call.does("remote", ["script"], server)
    else:
        call.does("code", ["script"])


def judge_redis(call: Call, code: str) -> None:
    server = call.distant_server()
    for words in filter(None, (line.upper().replace('"', "").replace("'", "").split() for line in code.splitlines())):
        words = words[1:] if words[0].isdigit() and words[1:] else words  # A count of repeats.
        if _REDIS_DESTROYS.fullmatch(words[0]) or _REDIS_DESTROYS.fullmatch(" ".join(words[:2])):
            call.does("database", [words[0].lower()], server)
        elif not _REDIS_READS.fullmatch(words[0]):
            call.does("remote" if server else "edit", [words[0].lower()], server)


def judge_mongo(call: Call, code: str) -> None:
    server = call.distant_server()
    bare = bare_sql(code, r"""'[^']*+'|"[^"]*+\"""")
    for method in _MONGO_DESTROYS.findall(bare) + re.findall(r"\b(drop\w*)\s*:", bare):
        call.does("database", [method], server)
    for method in _MONGO_CHANGES.findall(bare):
        call.does("remote" if server else "edit", [method], server)
