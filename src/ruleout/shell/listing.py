"""Lists of ids as programs print them: reading one, and naming what is amiss with its format.

A header counts as an occurrence, and quotes on one side make a true cause explain nothing. Neither
is mended by guessing, since the guess would decide the verdict. Each gets a message instead.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from decimal import Decimal
from itertools import islice

from ruleout.text import BOM, clip

_BARE = "Print the ids alone, as psql -At, mysql -N, sqlite3 -noheader -list and jq -r do."
_TABLE = f"it prints a table with a header. {_BARE}"
_WHOLE_TABLE = f"it prints a table with a header and a footer. {_BARE}"
_HAS_HEADER = f"its first line is a header. {_BARE} For a file, add | tail -n +2."
_HAS_FOOTER = f"its last line is a footer. {_BARE}"
_JSON = "it prints JSON. Print one id a line, as with jq -r '.[].id'."
_NULL = "it prints null, for a record that lacks the field. Leave those out, or mend it."
_OWN = (_TABLE, _WHOLE_TABLE, _HAS_HEADER, _HAS_FOOTER, _JSON, _NULL)
_COLUMN = r"""(?i)["']?(?:[a-z_. -]*[_. -])?(?:id|key|uuid|ref|number|email|name)s?["']?"""
_RULE = r"[-=+|:─━┌┬┐├┼┤╭╮ ]{3,}|--"
_FOOTER = (
    r"\(\d+ rows?( affected)?\)|\d+ rows? (in set|selected|returned).*|(Run )?Time: .*"
    r"|(?i:total|count):? +\d+"
)
_SAMPLE = 1000


def ids_in(chunks: Iterable[str]) -> list[str]:
    """One id a line, without the space around it. Joined files may each begin with a mark."""
    ids: list[str] = []
    for chunk in chunks:
        ids += filter(None, map(str.strip, chunk.replace(BOM, "").split("\n")))
    return ids


def obscured(id: str) -> str:
    """An id's shape, since the id may name a person: `ord_10423` gives `or*_****3`."""
    id = clip(id, 40)
    start, end = (2, len(id) - 1) if len(id) > 7 else (int(len(id) > 3), len(id))
    return id[:start] + re.sub(r"[^\W_]", "*", id[start:end]) + id[end:]


def veiled(message: str, ids: Sequence[str], own: str = "") -> str:
    """What a listing command said, with each word obscured that could be an id.

    `own` is a remark of ruleout's in it, which stays as it is.
    """
    if not message or message in _OWN:
        return message
    if own and own in message:
        return own.join(veiled(part, ids) for part in message.split(own))
    words = set(re.findall(r"[\w@.+-]*\w", message))
    known = words.intersection(word for id in ids for word in id.split())

    def shown(found: re.Match[str]) -> str:
        word = found[2] or found[3] or ""
        if found[2] or word in known or re.search(r"@|\d.*\d|\d\D|\D\d", word):
            return found[0].replace(word, obscured(word))
        return found[0]

    return re.sub(
        r"""exited \d+|2>/dev/null|(?<!\w)(['"])([^'"\n]+)\1|([\w@.+-]*\w)""", shown, message
    )


def shape(id: str) -> str:
    """What ids of one kind have in common: `ord_10423` and `ord_7` both give `a_9`."""
    return re.sub(r"[^\W_]+", lambda word: "a" if word[0].isalpha() else "9", id)


def furniture(ids: Sequence[str]) -> str:
    """Why some line of the list is plainly no id, if that is so."""
    if not ids:
        return ""
    has_footer = re.fullmatch(_FOOTER, ids[-1])
    if any(re.fullmatch(_RULE, line) for line in ids[:3]):
        return _WHOLE_TABLE if has_footer else _TABLE
    if has_footer:
        return _HAS_FOOTER
    is_one_array = len(ids) == 1 and ids[0][0] + ids[0][-1] == "[]"
    if is_one_array or ids[0] in ("[", "{") or ids[0].startswith("[{"):
        return _JSON
    if _has_header(ids):
        return _HAS_HEADER
    return _NULL if "null" in ids or "NULL" in ids else ""


def _has_header(ids: Sequence[str]) -> bool:
    first, rest = ids[0], ids[1:_SAMPLE]
    if re.search(r"[\d@]", first) or first in rest:
        return False
    columns = re.split(r"[,;|\t]", first)
    if any(re.fullmatch(_COLUMN, re.sub("(?<=[a-z])(?=[A-Z])", "_", name)) for name in columns):
        return True
    return len(rest) >= 10 and all(re.search(r"[\d@]", id) for id in rest)


def _as_number(id: str) -> list[str]:
    plain = re.fullmatch(r"0*(\d[\d,]*?)(?:\.0+)?", id)
    return [plain[1].replace(",", "")] if plain else []


# Each gives the forms of an id on one side that may be what the other side prints.
_MENDS: dict[str, Callable[[str], list[str]]] = {
    "{} has quotes round its ids. Take them off, as jq -r or tr -d '\"' does": lambda id: [
        id.rstrip(",").strip("\"'")
    ],
    "{} has its ids in another case. Fold both, as with tr A-Z a-z": lambda id: [
        id.lower(),
        id.upper(),
    ],
    "{} writes its numbers in another way: zeros, commas or a decimal point": _as_number,
    "{} has more on each line than the id. Print that column alone": lambda id: [
        part.strip("\"'") for part in re.split(r'[\s,;|{}]+|":', id)
    ],
    "{} has a prefix or a suffix on its ids. Print both alike": lambda id: [
        *(id[cut.end() :] for cut in re.finditer(r"[\W_]|(?<=\D)(?=\d)", id)),
        *(id[: cut.start()] for cut in re.finditer(r"[\W_]", id)),
        id.replace("-", ""),
    ],
}


def mismatch(hit: Collection[str], predicted: Collection[str]) -> str:
    """For two lists that share no id: the difference of format that would account for it."""
    sides = (("the command", predicted, set(hit)), ("the probe", hit, set(predicted)))
    for message, forms in _MENDS.items():
        for who, own, other in sides:
            sample = list(own)[:: max(1, len(own) // (20 * _SAMPLE))]
            if any(not other.isdisjoint(forms(id[:200])) for id in sample):
                return message.format(who) + "."
    return ""


def _rounded(id: str) -> set[str]:
    """A spreadsheet keeps 15 digits, and a program that reads the id as a float keeps about 17."""
    if len(id) <= 15:
        return set()
    number, rest = int(id), len(id) - 15
    cut, near = number - number % 10**rest, round(number + 1, -rest)
    return {str(one) for one in (cut, near, int(float(id)), int(Decimal(repr(float(id)))))}


def _scientific(id: str) -> set[str]:
    forms = {f"{float(id):.{digits}E}" for digits in (2, 5, 14)} if len(id) > 11 else set()
    return forms | {re.sub(r"\.?0+E", "E", form) for form in forms}


# What a spreadsheet may make of an id that is all digits.
_DAMAGE: dict[str, Callable[[str], set[str]]] = {
    "are rounded": _rounded,
    "are in scientific notation": _scientific,
    "have lost their leading zeros": lambda id: {id.lstrip("0") or "0"},
    "have gained separators or decimals": lambda id: {f"{int(id):,}", f"{id}.0", f"{id}.00"},
}


def damaged(hit: Sequence[str], predicted: Sequence[str]) -> tuple[str, str, str] | None:
    """How a spreadsheet spoiled one list, with an id that was hit and its predicted twin.

    Some ids survive such damage, so the lists may well share a few. The sign is that none of the
    ids which the damage would alter is in the other list, while an altered form of one is.
    """
    for who, whole, other in (("the probe", predicted, hit), ("the command", hit, predicted)):
        sample = whole[:: max(1, len(whole) // (5 * _SAMPLE))]
        numbers = [id for id in sample if id.isascii() and id.isdigit() and len(id) < 40]
        known = set(other) if numbers else set()
        for how, forms in _DAMAGE.items():
            altered = {id: made for id in numbers if (made := forms(id)) and id not in made}
            if not known.isdisjoint(altered):
                continue
            pairs = ((id, form) for id, made in altered.items() for form in made & known)
            for id, form in islice(pairs, 20):
                if other.count(form) > whole.count(form):
                    why = f"the ids of {who} {how}, as a spreadsheet leaves them"
                    return (why, form, id) if other is hit else (why, id, form)
    return None


def repeating(hit: Sequence[str], predicted: Sequence[str]) -> str:
    """Which list, if only one, repeats most of the ids that both have, as retries in a log do."""
    if (len(set(hit)) == len(hit)) == (len(set(predicted)) == len(predicted)):
        return ""
    counts = {"the probe": Counter(hit), "the command": Counter(predicted)}
    shared = set(hit).intersection(predicted)
    fits = 2 * len(shared) >= len(counts["the command"])
    repeats = (
        w for w, own in counts.items() if 2 * sum(own[id] > 1 for id in shared) > len(shared)
    )
    return next(repeats, "") if fits else ""


def look_alike(hit: Sequence[str], predicted: Sequence[str]) -> bool:
    return not set(map(shape, hit[:_SAMPLE])).isdisjoint(map(shape, predicted[:_SAMPLE]))
