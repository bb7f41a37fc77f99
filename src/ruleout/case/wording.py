"""The few things that are read out of prose."""

import re

_TRANSPORT = (
    r"\bdns\b|nxdomain|name (or service not known|resolution)|getaddrinfo|enotfound"
    r"|(fails?|failed|unable|could ?n[o']t|cannot) (to )?resolve (the )?(host|name)"
    r"|connections? (\w+ ){0,2}refused|refus\w+ (\w+ ){0,2}connections?|econnrefused"
    r"|(socket|connect(ion)?s?) ?(\w+ )?time[sd]?[ -]?outs?|etimedout"
    r"|\b5xx|(?<!order )\b50[234]s?\b(?! ?(ms|rows|users|items|records|[kmg]b)\b)|\b500s\b"
    r"|bad gateway|gateway time-?out|service unavailable|internal server error"
    r"|\b(http|status|code|error|returns?|returned|answers?|gives?|with|an?) 5[0-9][0-9]\b"
    r"(?![.,][0-9]| ?(%|(ms|rows|users|items|records|results|lines|[kmg]b)\b))"
    r"|\b5[0-9][0-9] (errors?|responses?|status|internal)"
    r"|health[ -]?checks? (\w+ ){0,2}fail|fail\w* (\w+ ){0,2}health[ -]?checks?"
)
# Whatever that matches holds one of these. Compiling it is a twentieth of what `open` costs.
_CUES = (
    *("dns", "nxdomain", "name", "getaddrinfo", "enotfound", "resolve", "conn", "socket"),
    *("etimedout", "5", "gateway", "unavailable", "internal", "health"),
)
_DEAD_TARGET = r"never (start|came up)|crash|exit(s|ed)\b|not running|is down|fail\w* to start"
# Consent is a whole clause of this form. Anything freer could as well be an objection.
_YES = (
    r"yes|yeah|yep|ok|okay|sure|fine|agreed|approved|please|just|so|then|and|now|go ahead|go on"
    r"|let'?s|(you|we) (can|may|should)|feel free to|(it'?s|it is) (fine|ok|okay) to|to"
    r"|(i |we )?(hereby )?(agree|consent|approve|confirm|am happy|am fine)( (to|of|with|that))?"
    r"|proceed|continue|carry on|investigate|do it"
)
_MODEL = r"(the |a |this |that |any )?(formal |z3 |alloy )?model\w*( step)?"
_SKIP = (
    rf"skip(ping)?( (it|that|this|(building |writing )?{_MODEL}))?|the skip|without {_MODEL}"
    rf"|no (need for )?{_MODEL}( needed)?"
)
_REST = r" (for|and|because|since|as|this time|here|now|today|please|then|is (fine|ok|okay))\b.*"
_CONSENT = rf"(({_YES}) )*({_SKIP})({_REST})?"
_RESERVATION = (
    r"\?|\b(but|if|unless|maybe|perhaps|wait|nah|nope|instead|rather)\b|(^|[.,;!] *)no *([.,;!]|$)"
    r"|(n't|\bnot|\bnever|\bdont) (\w+ ){0,2}skip|\b(build|make|write|keep) (the|a) (formal )?model"
)


def speaks_of_transport(symptom: str) -> bool:
    said = symptom.lower()
    return any(cue in said for cue in _CUES) and re.search(_TRANSPORT, said) is not None


def speaks_of_a_dead_target(chain: str) -> bool:
    return re.search(_DEAD_TARGET, chain.lower()) is not None


def agrees_to_skip(reply: str) -> bool:
    """Whether a reply plainly agrees. In doubt it does not: asking again costs one line."""
    words = reply.lower().replace("\u2019", "'")
    clauses = (" ".join(part.split()) for part in re.split(r"[.,;:!\n\u2014\u2013()\"]| - ", words))
    agrees = any(re.fullmatch(_CONSENT, clause) for clause in clauses)
    return agrees and re.search(_RESERVATION, words) is None
