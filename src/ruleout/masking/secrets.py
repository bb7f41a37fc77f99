"""Secrets that show what they are by their shape or their place: tokens, keys, headers, URLs.

Every pattern starts at a literal and never scans a stretch twice, so the time is linear.
"""

import re
from collections.abc import Iterator

from ruleout.quick_typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    quote: str = ""  # put around the mask where it replaces a number in JSON or TOML


class _Shape(NamedTuple):
    kind: str
    hints: str  # lower-case words, one of which must occur before the pattern is compiled
    pattern: str  # the secret is the last group that matched, else the whole match


# The start of a word, also just after an escape that is spelled out: `\n`, `\x00`, `%3D`.
START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=\\x..)|(?<=%[0-9A-F]{2}))"
_QUOTE = r"""\\{0,7}["']"""
_IS = rf"(?:{_QUOTE})?\]?[ \t]{{0,9}}(?:=>|[:=])[ \t]{{0,9}}\[?(?:b?{_QUOTE})?"
_WORD = r"""[^\s"'\\`]"""
_ARGUMENT = rf"""(?:'([^'"\n]+)'|\\?"([^'"\n\\]+)\\?"|({_WORD}+))"""
# What follows a container's -p: `8080:80`, `127.0.0.1:5432:5432/tcp`, `"$PORT:27017"`.
_NO_PORT = (
    r"""(?!["']?(?:[\d.]+:|\[[\da-f:]+\]:)?(?:[\d-]*|\$\{?[\w:-]+\}?)"""
    r""":[\d-]+(?:/(?:tc|ud)p)?["']?(?!\S))"""
)
_LATER = r"\b[^\n|;&]{0,200}?[ \t]"
_SCHEMES = "bearer|basic|token|bot|negotiate|ntlm|apikey|api-key|key|oauth|splunk|ssws"
_PEM = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_PEM_GAP = r"(?:\s|\\{1,4}[nr])*+"

_SHAPES = (
    _Shape("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{20,}"),
    _Shape("github-token", "github_pat_", r"github_pat_\w{22,}"),
    _Shape(
        "gitlab-token", "glpat- glrt- gldt- glptt- glcbt-", r"gl(?:pat|rt|dt|ptt|cbt)-[\w-]{20,}"
    ),
    _Shape("aws-key", "akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _Shape("google-key", "aiza", r"AIza[\w-]{30,}"),
    _Shape("google-token", "ya29. gocspx-", r"(?:ya29\.|GOCSPX-)[\w.-]{20,}"),
    _Shape("slack-token", "xox xapp-", r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{10,}"),
    _Shape("webhook", "hooks.slack.com/", r"hooks\.slack\.com/[a-z]{1,12}/([\w/]{20,})"),
    _Shape("webhook", "/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{20,})"),
    _Shape("stripe-key", "k_live_ k_test_", START + r"[sr]k_(?:live|test)_[A-Za-z0-9]{10,}"),
    _Shape("stripe-key", "whsec_", r"whsec_[A-Za-z0-9+/=]{16,}"),
    _Shape("api-key", "sk-", START + r"sk-(?=[\w-]{0,40}[A-Z0-9])[\w-]{20,}"),
    _Shape("sendgrid-key", "sg.", r"SG\.[\w-]{16,32}\.[\w-]{16,}"),
    _Shape("pypi-token", "pypi-age", r"pypi-AgE[\w-]{20,}"),
    _Shape("vault-token", "hvs. hvb.", r"hv[sb]\.[\w-]{24,}"),
    _Shape("age-key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{20,}"),
    _Shape(
        "token",
        "npm_ hf_ gsk_ xai- shpat_ shpss_ dop_v1_ lin_api_ sbp_ ntn_",
        START + r"(?:npm_|hf_|gsk_|xai-|shp(?:at|ss)_|dop_v1_|lin_api_|sbp_|ntn_)[A-Za-z0-9]{30,}",
    ),
    _Shape(
        "token",
        "glsa_ glc_ sntrys_ sntryu_ dckr_pat_ atatt3 nrak-",
        START + r"(?:glsa_|glc_|sntry[su]_|dckr_pat_|ATATT3|NRAK-)[\w+/=-]{24,}",
    ),
    _Shape("jwt", "eyj", START + r"eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w.-]*"),
    _Shape(
        "private-key",
        "-----begin",
        # Up to the END line. If that was cut off, the lines that look like a key's.
        rf"""-----BEGIN {_PEM}(?:(?:[^-"']|-(?!----))*+-----END {_PEM}"""
        rf"|(?:{_PEM_GAP}(?:[A-Za-z0-9+/=]{{16,}}|(?:Proc-Type|DEK-Info): [\w,-]+))+)",
    ),
    _Shape(
        "authorization",
        "authorization",
        rf"(?i)authorization{_IS}(?:(?:{_SCHEMES}) +([\w.~+/=:|-]{{4,}})"
        r"|((?=[a-z_.-]{0,40}[0-9=])[\w.~+/=:-]{12,}+)(?!\())",
    ),
    _Shape("authorization", "bearer", r"(?i)bearer +((?=[a-z_.-]{0,40}\d)[\w.~+/=-]{12,})"),
    _Shape(
        "authorization",
        "digest signature=",
        r'(?:Digest [^\n]{0,400}?response=\\?"|(?<=[ ,])Signature=)([0-9a-f]{32,})',
    ),
    _Shape("authorization", '"auth"', r'"auth": ?"([A-Za-z0-9+/]{16,}=*)"'),
    _Shape(
        "cookie",
        "cookie",
        rf"(?i)(?:cookie{_IS}|--cookie[ =](?:{_QUOTE})?)"
        r"""([\w.%-]{1,80}=(?:"[\w.%+/=:|-]+"|[^\s"'\\;]+)"""
        r"""(?:; ?[\w.%-]{1,80}(?:=(?:"[\w.%+/=:|-]+"|[^\s"'\\;]*))?)*)""",
    ),
    _Shape(
        "cookie",
        "sessionid= sessid= _session= .sid=",
        r"(?i)(?:sessionid|phpsessid|_session|\.sid)=([\w.%+/=:-]{16,})",
    ),
    _Shape(
        "password",
        "://",
        # `host:8080/path@x` is a port and a path. A password may itself hold `@` or `/`.
        r"""://[^\s:/"'\[]{0,128}+:(?!\d{1,5}[/?,])"""
        r"""([^\s"'\\@]{1,256}+(?:@[^\s"'\\@/?,]{0,64}+(?=@)){0,4})@""",
    ),
    _Shape("token", "://", r"://([A-Za-z0-9_-]{24,256}+):?@"),
    _Shape(
        "signature", "sig= signature=", r"(?i)[?&](?:x-\w{1,8}-)?sig(?:nature)?=([\w%+/=-]{16,})"
    ),
    # OAuth's and CAS's one-time codes, and the keys that some services give a bland name.
    _Shape("token", "code= ticket= appid=", r"[?&](?:code|ticket|appid)=([\w%./~-]{24,})"),
    _Shape("token", 'ykey"', r'(?i)(?:primary|secondary)key": ?"([A-Za-z0-9+/]{40,}=+)"'),  # Azure
    _Shape(
        "password",
        "curl",
        rf"""curl{_LATER}(?:-[a-zA-Z]{{0,5}}u ?|--(?:proxy-)?user[ =])"""
        rf"""(?:'[^\s:'"]{{0,128}}:([^'"\n]+)'|(?:\\?")?[^\s:'"]{{0,128}}:({_WORD}+))""",
    ),
    _Shape("cookie", "curl", rf"""curl{_LATER}-b (?:{_QUOTE})([\w.-]{{1,80}}=[^\n"'\\]+)"""),
    _Shape(
        "password",
        "mysql mariadb",
        # Not the folder /var/lib/mysql, nor find's -print, nor a container's port.
        rf"(?:(?<![/\w])|(?<=bin/)|(?<=\./)|(?<=\\n))(?:mysql|mariadb)[a-z]{{0,8}}{_LATER}"
        rf"-p(?!(?:rint[0f]?|rune|ath|erm)\b){_NO_PORT}{_ARGUMENT}",
    ),
    _Shape("password", "sshpass", rf"sshpass +-p ?{_ARGUMENT}"),
    _Shape("password", "redis-cli", rf"redis-cli{_LATER}(?:-a|--pass) +{_ARGUMENT}"),
    _Shape("password", "login", rf"(?:docker|az) login{_LATER}-p +{_NO_PORT}{_ARGUMENT}"),
    _Shape(
        "password",
        "mongo",
        # A password comes with a user, which `mkdir -p` and `docker run -p` beside it do not.
        rf"mongo(?:sh)?(?={_LATER}(?:-u|--username)\b){_LATER}-p +{_NO_PORT}{_ARGUMENT}",
    ),
    _Shape(
        "password", "machine", rf"machine \S{{1,256}}\s+login \S{{1,256}}\s+password ({_WORD}+)"
    ),
    _Shape("password", "identified", r"""(?i)identified (?:with \w{1,40} )?by '([^'"\n]+)'"""),
    _Shape(
        "password",
        "password",
        r"""(?i)(?:with|encrypted|login|(?:user|role) \w{1,64}) password '([^'"\n]+)'""",
    ),
    _Shape(
        "password",
        "@tcp( @unix(",
        rf"""{START}[\w.-]{{1,64}}+:([^\s"']{{1,128}}?)@(?:tcp|unix)\(""",
    ),
    _Shape(
        "password", "sqlplus :thin:", rf"(?:sqlplus{_LATER}|:thin:)\w{{1,64}}/([^\s@]{{1,128}})@"
    ),
    _Shape(
        "password", ":5432: :*:", rf"(?m)^[\w.*-]++:(?:5432|\*):[\w*-]++:[\w*-]++:({_WORD}+)\r?$"
    ),
    _Shape("password", "auth=( auth(", r"""(?i)auth=?\(["'][^\n"']{0,64}["'], ?["']([^\n"']+)"""),
    _Shape("password", "sqlcmd", rf"sqlcmd{_LATER}-P ?{_ARGUMENT}"),
    _Shape("password", "ldap", rf"ldap[a-z]{{3,6}}{_LATER}-w +{_ARGUMENT}"),
    _Shape("password", "pass:", rf"-pass(?:in|out|word)? pass:({_WORD}+)"),
    _Shape(
        "password",
        "--password-stdin",
        rf"echo (?:-n )?{_ARGUMENT} ?\|[^\n|]{{0,200}}--password-stdin",
    ),
    _Shape(
        "password-hash",
        "$2a$ $2b$ $2y$ $5$ $6$ $y$ $apr1$ $argon2",
        r"\$(?:2[aby]|[56y]|apr1|argon2i?d?)\$[\w$./+=,]{20,}",
    ),
    _Shape("token", ":aa", r"(?<!\d)\d{8,10}:AA[\w-]{30,}"),  # Telegram
    _Shape("token", "q~", r"[\w~.]{3}\dQ~[\w~.-]{31,}"),  # Azure
    _Shape("token", ".atlasv1.", r"\w{14}\.atlasv1\.[\w=-]{40,}"),  # Terraform
    _Shape("token", "-us", rf"{START}[0-9a-f]{{32}}-us\d\d?\b"),  # Mailchimp
    _Shape("webhook", "/webhookb2/", r"office\.com/webhookb2/([\w@/-]{40,})"),
)
# This hint is in many commands and pages, so it needs a second one.
_ALSO = {"://": "@"}
_STAND_INS = ("%s", "%v", "%q", "redacted", "filtered")
_KEY_LINE = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="


def shaped_secrets(text: str, lowered: str) -> Iterator[Span]:
    for kind, hints, pattern in _SHAPES:
        if any(hint in lowered for hint in hints.split()) and _ALSO.get(hints, "") in lowered:
            for found in re.finditer(pattern, text, re.ASCII):
                start, end = found.span(found.lastindex or 0)
                if not is_placeholder(text[start:end]):
                    yield Span(start, end, kind)
    if "PRIVATE KEY" in text:
        yield from _key_tails(text)


def is_placeholder(value: str) -> bool:
    """Whether this stands for a secret without being one: `$TOKEN`, `{token}`, `<key>`, `***`."""
    if value.startswith(("${", "$(", "{{", "#{", "%(", "<%", "[masked:")):
        return True
    if value in ("TOKEN", "PASSWORD", "SECRET"):
        return True
    if value.startswith("$"):
        name = value[1:]
        words = name.isupper() or name.replace("_", "").isalpha()
        return not name or name.isdigit() or (name.isidentifier() and words)
    if value[:1] + value[-1:] in ("{}", "<>", "%%"):
        return all(c.isalpha() or c in " _-.!" for c in value[1:-1])
    return not value.strip("*x.?") or value.strip("[]").lower() in _STAND_INS


def _key_tails(text: str) -> Iterator[Span]:
    """What `tail` leaves of a private key: its last lines, with no BEGIN."""
    floor = 0
    for found in re.finditer(rf"\n-----END {_PEM}", text):
        start = found.start()
        while start > floor:
            above = max(text.rfind("\n", floor, start), floor - 1)
            line = text[above + 1 : start].strip()
            if not line or line.strip(_KEY_LINE) or (len(line) < 40 and start < found.start()):
                break
            start = above
        if start < found.start():
            yield Span(start + 1, found.end(), "private-key")
        floor = found.end()
