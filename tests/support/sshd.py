"""An sshd on loopback with throwaway keys, whose logins get a throwaway home."""

import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

SSHD = "/usr/sbin/sshd"
SSH = "ssh -F ~/.ssh/config box"
"""ssh looks for its files in the home that the password database names, and not in $HOME."""


@contextmanager
def serving_ssh(home, tmp_path):
    keys, remote_home = home / ".ssh", tmp_path / "remote"
    keys.mkdir(mode=0o700)
    remote_home.mkdir()
    for key in (keys / "id_ed25519", tmp_path / "host_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (keys / "config").write_text(
        f"Host box\nHostName 127.0.0.1\nPort {port}\nIdentityFile {keys}/id_ed25519\nIdentitiesOnly yes\n"
        "UserKnownHostsFile /dev/null\nStrictHostKeyChecking no\nLogLevel ERROR\n"
    )
    settings = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": tmp_path / "host_key",
        "AuthorizedKeysFile": keys / "id_ed25519.pub",
        "StrictModes": "no",
        "PidFile": "none",
        "PrintMotd": "no",
        "PrintLastLog": "no",
        "SetEnv": f"HOME={remote_home}",
        "ForceCommand": 'cd; PS1="box$ " exec bash --norc ${SSH_ORIGINAL_COMMAND:+-c "$SSH_ORIGINAL_COMMAND"}',
    }
    (tmp_path / "sshd_config").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
    with subprocess.Popen([SSHD, "-D", "-e", "-f", tmp_path / "sshd_config"], stderr=subprocess.PIPE) as server:
        try:
            assert b"listening" in server.stderr.readline()
            yield remote_home
        finally:
            server.terminate()
