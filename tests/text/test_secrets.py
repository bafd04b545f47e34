"""Every secret here is filler around a marker, and is put together only when the tests run."""

import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillward.text.secrets import find_secrets, redact


def filler(length, seed=0, alphabet=string.ascii_letters + string.digits, marker="N0tR3a1"):
    noise = "".join(random.Random(seed).choices(alphabet, k=length - len(marker)))
    return noise[:4] + marker + noise[4:]


def found(text):
    return [(kind, text[start:end]) for kind, start, end in find_secrets(text)]


TOKENS = [
    ("GitHub token", "gh" + "p_" + filler(36)),
    ("GitHub token", "github" + "_pat_" + filler(22) + "_" + filler(59, 1)),
    ("GitLab token", "gl" + "pat-" + filler(20)),
    ("Anthropic API key", "sk" + "-ant-api03-" + filler(93)),
    ("API key", "sk" + "-or-v1-" + filler(64, alphabet="0123456789abcdef")),
    ("Stripe key", "sk" + "_live_" + filler(24)),
    ("Slack token", "xo" + "xb-0000000000-0000000000-" + filler(24)),
    ("Slack webhook", "hooks.sl" + "ack.com/services/T01AB/B02CD/" + filler(24)),
    ("webhook URL", "hooks.example.com/in/" + filler(24)),
    ("Telegram bot token", "7301958264" + ":AA" + filler(33)),
    ("AWS access key", "AK" + "IA" + filler(16, alphabet="BCDFGHJK", marker="NOTREAL")),
    ("Google API key", "AI" + "za" + filler(35)),
    ("Hugging Face token", "h" + "f_" + filler(34)),
    ("SendGrid key", "S" + "G." + filler(22) + "." + filler(43, 1)),
    ("JSON Web Token", ".".join(["ey" + "J" + filler(30), "ey" + "J" + filler(90), filler(43)])),
]
KEY, PASSWORD = filler(32), filler(14)
DASHES = "-" * 5
PEM = "\n".join(
    [
        f"{DASHES}BEGIN RSA PRIVATE" + f" KEY{DASHES}",
        *(filler(64, seed) for seed in range(3)),
        "q8Zw==",
        f"{DASHES}END RSA PRIVATE" + f" KEY{DASHES}",
    ]
)


@pytest.mark.parametrize("place", ["§", "Use `§`.", "令牌是§。", '{"log": "a\\n§"}', "?t=§&b=1"])
@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
def test_known_formats(kind, token, place):
    assert found(place.replace("§", token)) == [(kind, token)]


@pytest.mark.parametrize(
    "place",
    [
        "export WEATHER_API_KEY=§",
        "MAPS_KEY = '§'",
        '{"accessToken": "§"}',
        '{\\"client_secret\\": \\"§\\"}',
        "-H 'Authorization: Bearer §'",
        "-H 'Authorization: token §'",
        "-H 'X-Api-Key: §'",
        "https://example.com/v1?key=§&q=1",
        "tool --token §",
        "The API key for staging is `§`.",
        "| **API key** | `§` |",
        'os.environ.get("API_KEY", "§")',
        "密钥：§",
    ],
)
def test_labelled_keys(place):
    assert [value for _, value in found(place.replace("§", KEY))] == [KEY]


@pytest.mark.parametrize("password", [PASSWORD, "!x4K" + "NOTREAL" + "q#2w"])
@pytest.mark.parametrize(
    "place",
    [
        "password: §",
        "PGPASSWORD='§' psql",
        "DB_PASS=§",
        "Server=db;Pwd=§;Uid=app",
        "**Password:** §",
        "| Password | § |",
        "The password for the router is §.",
        "Sign in with password `§`.",
        "login --password §",
        "redis://:§@cache:6379",
        "curl -u me:§ https://example.com",
        "mysql -u app -p§ orders",
        "sshpass -p '§' ssh box",
        "密码是§，请勿外传",
    ],
)
def test_passwords(place, password):
    assert found(place.replace("§", password)) == [("password", password)]


def test_base64_keys_are_found_whole():
    for key in (f"{filler(12)}/{filler(14, 1)}+{filler(12, 2)}", f"a8/{filler(30)}/Zq=="):
        assert found(f"aws_secret_access_key = {key}") == [("API key", key)]


@pytest.mark.parametrize("marker", ["N0tR3a1", "NOTREAL"])
def test_nearly_every_generated_value_is_recognised(marker):
    for label, length in [("api_key: ", 32), ("password: ", 16), ("gh" + "p_", 36)]:
        missed = [s for s in range(300) if not found(label + filler(length, s, marker=marker))]
        assert len(missed) <= 3, label


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\\n", "\n    "])
def test_private_keys(line_break):
    key = PEM.replace("\n", line_break)
    assert found(f'key = "{key}"') == [("private key", key)]


@pytest.mark.parametrize(
    "text",
    [
        "gh" + "p_" + "x" * 36,
        "gh" + "p_" + "abcdefghijklmnopqrstuvwxyz0123456789",
        "gh" + "p_" + "ThisTokenOnlyShowsTheShapeOfOne2024",
        "AK" + "IAIOSFODNN7EXAMPLE",
        "sk-learn-compatible-estimator-v2",
        f"task-{KEY}",
        "api_key: your-api-key-goes-here-1",
        f"api_key: {KEY[:18]}...",
        "token = settings.oauth2AccessTokenV2",
        f"next_page_token: {KEY}",
        f"doc_token: {KEY}",
        f"public_key: {KEY}",
        f"cache key: {KEY}",
        f"commit {filler(40, alphabet='0123456789abcdef', marker='')}",
        "password: ${DB_PASSWORD}",
        "password: {{vault_db2_password}}",
        "password = getpass2(prompt)",
        "password = args.password1",
        "password: <your-password>",
        "password: ********",
        "password: Str0ngP@ssw0rd!",
        "password_hash: $2b$12$" + KEY,
        "passwordSecret: db-credentials-v2",
        "Hash the password with PBKDF2-SHA256.",
        "postgres://postgres:postgres@localhost/app",
        "https://user:$TOKEN@example.com",
        "http://localhost:8080/a@b",
        "7,Password Manager,#1E3A5F,#FFFFFF,#334155,#0F172A,#94A3B8",
        "bandpass=f=1000:width_type=h",
        "docker run -v $(pwd):/Work2Dir9x -u 1000:1000",
        PEM.split("\n")[0] + "\n...\n" + PEM.split("\n")[-1],
    ],
)
def test_look_alikes(text):
    assert found(text) == []


def test_redact_keeps_the_rest_and_its_lines():
    text = f"İ é {TOKENS[0][1]} then\n{PEM}\npassword={PASSWORD} done"
    assert redact(text) == "İ é [REDACTED] then\n[REDACTED]\n\n\n\n\n\npassword=[REDACTED] done"


def test_redact_also_hides_plain_passwords_but_not_prose():
    assert redact("db://app:swordfish@db") == "db://app:[REDACTED]@db"
    assert redact('{"password": "swordfish"}') == '{"password": "[REDACTED]"}'
    assert redact("db,password Xk9qP2zL8mW4v,5432") == "db,password [REDACTED]"
    assert redact("The password is wrong.") == "The password is wrong."


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([KEY, PEM, "password", "token", *"=:'\n @é密", "://"]) | st.text()))
def test_secrets_are_ordered_and_a_token_never_survives(parts):
    token = TOKENS[0][1]
    text = "".join(parts) + " " + token
    edges = [edge for _, start, end in find_secrets(text) for edge in (start, end)]
    assert edges == sorted(edges)
    assert token[-20:] not in redact(text)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("rg '(token|passwd|ab9-[A-Z0-9]{20})'", False),
        ("|user|password|kQ7vx2LmN0t|", True),
        ("Authorization: Basic Ym9iOllPVVJfUEFTU1dPUkQ5", False),
        ("Authorization: Basic Ym9iOmtRN3Z4MkxtTjB0Ujlh", True),
        ("password=4r5t6y7u", False),
        ("password=4r9t6a7u", True),
        ("Log in with password Xk9,qP2,zL8,mW4v", True),
        ("Token=ci@lab!ro=" + "7d2e1f8b-04ce-4f63-b8d9-3a1c5e7f90b2", True),
    ],
)
def test_a_value_is_told_from_its_look_alike(text, found):
    assert bool(find_secrets(text)) == found
