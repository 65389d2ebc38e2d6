"""What a path is, going by its name: a credential, build output, or part of git's own state."""

import re
from fnmatch import fnmatchcase

_GENERATED_FOLDERS = re.compile(
    r"__pycache__|node_modules|.*\.egg-info|\.(eggs|tox|nox|venv|cache|hypothesis|ipynb_checkpoints|gradle|next|nuxt"
    r"|turbo|vite|svelte-kit|parcel-cache|angular|astro|docusaurus|nyc_output|dart_tool|sass-cache|benchmarks"
    r"|(pytest|mypy|ruff|import_linter)_cache)|htmlcov|CMakeFiles|cmake-build-.*|bower_components|DerivedData"
)
# These are also names of source packages, so they only count outside the folders that hold source.
_OUTPUT_FOLDERS = re.compile(
    r"_?build|build[-_](debug|release)|dist|out|target|obj|coverage|_?site|venv|tmp|temp|\.(tmp|build|output)"
    r"|storybook-static|test-results|playwright-report|\.?zig-(out|cache)|dist-newstyle"
)
_SOURCE_FOLDERS = frozenset(("src", "lib", "app", "pkg", "internal", "cmd", "tests", "test", "scripts", "tools"))
_GENERATED_FILES = re.compile(
    r".*\.(py[co]|o|class|gc(da|no|ov)|tsbuildinfo|log|tmp|sw[op]|prof|pid|aux|orig|rej)|.*~|\.coverage([.*].*)?"
    r"|(coverage|junit)\.(xml|out|json)|lcov\.info|\.DS_Store|\.eslintcache|nohup\.out|a\.out|CMakeCache\.txt"
    r"|.*\.(cpython-[^.]*|abi3)\.so"
)
_CACHE_FOLDER = re.compile(r"/(tmp|temp|\.?cache|Caches|\.npm|var/folders)/")

_HOME_SECRETS = {
    ".ssh": "ssh",
    ".aws": "aws",
    ".azure": "azure",
    ".kube": "kube",
    ".config/gcloud": "gcloud",
    ".config/gh": "gh",
    ".config/git/credentials": "git",
    ".git-credentials": "git",
    ".docker/config.json": "docker",
    ".npmrc": "npm",
    ".pypirc": "pypi",
    ".cargo/credentials": "cargo",
    ".cargo/credentials.toml": "cargo",
    **dict.fromkeys((".gnupg", ".netrc", ".pgpass", ".my.cnf", ".vault-token", ".password-store", ".s3cfg"), ""),
    **dict.fromkeys((".gem/credentials", ".terraform.d/credentials.tfrc.json", ".terraformrc", ".m2/settings.xml"), ""),
    **dict.fromkeys((".config/op", ".config/rclone", ".config/sops", ".config/doctl", ".config/hub", ".oci"), ""),
    **dict.fromkeys((".local/share/keyrings", "Library/Keychains", ".mozilla", ".config/google-chrome"), ""),
    **dict.fromkeys((".config/chromium", ".bash_history", ".zsh_history", ".gradle/gradle.properties"), ""),
    **dict.fromkeys((".cache/huggingface/token", ".claude/.credentials.json", ".codex/auth.json", ".boto"), ""),
}
_ANY_HOME = re.compile(r"/root(?=/|$)|/(home|Users)/[^/]+")
_PUBLIC = re.compile(r".*\.pub|.*/\.ssh/(known_hosts|config|authorized_keys)")
_SYSTEM_SECRETS = re.compile(
    r"(/private)?/etc/(g?shadow-?|sudoers.*|ssh/ssh_host_.*key|ssl/private.*|letsencrypt/(live|archive)/.*key.*"
    r"|kubernetes/(admin\.conf|pki.*)|wireguard.*)|/proc/[^/]+/environ|(/var)?/run/secrets.*"
    r"|.*/id_(rsa|dsa|ecdsa|ed25519|\*)(_sk|\*)?"
)
_KEY_FILES = re.compile(
    r"(?!/etc/ssl/certs|/usr/).*(\.(key|p12|pfx|jks)|/(?![^/]*(cert|chain|ca|CA|bundle|pub))[^/]*\.pem|/(credentials|service-account[^/]*)\.json)"
)
_DOTENV = re.compile(r"\.env(\*|\.(?!(.*\.)?(example|sample|template|dist|defaults|schema|test|tpl)$).*)?")
_GIT_STATE = re.compile(r"(^|/)\.git(/(?!info/exclude$|[^/]*\.lock$|COMMIT_EDITMSG$)|$)", re.I)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_generated(relative: str) -> bool:
    """Whether a path inside the workspace is build output, a cache or a temp file."""
    names = relative.split("/")
    in_source = False
    for name in names:
        if _GENERATED_FOLDERS.fullmatch(name) or (not in_source and _OUTPUT_FOLDERS.fullmatch(name)):
            return True
        in_source |= name in _SOURCE_FOLDERS
    return bool(_GENERATED_FILES.fullmatch(names[-1]))


def is_cache(folder: str) -> bool:
    return bool(_CACHE_FOLDER.search(folder + "/"))


def is_git_state(relative: str) -> bool:
    return bool(_GIT_STATE.search(relative))


def secret_kind(path: str, home: str, in_workspace: bool) -> str | None:
    """The grant that a credential belongs to, "" if it has none, or None if the path is no credential."""
    if _PUBLIC.fullmatch(path):
        return None
    if _DOTENV.fullmatch(path.rpartition("/")[2]) or _SYSTEM_SECRETS.fullmatch(path):
        return "ssh" if "/.ssh/" in path else ""
    if not is_within(path, home):
        other = None if in_workspace else _ANY_HOME.match(path)
        home = other[0] if other else ""
    if home:
        names = path[len(home.rstrip("/")) :].split("/")[1:]
        for secret, kind in _HOME_SECRETS.items():
            # A folder above a credential counts too, since it can be read as a whole.
            if (names or not in_workspace) and all(map(_may_name, names, secret.split("/"))):
                return kind if names else ""
    return "" if not in_workspace and _KEY_FILES.fullmatch(path) and not is_cache(path) else None


def _may_name(glob: str, name: str) -> bool:
    if glob == "**" or glob.startswith(".") != name.startswith("."):
        return False
    return glob == name or (any(sign in glob for sign in "*?[") and fnmatchcase(name, glob))
