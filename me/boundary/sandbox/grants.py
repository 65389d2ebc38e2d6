"""The ways in which the operator can widen a sandbox. A grant is a plain string."""

import os
import re
from dataclasses import dataclass

from me.errors import Problem

Grant = str


@dataclass(frozen=True)
class Service:
    """What a named grant opens; without the grant, all of it is hidden. See places.expand for how places are spelt."""

    phrase: str
    credentials: tuple[str, ...] = ()
    # Parts of the credentials that the tool must write to work at all.
    state: tuple[str, ...] = ()
    sockets: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()


SERVICES = {
    "ssh": Service(
        "use your ssh keys and ssh-agent",
        credentials=("~/.ssh",),
        state=("~/.ssh/known_hosts",),
        sockets=("$SSH_AUTH_SOCK", "$TEMP/ssh-??????*", "~/.1password"),
        variables=("SSHPASS",),
    ),
    "git": Service(
        "use your git logins, ssh keys and ssh-agent",
        credentials=("~/.git-credentials", "$XDG_CONFIG_HOME/git/credentials", "~/.netrc", "$XDG_CONFIG_HOME/glab-cli"),
        sockets=("~/.git-credential-cache", "$XDG_CACHE_HOME/git/credential"),
        variables=("GITLAB_TOKEN", "GIT_*"),
        includes=("ssh", "gh"),
    ),
    "gh": Service(
        "use your GitHub login",
        credentials=("$XDG_CONFIG_HOME/gh", "$GH_CONFIG_DIR", "$XDG_CONFIG_HOME/hub"),
        variables=("GH_*", "GITHUB_*"),
    ),
    "gpg": Service(
        "sign and decrypt with your GnuPG keys",
        credentials=("~/.gnupg", "$GNUPGHOME"),
        state=("~/.gnupg", "$GNUPGHOME"),
        sockets=("$XDG_RUNTIME_DIR/gnupg",),
    ),
    "docker": Service(
        "use docker or podman, which can reach the whole machine (unconfined)",
        credentials=("~/.docker", "$DOCKER_CONFIG", "$XDG_CONFIG_HOME/containers/auth.json"),
        state=("~/.docker/buildx",),
        sockets=(
            *("/run/docker.sock", "/run/podman", "/run/containerd", "$DOCKER_HOST", "$CONTAINER_HOST"),
            *("$XDG_RUNTIME_DIR/docker.sock", "$XDG_RUNTIME_DIR/podman", "~/.colima", "~/.lima", "~/.rd/docker.sock"),
        ),
        variables=("DOCKER_*",),
    ),
    "aws": Service(
        "use your AWS credentials",
        credentials=("~/.aws", "$AWS_SHARED_CREDENTIALS_FILE", "$AWS_WEB_IDENTITY_TOKEN_FILE", "~/.s3cfg"),
        state=("~/.aws/sso/cache", "~/.aws/cli/cache"),
        variables=("AWS_*",),
    ),
    "gcloud": Service(
        "use your Google Cloud credentials",
        credentials=("~/.config/gcloud", "$CLOUDSDK_CONFIG", "$GOOGLE_APPLICATION_CREDENTIALS", "~/.boto"),
        state=("~/.config/gcloud", "$CLOUDSDK_CONFIG"),
        variables=("GOOGLE_*", "CLOUDSDK_*"),
    ),
    "azure": Service(
        "use your Azure credentials",
        credentials=("~/.azure", "$AZURE_CONFIG_DIR"),
        state=("~/.azure", "$AZURE_CONFIG_DIR"),
        variables=("AZURE_*", "ARM_*"),
    ),
    "kube": Service(
        "use your Kubernetes credentials",
        credentials=("~/.kube", "$KUBECONFIG", "~/.minikube/profiles"),
        state=("~/.kube/cache",),
        variables=("KUBE*", "HELM_*"),
    ),
    "npm": Service(
        "use your npm registry logins",
        credentials=("~/.npmrc", "$NPM_CONFIG_USERCONFIG", "~/.yarnrc.yml"),
        variables=("NPM_*", "npm_config_*", "NODE_AUTH_TOKEN", "YARN_*"),
    ),
    "pypi": Service(
        "use your Python package index logins",
        credentials=("~/.pypirc", "~/.netrc", "$XDG_CONFIG_HOME/pypoetry/auth.toml", "$XDG_DATA_HOME/uv/credentials"),
        variables=("TWINE_*", "PYPI_*", "PIP_*", "UV_*", "POETRY_*", "HATCH_*", "FLIT_*"),
    ),
    "cargo": Service(
        "use your cargo registry logins",
        credentials=("$CARGO_HOME/credentials", "$CARGO_HOME/credentials.toml"),
        variables=("CARGO_*",),
    ),
    "database": Service(
        "use your database passwords and local database sockets",
        credentials=("~/.pgpass", "$PGPASSFILE", "~/.pg_service.conf", "~/.my.cnf", "~/.mylogin.cnf"),
        sockets=(
            *("/run/postgresql", "/run/mysqld", "/run/redis", "/var/lib/mysql/mysql.sock"),
            *("$TEMP/.s.PGSQL.*[0-9]", "$TEMP/mysql*.sock", "$TEMP/mongodb-*.sock", "$TEMP/redis*.sock"),
        ),
        variables=("PG*", "POSTGRES*", "MYSQL_*", "MARIADB_*", "MONGO*", "REDIS*", "DATABASE_*", "DB_*"),
    ),
}

PATH_KINDS = ("write", "remove", "read")


def parse(grant: Grant) -> tuple[str, str]:
    """The kind and its subject, such as ("write", "/srv") or ("service", "ssh")."""
    if grant in SERVICES:
        return "service", grant
    kind, _, subject = grant.partition(":")
    if kind in PATH_KINDS and subject.startswith(("/", "~/")) and "\0" not in subject:
        return kind, subject
    if kind == "env" and re.fullmatch(r"[A-Za-z_]\w*", subject):
        return kind, subject
    raise Problem(
        f"{grant!r} is not a grant. Use write:/path, remove:/path or read:/path with a full path, env:NAME, "
        f"or one of {', '.join(SERVICES)}."
    )


def describe(grant: Grant) -> str:
    """A phrase that completes "Let the agent …"."""
    kind, subject = parse(grant)
    if kind == "service":
        return SERVICES[subject].phrase
    if kind == "env":
        return f"use the secret variable {subject}"
    if kind == "read":
        return f"read {subject}"
    if kind == "remove":
        return f"delete or rename {subject}"
    if os.path.islink(subject):
        return f"replace or delete the link {subject}"
    return f"change anything in {subject}" if os.path.isdir(subject) else f"create, change or delete {subject}"
