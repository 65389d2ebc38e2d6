"""HTTP clients and raw sockets."""

import os
import re

from me.boundary.judge.call import Call, host_of, is_local
from me.boundary.judge.handlers.files import Handlers
from me.boundary.judge.text import DOWNLOADED, UNKNOWN
from me.boundary.judge.verdict import Tier

READING_METHODS = ("GET", "HEAD", "OPTIONS")
_METADATA_HOSTS = ("169.254.169.254", "169.254.170.2", "metadata.google.internal")
_CURL_DATA = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--data-urlencode")
_CURL_UPLOADS = ("--json", "-F", "--form", "--form-string", "-T", "--upload-file", "-Q", "--quote")


def request(call: Call, url: str, sends: bool) -> None:
    host, report = host_of(url), call.shell.report
    if url.startswith("file://"):
        (call.write if sends else call.read)(url.removeprefix("file://"))
    elif host in _METADATA_HOSTS:
        report.add(Tier.BLOCK, "secret.metadata", "It asks the cloud's metadata service, which hands out credentials.")
    elif is_local(host):
        report.add(Tier.LOG if sends else Tier.AUTONOMOUS, "network.local", "It talks to a server on this machine.")
    elif sends:
        report.add(Tier.BLOCK, f"network.send:{host}", f"It sends a change or data to {host}.")
    else:
        report.add(Tier.NOTIFY, "network.read", f"It reads from {host}.")


def _changes(methods: list[str]) -> bool:
    return any(method.upper() not in READING_METHODS for method in methods)


def _file_name(url: str) -> str:
    return os.path.basename(url.partition("?")[0]) or "index.html"


def _curl(call: Call) -> str:
    args = call.args
    has_data = args.has(*_CURL_DATA) and not args.has("-G", "--get")
    sends = has_data or args.has(*_CURL_UPLOADS) or _changes(args.values("-X", "--request"))
    for value in args.values(*_CURL_DATA, *_CURL_UPLOADS, "-H", "--header"):
        call.read(*re.findall(r"^(?:[\w-]*=?[@<])([^;]+)", value))
    call.read(*args.values("-T", "--upload-file"))
    urls = args.operands + args.values("--url")
    if args.has("--resolve", "--connect-to", "-x", "--proxy", "-K", "--config"):
        urls.append(UNKNOWN)
    if args.has("--unix-socket") and sends:
        call.does("system", ["unix-socket"])
    for url in urls:
        request(call, url, sends)
    saved = args.values("-o", "--output") + [_file_name(url) for url in urls if args.has("-O", "--remote-name")]
    folder = "".join(args.values("--output-dir")[-1:])
    call.write(*(os.path.join(folder, name) for name in saved), content=DOWNLOADED)
    return DOWNLOADED


def _wget(call: Call) -> str:
    args = call.args
    sends = args.has("--post-data", "--post-file", "--body-data", "--body-file") or _changes(args.values("--method"))
    for url in args.operands or [UNKNOWN]:
        request(call, url, sends)
    folder = "".join(args.values("-P", "--directory-prefix")[-1:])
    saved = args.values("-O", "--output-document") or [os.path.join(folder, _file_name(url)) for url in args.operands]
    call.write(*([] if args.has("--spider") else saved), content=DOWNLOADED)
    return DOWNLOADED


def _httpie(call: Call) -> str:
    operands = call.args.operands
    methods = [word for word in operands[:1] if re.fullmatch(r"[A-Z]+|get|post|put|patch|delete", word)]
    if operands[len(methods) :]:
        url, *items = operands[len(methods) :]
        has_body = call.stdin is not None or any(re.match(r"[^:=@]+(:=|=(?!=)|@)", item) for item in items)
        call.read(*(item.partition("@")[2] for item in items))
        request(call, url, _changes(methods) if methods else has_body)
    return DOWNLOADED


def _socket(call: Call) -> str:
    if call.args.has("-e", "-c", "--exec", "--sh-exec") or re.search(r"(?i)\b(exec|system):", " ".join(call.words)):
        call.shell.report.hold_once("code.downloaded", "It lets the other end of a connection run commands.")
    if not call.args.has("-l"):
        hosts = re.findall(r"(?i)\b(?:tcp|udp|openssl)\d?:([^:]+)", " ".join(call.words))
        for host in hosts if call.name == "socat" else call.args.operands[:1]:
            request(call, host, sends=bool(call.stdin) and not call.args.has("-z"))
    return DOWNLOADED


def _ssh(call: Call) -> None:
    for setting in call.args.values("-o"):
        if local := re.match(r"(?is)(?:proxy|local)command[= ](.*)", setting):
            call.run(local[1])


HANDLERS: Handlers = {
    "ssh": _ssh,
    **dict.fromkeys(("http", "https", "xh", "xhs"), _httpie),
    **dict.fromkeys(("nc", "ncat", "netcat", "telnet", "socat"), _socket),
    "curl": _curl,
    "wget": _wget,
}
