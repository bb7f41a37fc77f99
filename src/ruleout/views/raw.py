"""What `record` prints: the hash alone, for the next command's link."""

from ruleout.ops.raw import Recorded
from ruleout.views.paint import Paint


def record(result: Recorded, paint: Paint) -> str:
    return result.text_sha256
