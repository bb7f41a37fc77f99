"""Every failure that a user can cause or mend, grouped by who must act."""


class RuleoutError(Exception):
    """A failure with a message fit to show. `remedy` is the command to run next, if any."""

    code = "error"
    exit_code = 1

    def __init__(self, message: str, *, remedy: str | None = None, code: str | None = None):
        super().__init__(message)
        self.message = message
        self.remedy = remedy
        if code is not None:
            self.code = code


class BadInput(RuleoutError):
    """The request, or a file that it names, is malformed or past a limit."""

    code = "bad-input"
    exit_code = 2


class NotFound(BadInput):
    """The request names a case, record or check that does not exist."""

    code = "not-found"


class Refused(RuleoutError):
    """The request is well formed, and the protocol does not allow it. Nothing was written."""

    code = "refused"


class Conflict(RuleoutError):
    """Another writer got there first: a head moved, or the text is already stored."""

    code = "conflict"


class Damage(RuleoutError):
    """Stored records do not verify."""

    code = "damage"


class Unavailable(RuleoutError):
    """The store or a tool cannot be used: locked, full, read-only, corrupt or not installed."""

    code = "unavailable"
    exit_code = 3


class NeedsUpgrade(Unavailable):
    """A newer ruleout wrote the case, and this one cannot tell what it says."""
