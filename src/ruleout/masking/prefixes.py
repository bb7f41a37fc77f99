"""Tokens that are a provider's prefix and then a random body."""

import re
from collections.abc import Iterator

from ruleout.masking.secrets import START, Span
from ruleout.masking.values import is_hex, is_random

# After these, any body is a token's, also one that looks like a hash.
_KNOWN = (
    "A3- ABSK AKCp API- CLOJARS_ EAAA EAAC EAAM EZAK EZTK FLWSECK GR1348941 HRKU- LTAI PMAK- SK "
    "cmVmd dapi doo_v1_ dor_v1_ dp.pt. dp.st. dt0c01. duffel_ eyJrIjoi fio-u- fm2_ fo1_ glagent- "
    "glffct- glft- glimt- gloas- glsoat- key- ops_eyJ p8e- pscale_ pul- rdme_ rubygems_ "
    "sgp_ sha256~ shippo_ shpca_ shppa_ sq0atp- sq0csp- sqa_ sqp_ squ_ tk-us- xkeysib- ZXlKaGJHY2lP"
)
# After any other, the body must be longer than an object's id, and must not look like a hash.
_ANY = (
    r"(?<!\\)(?!sha\d|md5)(?:[a-z][a-z0-9]{1,9}[_-]){1,3}"
    r"((?=\w{32})(?:[A-Za-z0-9]{1,22}+_)?[A-Za-z0-9]{20,}+)(?![/+=.]\w)"
    r"|([MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,})"  # Discord's has three parts and no prefix
)


def prefixed_secrets(text: str) -> Iterator[Span]:
    if present := [re.escape(one) for one in _KNOWN.split() if one in text]:
        pattern = rf"{START}(?:{'|'.join(present)})([\w+=-]{{20,}}+(?:[./][\w+=-]{{16,}}+)*+)"
        for found in re.finditer(pattern, text, re.ASCII):
            if is_random(found[1], 18):
                yield Span(*found.span(), "token")
    if text.islower():
        return
    for found in re.finditer(f"{START}(?:{_ANY})", text, re.ASCII):
        body = found[1] or found[2]
        if not is_hex(body) and is_random(body, 30) and not body.islower():
            yield Span(*found.span(), "token")
