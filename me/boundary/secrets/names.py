"""Which variables hold secrets."""

import re
from itertools import pairwise

from me.boundary.secrets.shapes import find_shapes

_SECRET_WORD = re.compile(
    r"(?:^|_)(?:[A-Z]*(?:PASSWORD|PASSWD|PASSPHRASE|SECRET|TOKEN|APIKEY|ACCESSKEY|SECRETKEY|PRIVATEKEY)|SSHPASS"
    r"|SECRETS|CREDENTIALS?|CREDS|KEYS?|PASS|PAT|AUTH|JWT|SALT|COOKIE|DSN|MNEMONIC|CONNECTION_STRING)\d*(?:_|$)"
    r"|_PWD?$|^(?:BW|OP)_SESSION"
)
# These say something about a secret, such as where it is kept.
_ABOUT_A_SECRET = re.compile(
    r"_(?:FILE|PATH|DIR|HOME|SOCK|SOCKET|URL|URI|HOST|PORT|DOMAIN|ENDPOINT|NAME|USER|USERNAME|EMAIL|TYPE|MODE|METHOD"
    r"|PROVIDER|BACKEND|HELPER|COMMAND|CMD|HEADER|PREFIX|ALGORITHM|LENGTH|SIZE|LIMIT|COUNT|TTL|TIMEOUT|EXPIRY|EXPIRATION"
    r"|EXPIRES_IN|SECONDS|MINUTES|DAYS|ENABLED|REGION|VERSION|BINDINGS|OPTS|ISSUER|AUDIENCE|(?<!ACCESS_KEY_)ID)$"
    r"|(?:^|_)(?:PUBLIC|PUBLISHABLE|PRIMARY|PARTITION|SORT|CACHE|GPG|SESSION)_KEY$(?<!_SESSION_KEY)"
    r"|^(?:GIT_CONFIG_KEY_\d+|(?:FZF|ZSH|ZVM|POWERLEVEL9K)_\w+)$"
)
_SETTING = re.compile(r"(?i)true|false|yes|no|on|off|none|null|\d{1,3}|(?:~|\.\.?)?(?:/[a-z_.][\w.@-]*)+/?")


def is_secret_name(name: str, value: str | None = None) -> bool:
    """By its name alone, or better with its value: a path or a switch is no secret, a URL with a password is one."""
    if value is not None and any(find_shapes(value)):
        return True
    return names_a_secret(name, value)


def names_a_secret(name: str, value: str | None) -> bool:
    if value is not None and (not value or (_SETTING.fullmatch(value) and not looks_random(value))):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).upper()
    return bool(_SECRET_WORD.search(words)) and not _ABOUT_A_SECRET.search(words)


def looks_random(value: str) -> bool:
    """Made by a generator: long, and changing between digits, small letters and capitals more often than words do."""
    if len(value) < 16 or len(set(value)) < 8 or re.search(r"\s|://|^[~.]*/[a-z]+/", value):
        return False
    if re.fullmatch(r"(?i)[0-9a-f-]{20,}", value):
        return True
    words = re.findall(r"[A-Za-z0-9]+", value)
    changes = sum(_kind(a) != _kind(b) and not (a.isupper() and b.islower()) for w in words for a, b in pairwise(w))
    return changes >= max(4, sum(map(len, words)) / 6) and max(map(len, words)) >= 8


def _kind(character: str) -> tuple[bool, bool]:
    return character.isdigit(), character.isupper()
