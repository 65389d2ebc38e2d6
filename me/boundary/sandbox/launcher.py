"""Applies Landlock to itself and becomes the confined program. Run by path with `python -I -S`: standard library only.

Usage: launcher.py SETTING... -- PROGRAM ARGUMENT...
A setting is `files`, `offline`, `cwd=PATH`, `env=NAME=VALUE`, or `list`, `read`, `write` or `connect` with `=PATH`.
With no setting, only abstract sockets outside are cut off.
"""

import ctypes
import os
import signal
import stat
import struct
import sys

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_REMOVE, _MAKE_CHAR, _MAKE_BLOCK, _REFER, _TRUNCATE, _RESOLVE_UNIX = 0x30, 1 << 6, 1 << 11, 1 << 13, 1 << 14, 1 << 16
_MAKE = 0x1780  # folders, files, sockets, FIFOs and links
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _RESOLVE_UNIX
_RIGHTS = {
    "list": _READ_DIR,
    "read": _EXECUTE | _READ_FILE,
    "write": _WRITE_FILE | _REMOVE | _MAKE | _REFER | _TRUNCATE,
    "connect": _RESOLVE_UNIX,
}
_TCP, _UDP = 0b11, 0b1100
_ABSTRACT_SOCKETS, _SIGNALS = 1, 2
# The first version of Landlock that can restrict each.
ABI_RENAME, ABI_TRUNCATE, ABI_TCP, ABI_SCOPES, ABI_SOCKETS, ABI_UDP = 2, 3, 4, 6, 9, 10


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _syscall(*arguments: int | bytes | None) -> int:
    widened = (ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    return _checked(ctypes.CDLL(None, use_errno=True).syscall(*widened))


def landlock_abi() -> int:
    """0 where the kernel has no Landlock."""
    try:
        return _syscall(_CREATE_RULESET, None, 0, 1) if sys.platform == "linux" else 0
    except OSError:
        return 0


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        place = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError:
        return  # gone or out of reach, so there is nothing to allow
    mode = os.fstat(place).st_mode
    rights &= ~0 if stat.S_ISDIR(mode) else _FILE_RIGHTS
    if rights and not stat.S_ISLNK(mode):
        _syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, place), 0)
    os.close(place)


def _restrict(settings: list[tuple[str, str]]) -> None:
    abi, flags = landlock_abi(), {name for name, _ in settings}
    files = network = 0
    scopes = _ABSTRACT_SOCKETS
    if "files" in flags:
        files = sum(_RIGHTS.values()) | _MAKE_CHAR | _MAKE_BLOCK
        files &= ~(_TRUNCATE * (abi < ABI_TRUNCATE) | _RESOLVE_UNIX * (abi < ABI_SOCKETS))
        scopes |= _SIGNALS
    if "offline" in flags:
        network = _TCP * (abi >= ABI_TCP) | _UDP * (abi >= ABI_UDP)
    attributes = struct.pack("=QQQ", files, network, scopes * (abi >= ABI_SCOPES))
    ruleset = _syscall(_CREATE_RULESET, attributes, len(attributes), 0)
    for name, path in settings:
        if name in _RIGHTS:
            _allow(ruleset, path, _RIGHTS[name] & files)
    libc = ctypes.CDLL(None, use_errno=True)
    _checked(libc.prctl(38, *map(ctypes.c_ulong, (1, 0, 0, 0))))  # PR_SET_NO_NEW_PRIVS
    _syscall(_RESTRICT_SELF, ruleset, 0)
    if "files" in flags and os.geteuid() == 0:
        # Root keeps CAP_DAC_OVERRIDE alone, for a workspace that belongs to someone else.
        header, held = ctypes.create_string_buffer(struct.pack("=Ii", 0x20080522, 0)), (ctypes.c_uint32 * 6)()
        _checked(libc.capget(header, held))
        _checked(libc.capset(header, struct.pack("=6I", held[0] & 2, held[1] & 2, 0, 0, 0, 0)))


def _launch(arguments: list[str]) -> None:
    split = arguments.index("--")
    settings = [setting.partition("=")[::2] for setting in arguments[:split]]
    program = arguments[split + 1 :]
    # Python changes the locale variables and ignores two signals as it starts. The program must inherit neither.
    with open("/proc/self/environ", "rb") as file:
        variables = os.fsdecode(file.read()).split("\0")
    variables += [value for name, value in settings if name == "env"]
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.chdir(dict(settings).get("cwd", "."))
        _restrict(settings)
        os.execvpe(program[0], program, dict(entry.split("=", 1) for entry in variables if "=" in entry[1:]))
    except OSError as error:
        sys.exit(f"Could not start {program[0]} under Landlock: {error}")


if __name__ == "__main__":
    _launch(sys.argv[1:])
