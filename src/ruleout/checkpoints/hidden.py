"""What a checkpoint's masks hide, compared through its digests and never through the masks."""

import json
from collections.abc import Iterator
from typing import Any

from ruleout.checkpoints.documents import masked
from ruleout.checkpoints.tree import Checkpoint, Content, Json, same_words
from ruleout.masking import MARK
from ruleout.project import Project
from ruleout.project.digests import Digests

_FIELD = "masked_digests"
Keys = tuple[str, ...]


class Hidden:
    def __init__(self, project: Project):
        self.mask = project._masker.mask
        self._digests = Digests(project)

    def stored(self, given: Content) -> Content:
        """The content with its secrets masked, and with a digest of each value that lost one."""
        # A file's digest under a name such as `token` is no secret.
        safe = Content(*(masked(part, self.mask) for part in given._replace(watched={})))
        digests = dict(_digests_in(given))
        for keys, value in self._masked_values(given.external_state or {}):
            digests |= self._digests.of(keys, [canonical(value)])
        for number, (words, kept) in enumerate(
            zip(given.assumptions, safe.assumptions, strict=True)
        ):
            if words != kept:
                digests |= self._digests.of([number], [same_words(words)])
        extra = safe.extra | ({_FIELD: digests} if digests else {})
        return safe._replace(watched=given.watched, extra=extra)

    def same_value(self, checkpoint: Checkpoint, keys: Keys, value: Any) -> bool | None:
        """Whether this is the value that was masked there. None if that cannot be told."""
        if has_mask(value):
            return None
        return self._digests.same(_digests_in(checkpoint.content), keys, [canonical(value)])

    def assumers(self, checkpoints: list[Checkpoint], assumption: str) -> list[Checkpoint]:
        """Those that made this assumption. One with no digest did if the rest of it agrees."""
        words, shown = same_words(assumption), same_words(self.mask(assumption))

        def is_it(content: Content, number: int) -> bool:
            made = same_words(content.assumptions[number])
            if made == words or MARK not in made:
                return made in (words, shown)
            same = self._digests.same(_digests_in(content), [number], [words])
            return made == shown if same is None else same

        return [
            one
            for one in checkpoints
            if any(is_it(one.content, number) for number in range(len(one.content.assumptions)))
        ]

    def _masked_values(self, state: Json, above: Keys = ()) -> Iterator[tuple[Keys, Any]]:
        for key, value in state.items():
            keys = (*above, key)
            if value and isinstance(value, dict):
                yield from self._masked_values(value, keys)
            elif not has_mask(value) and (
                masked(value, self.mask, key) != value or any(self.mask(k) != k for k in keys)
            ):
                yield keys, value


def has_mask(value: Any) -> bool:
    return MARK in (value if isinstance(value, str) else json.dumps(value))


def _digests_in(content: Content) -> dict[str, str]:
    found = content.extra.get(_FIELD)
    return found if isinstance(found, dict) else {}


def canonical(value: Any) -> str:
    """The same text for equal values: 1 is 1.0 and is not true, and keys have no order."""

    def number(text: str) -> float:
        return int(float(text)) if float(text).is_integer() else float(text)

    return json.dumps(json.loads(json.dumps(value), parse_float=number), sort_keys=True)
