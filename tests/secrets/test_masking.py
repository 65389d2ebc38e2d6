import json
import os
import random
import string
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from me.boundary.secrets import Masker, is_secret_name


def noise(length, seed=0, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def knowing(**variables):
    masker = Masker()
    masker.learn(variables)
    return masker


def test_secret_names():
    secret = """ANTHROPIC_API_KEY GH_TOKEN PGPASSWORD MYSQL_PWD AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID DB_PASS
        SECRET_KEY_BASE npm_config__authToken OPENAI_KEY SSHPASS BW_SESSION GITHUB_PAT apiKey"""
    plain = """SSH_AUTH_SOCK KEYTIMEOUT TOKENIZERS_PARALLELISM PWD OLDPWD PATH GIT_AUTHOR_NAME XAUTHORITY SSH_ASKPASS
        MAX_TOKENS PASSWORD_STORE_DIR GNOME_KEYRING_CONTROL AWS_SHARED_CREDENTIALS_FILE GIT_CONFIG_KEY_0 GPG_KEY"""
    assert [name for name in secret.split() if not is_secret_name(name)] == []
    assert [name for name in plain.split() if is_secret_name(name)] == []


def test_the_value_settles_doubt():
    assert is_secret_name("DATABASE_URL", "postgres://app:" + "s3cr3t@db/app")
    assert is_secret_name("WHATEVER", "ghp" + "_" + noise(36))
    assert not is_secret_name("DATABASE_URL", "postgres://db:5432/app")
    assert not is_secret_name("GOOGLE_APPLICATION_CREDENTIALS", "/home/a/key.json")
    assert not is_secret_name("USE_AUTH", "true")


def test_a_known_value_is_masked_wherever_a_terminal_wraps_it():
    for seed in range(200):
        chance = random.Random(seed)
        value = noise(chance.randint(8, 120), seed)
        line, width = "é" * chance.randint(0, 50) + f"<{value}>", chance.randint(3, 80)
        ending = chance.choice(["\n", "\r\n", "  \n  "])
        wrapped = ending.join(line[start : start + width] for start in range(0, len(line), width))
        assert "".join(knowing(MY_KEY=value).mask(wrapped).split()) == line.replace(value, "[secret:MY_KEY]")


def test_other_forms_of_a_known_value():
    masker = knowing(DB_PASSWORD='two "odd" words', URL="redis://:" + "p%40ss-w0rd@cache")
    assert masker.mask(json.dumps('two "odd" words')) == '"[secret:DB_PASSWORD]"'
    assert masker.mask('two "odd"\nwords and p@ss-w0rd') == "[secret:DB_PASSWORD] and [secret:URL]"


def test_overlapping_secrets_leave_nothing():
    assert knowing(A_KEY="abcdef123", B_KEY="123uvwxyz").mask("(abcdef123uvwxyz)") == "([secret:A_KEY])"


@pytest.mark.parametrize(
    ("token", "label"),
    [
        ("sk-" + "ant-api03-" + noise(80), "anthropic-key"),
        ("sk-" + "proj-" + noise(60), "api-key"),
        ("gh" + "p_" + noise(36), "github-token"),
        ("AK" + "IA" + noise(16).upper(), "aws-key"),
        ("xo" + "xb-1234-" + noise(24), "slack-token"),
        ("sk_" + "live_" + noise(24), "stripe-key"),
        (".".join(["ey" + "J" + noise(20), "ey" + "J" + noise(30), noise(43)]), "jwt"),
    ],
    ids=lambda value: value[:4],
)
def test_token_shapes(token, label):
    for context in ("key = '{}'", "{}", "\x1b[32m{}\x1b[0m", '"a\\n{}"'):
        assert Masker().mask(context.format(token)) == context.format(f"[secret:{label}]")


def test_url_passwords():
    assert Masker().mask("https://bob:" + "h@nter2@host/a@b") == "https://bob:[secret:url-password]@host/a@b"


def test_private_keys_whole_cut_numbered_and_escaped():
    body = textwrap.wrap(noise(600), 64)
    lines = ["-----BEGIN RSA " + "PRIVATE KEY-----", *body, "-----END RSA " + "PRIVATE KEY-----"]
    numbered = [f"{number:6}\t{line}" for number, line in enumerate(lines)]
    for key in ("\n".join(lines), "\n".join(lines[:4]), "\n".join(lines[4:]), "\\n".join(lines), "\n".join(numbered)):
        assert Masker().mask(f"before\n{key}\nafter").replace("     0\t", "") == "before\n[secret:private-key]\nafter"


def test_ordinary_text_is_left_alone():
    text = f"""commit {noise(40, alphabet="0123456789abcdef")}
        "integrity": "sha512-{noise(86)}==", task-runner-with-a-very-long-name-indeed, .sk-fading-circle-item-wrapper
        url = f"postgres://{{user}}:{{password}}@host" or "https://user:password@host" or "amqp://a:${{PW}}@b"
        http://localhost:8000/@scope/pkg ssh://git@host:22/x Authorization: Bearer $TOKEN
        if line == "-----BEGIN {"PRIVATE"} KEY-----": token = get_token(password)"""
    assert Masker().mask(text) == text


@pytest.mark.parametrize(
    "unit", ["sk-", "eyJ", "://a:", "://", " ", "\n", "ghp_", "a", "-----BEGIN PRIVATE KEY", "1meyJ"]
)
def test_repetitive_text_does_not_hang(unit):
    text = unit * 200_000
    assert knowing(A_KEY="aaaaaaaab1").mask(text) == text


def test_env_files_mask_secrets_and_not_settings(tmp_path):
    settings = (
        "DEBUG=true\r\nPORT=8000\r\nNODE_ENV=development\r\nMODEL=claude-sonnet-4-5-20250929\r\nDB_USER=shopdb\r\n"
    )
    secrets = f"OTHER={noise(32)}\r\n# OLD_KEY=retired-1\r\nDB_PASS=shopdb\r\nPG_PASSWORD=postgres\r\n"
    (tmp_path / ".env").write_bytes(f"\ufeffexport PASSWORD='swordfish' # note\r\n{settings}{secrets}".encode())
    (tmp_path / ".env.example").write_text("API_KEY=put-key-here\nSECRET=changeme\n")
    (tmp_path / "apps/web").mkdir(parents=True)
    (tmp_path / "apps/web/prod.env").write_text(f"HOOK=https://host/in/{noise(30, 1)}\n")
    masker = Masker()
    masker.learn_env_files(tmp_path)
    harmless = f"{settings} put-key-here changeme postgres https://host/in/"
    assert masker.mask(harmless) == harmless
    assert masker.mask(f"swordfish {noise(30, 1)}") == "[secret:PASSWORD] [secret:HOOK]"
    assert masker.mask(secrets).count("[secret:") == 4


def test_changed_files_are_read_again_and_old_values_stay_masked(tmp_path):
    masker = Masker()
    for value in ("first-value", "the-second-value"):
        masker.learn_env_files(tmp_path)
        (tmp_path / ".env.local").write_text(f"TOKEN={value}")
    masker.learn_env_files(tmp_path)
    assert masker.mask("first-value the-second-value") == "[secret:TOKEN] [secret:TOKEN]"


def test_odd_files_neither_raise_nor_hang(tmp_path):
    os.mkfifo(tmp_path / ".env")
    (tmp_path / ".env.d").mkdir()
    (tmp_path / "loop.env").symlink_to("loop.env")
    (tmp_path / "zero.env").symlink_to("/dev/zero")
    (tmp_path / "binary.env").write_bytes(random.Random(1).randbytes(20_000))
    (tmp_path / ".envrc").write_text('use flake\nif [ "$x ]; then\nexport TOKEN=still-found\n')
    masker = Masker()
    masker.learn_env_files(tmp_path)
    masker.learn_env_files(tmp_path / "missing")
    assert masker.mask("still-found") == "[secret:TOKEN]"


def test_a_mask_may_not_replace_a_real_value():
    masker = knowing(MY_KEY="real-value-1")
    assert masker.masks_in("A=[secret:MY_KEY]", original="A=real-value-1") == ["[secret:MY_KEY]"]
    assert masker.masks_in("a copy: [secret:MY_KEY]") == ["[secret:MY_KEY]"]
    assert masker.masks_in("[secret:MY_KEY] [secret:MY_KEY]", original="[secret:MY_KEY] real-value-1")
    assert masker.masks_in("[secret:MY_KEY] [secret:MY_KEY]", original="[secret:MY_KEY]") == []
    assert masker.masks_in("masks look like [secret:NAME]") == []
    assert Masker().masks_in("[secret:github-token]", original="gh" + "p_" + noise(36)) == ["[secret:github-token]"]


def test_threads_learn_and_mask_at_once():
    masker = Masker()

    def learn_and_mask(number):
        masker.learn({f"KEY_{number}": noise(20, number)})
        return masker.mask(noise(20, number))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(learn_and_mask, range(200))) == [f"[secret:KEY_{number}]" for number in range(200)]
