"""The few things that are read out of prose."""

import re

# These can mean nothing else, so they switch the kind on.
_TRANSPORT = (
    *("nxdomain", "getaddrinfo", "enotfound", "econnrefused", "etimedout", "connection refused"),
    *("name or service not known", "could not resolve host", "name resolution", "socket timeout"),
    *("bad gateway", "gateway timeout", "internal server error", "5xx", "http 50"),
    *("dns lookup", "dns look-up"),
)
# These only suggest it: "a 500 euro refund", "the DNS settings page".
_MAYBE_TRANSPORT = r"\bdns\b|\b50[0234]s?\b|refus.*connect|connect.*(refus|time)|health.?check"
_DEAD_TARGET = r"never (start|came up)|crash|exit(s|ed)\b|not running|is down|fail\w* to start"
CONSENT = "yes, skip the model"


def speaks_of_transport(symptom: str) -> bool:
    return any(term in symptom.lower() for term in _TRANSPORT)


def hints_at_transport(symptom: str) -> bool:
    return re.search(_MAYBE_TRANSPORT, symptom.lower()) is not None


def speaks_of_a_dead_target(chain: str) -> bool:
    return re.search(_DEAD_TARGET, chain.lower()) is not None


def agrees_to_skip(reply: str, *, loosely: bool = False) -> bool:
    """Only the reply that was asked for, or a plain yes. Asking again costs one line.

    Editions before 3 took free words, so their acceptances stand unless the reply opens with a no.
    """
    if loosely and re.search(r"(?i)skip|without|model", reply):
        return not re.match(r"(?i)\W*(no\W*[,.!]|never|do ?n.?t|why)", reply)
    words = re.findall(r"[^\s.,!\"'`]+", reply.lower())
    return words in (["yes"], CONSENT.replace(",", "").split())
