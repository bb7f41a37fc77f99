"""The few things that are read out of prose."""

import re

_TRANSPORT = (
    r"\bdns\b|nxdomain|name (or service not known|resolution)|getaddrinfo|enotfound"
    r"|(fails?|failed|unable|could ?n[o']t|cannot) (to )?resolve (the )?(host|name)"
    r"|connections? (\w+ ){0,2}refused|refus\w+ (\w+ ){0,2}connections?|econnrefused"
    r"|(socket|connect(ion)?s?) ?(\w+ )?time[sd]?[ -]?outs?|etimedout"
    r"|\b5xx|\b50[234]s?\b(?! ?(ms|rows|users|items|records|[kmg]b)\b)|\b500s\b"
    r"|\b(http|status|code|error|returns?|returned|answers?|with|an?) 5[0-9][0-9]\b"
    r"(?![.,][0-9]| ?(%|(ms|rows|users|items|records|[kmg]b)\b))"
    r"|\b5[0-9][0-9] (errors?|responses?|status|internal)"
    r"|health[ -]?checks? (\w+ ){0,2}fail|fail\w* (\w+ ){0,2}health[ -]?checks?"
)
_DEAD_TARGET = r"never (start|came up)|crash|exit(s|ed)\b|not running|is down|fail\w* to start"
_SKIPPING = (
    r"\bskip(ping)?\b|\bwithout (\w+ ){0,2}model|\bno (formal )?model\b"
    r"|\bno need for (\w+ ){0,2}model"
)
_DOUBT = (
    r"\?|n['\u2019]t\b|\b(not|dont|never|cannot|nope|maybe|perhaps|unsure|unless|if|but|wait)\b"
    r"|\bno\b(?! (formal )?model| need| problem)|\b(bad|against|rather|instead|refuse)\b"
    r"|\b(build|make|write|keep|need|want) (the|a) (formal )?model"
    r"|\bskip(ping)? (the |a |this |that )?(?!(the|a|this|that|it|formal|model\w*|for|and|is"
    r"|please|step|then|now|approved|ok)\b)[a-z]"
)


def speaks_of_transport(symptom: str) -> bool:
    return re.search(_TRANSPORT, symptom.lower()) is not None


def speaks_of_a_dead_target(chain: str) -> bool:
    return re.search(_DEAD_TARGET, chain.lower()) is not None


def agrees_to_skip(reply: str) -> bool:
    """Whether a reply plainly agrees. In doubt it does not: asking again costs one line."""
    words = reply.lower()
    return re.search(_SKIPPING, words) is not None and re.search(_DOUBT, words) is None
