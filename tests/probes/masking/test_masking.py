import json
import sys
import time
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleout.errors import BadInput
from ruleout.masking import Masker

mask = Masker().mask
# Put together here, so that secret scanners leave this file alone.
RANDOM = "q7Zr2LmX9vB4nT6yK1pW8sD3fG5hJ0cA" + "e2Ui"
KEY_LINES = "\n".join([RANDOM + RANDOM[:28]] * 3)
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
TOKENS = [
    prefix + RANDOM
    for prefix in (
        *("ghp_", "github_pat_", "glpat-", "xoxb-", "sk-", "sk-ant-api03-", "sk_live_", "whsec_"),
        *("AIza", "ya29.", "npm_", "hf_", "pypi-AgE", "hvs.", "eyJhbGciOiJI.eyJzdWIi."),
    )
] + ["AKIA" + RANDOM[:16].upper()]
PLACES = [
    "password=@",
    "DB_PASSWORD=@ ./run.sh",
    "export PGPASSWORD='@'",
    "db_pass: @",
    "password = @",
    '{"password": "@", "user": "ann"}',
    '{"body": "{\\"client_secret\\": \\"@\\"}"}',
    "{'apiKey': '@'}",
    "  api_key: @  # rotated",
    "password: |\n  @\nuser: ann",
    "password: correct @ staple",
    "- name: DB_PASSWORD\n  value: @",
    'config["secret"] = "@"',
    'password = """\n@\n"""',
    "aws_secret_access_key = @",
    "Server=db;Pwd=@;User=ann",
    "GET /hook?access_token=@&page=2",
    "login --password @ --verbose",
    '["login", "--token", "@"]',
    "mysql -u root -p@ shop",
    "curl -s -u ann:@ localhost",
    "redis-cli -h cache -a @ ping",
    "postgresql://ann:@@db:5432/shop",
    "redis://:a/b+@@cache",
    "Authorization: Basic @",
    "curl -H 'authorization: bearer @' localhost",
    '{"Authorization": ["Bearer @"]}',
    "X-Api-Key: @",
    "Cookie: theme=dark; sid=@",
    "Set-Cookie: sid=@; Path=/; HttpOnly",
    "ALTER ROLE ann WITH PASSWORD '@';",
    "<password>@</password>",
]
INNOCENT = [
    "tokens=42 password_resets: 3 max_tokens: 100000 token_count=123456789012 pass=3 fail=0",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 id=550e8400-e29b-41d4-a716-446655440000",
    "sha256=" + "ab12" * 16 + " idempotency_key=4f9a81c2d7 cache_key: user:1234",
    'curl -H "Authorization: Bearer $TOKEN" -u "ann:${PASS}" postgres://ann:$PGPASS@db/x',
    'PASSWORD=$(cat secret.txt) token="${TOKEN:-}" --password "$PW" --token-file a1b2c3d4',
    "password = request.form['password']\ntoken = get_token()\nself.password = password",
    "def login(user: str, password: str, token: Optional[str] = None):",
    "connect(password=password, token=self.token, secret=settings.SECRET)",
    'def read(name, pwd=None):\n  token: AccessToken\n  form = {"client_secret": client_secret}',
    "user, password = pair\ntoken = b64encode(login).decode()\nAuthorization: Bearer TOKEN",
    "if password == other: password = new_password",
    "grep 'password=' app.log | grep -c 'x'",
    "error: bad password: user not known; token expired; authorization: denied",
    "PWD=/home/ann http://localhost:8080/users/@ann ssh://git@example.com/x.git",
    "task-runner-configuration-2024-settings disk-usage-by-partition-0001",
    "--- PASS: TestLogin (0.01s) password: null secret: true token: expired",
    "mysql -p shop; mkdir -p build; docker run -p 80:80; /etc/passwd:root",
    'predicts = { token = "stale_after_refresh", password = "wrong" }',
]


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("place", ["@", "saw @ here", '"line\\n@"', "A=1\\x00@"])
def test_provider_tokens_are_masked_anywhere(token, place):
    masked = mask(place.replace("@", token))
    before, _, after = place.partition("@")
    assert masked.startswith(before + "[masked:") and masked.endswith("]" + after)
    assert token[-12:] not in masked


@pytest.mark.parametrize("place", PLACES)
def test_a_secret_is_masked_by_its_place(place):
    masked = mask(place.replace("@", "hunter2Zx9", 1))
    assert "hunter" not in masked and "Zx9" not in masked and "[masked:" in masked
    assert mask(masked) == masked


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("password=swordfish user=ann", "password=[masked:password] user=ann"),
        ("password=aB(x9k next", "password=[masked:password] next"),
        ("password=p@ss,w0rd!&x=1", "password=[masked:password]&x=1"),
        ('password="two words" next', 'password="[masked:password]" next'),
        ("amqp://ann:p@ss@mq/x", "amqp://ann:[masked:password]@mq/x"),
        ("token=" + "a1" * 500 + " end", "token=[masked:token] end"),
        (f"a\n{BEGIN}\n{KEY_LINES}\n{END}\nb", "a\n[masked:private-key]\nb"),
        (f"{BEGIN}\n{KEY_LINES}\nnext line", "[masked:private-key]\nnext line"),
        (f"a b\n{KEY_LINES}\n{END}\n", "a b\n[masked:private-key]\n"),
        (json.dumps([f"{BEGIN}\n{KEY_LINES}\n{END}"]), '["[masked:private-key]"]'),
        ('{"password": 123456, "n": 1}', '{"password": "[masked:password]", "n": 1}'),
    ],
)
def test_the_whole_secret_goes_and_nothing_else(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize("text", INNOCENT)
def test_counts_hashes_references_and_code_are_left_alone(text):
    assert mask(text) == text


def shape(value):
    return {key: shape(inner) for key, inner in value.items()} if isinstance(value, dict) else None


@pytest.mark.parametrize("style", [json.dumps, "'''{}'''".format])
def test_masked_toml_is_valid_and_keeps_its_keys(style):
    lines = ["password = 12345678", 'x = { secret = 99999, match = "password=", token = "a1b2c3" }']
    for number, place in enumerate(PLACES + INNOCENT):
        value = style(place.replace("@", "hunter2Zx9", 1) + " ")
        lines += [f"k{number} = {value}", f"t{number} = {{ run = {value}, cost = 1 }}"]
    text = "\n".join(lines)
    assert shape(tomllib.loads(mask(text))) == shape(tomllib.loads(text))


@given(st.lists(st.sampled_from([*PLACES, *TOKENS[:3], *" \n\"'=:\\", "hunter2Zx9"]), max_size=6))
def test_masking_twice_changes_nothing(pieces):
    once = mask("".join(pieces))
    assert mask(once) == once


@pytest.mark.parametrize(
    "unit",
    [
        "token=",
        "password: ",
        'password="',
        "://a:",
        "eyJ",
        "sk-",
        "curl ",
        "cookie:a=",
        BEGIN,
        "a",
        "key",
        "key ",
        "a_Q7",
        "SK",
        "API-a1Bq7Zr2LmX9vB4nT.",
        "a:@tcp(",
        "echo a --password-stdin ",
        "$6$",
        "password: a ",
        "login aB3cD4eF ",
        "arn:key:",
    ],
)
def test_repetitive_text_does_not_take_quadratic_time(unit):
    started = time.process_time()
    mask(unit * (200_000 // len(unit)))
    assert time.process_time() - started < 10  # a quadratic pattern takes minutes here


def test_values_of_secret_looking_variables_are_masked(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "plain-looking-value")
    monkeypatch.setenv("DATABASE_URL", "postgres://ann:tr0ub4dor@db/shop")
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    monkeypatch.setenv("TOKEN_FILE", "tokens.txt")
    masked = Masker.for_project(".").mask("plain-looking-value tr0ub4dor postgres tokens.txt")
    assert masked == "[masked:environment] [masked:environment] postgres tokens.txt"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_projects_own_patterns(encoding):
    Path("investigations").mkdir()
    patterns = "CUST-\\d+\r\n# a comment\r\n\r\ncard=(?P<secret>\\d+)\r\ncustom\r\n"
    Path("investigations/mask-patterns.txt").write_bytes(patterns.encode(encoding))
    masked = Masker.for_project(".").mask("CUST-42 card=4111")
    assert masked == "[masked:custom] card=[masked:custom]"


def test_a_broken_pattern_names_its_line():
    Path("investigations").mkdir()
    Path("investigations/mask-patterns.txt").write_text("fine\n(broken\n")
    with pytest.raises(BadInput, match=r"mask-patterns.txt, line 2"):
        Masker.for_project(".")


def own(*patterns):
    Path("investigations").mkdir(exist_ok=True)
    Path("investigations/mask-patterns.txt").write_text("\n".join(patterns), encoding="utf-8")
    return Masker.for_project(".").mask


def test_an_own_pattern_cannot_backtrack_for_ever():
    assert own("(a+)+b")("a" * 5000 + " ab") == "a" * 5000 + " [masked:custom]"


def test_own_patterns_find_their_place_in_any_script():
    masked = own(r"Zoë-\d+", r"id:(?P<secret>\d+)?", "x*")("日本 Zoë-1 \udcff 😀 id:22 id: é Zoë-3")
    assert masked == "日本 [masked:custom] \udcff 😀 id:[masked:custom] id: é [masked:custom]"


def test_an_own_pattern_leaves_the_quotes_around_a_value():
    mask = own(r"\S+@\S+", r"user=(?P<secret>\S+)")
    text = r"""
        a = "ann@example.com"
        b = { how = ['ann@example.com'], run = "grep \"user=ann\""}
    """
    assert tomllib.loads(mask(text)) == {
        "a": "[masked:custom]",
        "b": {"how": ["[masked:custom]"], "run": 'grep "user=[masked:custom]"'},
    }
    assert mask(mask(text)) == mask(text)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("timeout = 4242\noutcomes = ['a']", "Masking changed this line"),
        ("outcomes = { hit = { match = 'id 4242' }, miss = {} }", "match: holds a secret"),
    ],
)
def test_a_model_that_masking_would_change_in_meaning_is_refused(story, line, fault):
    own(r"\d{4}")
    Path("m.toml").write_text(f"[checks.c]\n{line}\n")
    message = story.opened().refused("model m.toml", 2)["message"]
    assert fault in message
    assert "4242" not in message


def test_without_re2_a_pattern_that_python_would_misread_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "ruleout.regex", None)
    assert own(r"CUST-\d+")("CUST-1") == "[masked:custom]"
    with pytest.raises(BadInput, match="install google-re2"):
        own("[[:digit:]]+")


@pytest.mark.parametrize(
    "command",
    [
        "docker run --name mongo -p 27017:27017 mongo:7",
        'docker run --name mongo -u 999 -p "$PORT:27017" mongo:7',
        "docker run --name mysql -p127.0.0.1:3306:3306/tcp mysql",
        "docker exec mongo mkdir -p /data/db",
        "pytest tests/mongo -p no:cacheprovider",
    ],
)
def test_what_else_follows_dash_p_stays(command):
    assert mask(command) == command
