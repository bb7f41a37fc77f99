"""What a verdict rests on, as a graph from observations to findings."""

from collections.abc import Mapping
from typing import NamedTuple

from ruleout.reports.dossier import Dossier
from ruleout.reports.particulars import caption

ROW = 54  # pixels; the style sheet gives a node this height
_MOST_NODES = 12
# For each role, the weightiest first: what its node says, and its kind.
_FINDINGS = {
    "bears out": ("borne out", "cause"),
    "shows": ("seen", "premise"),
    "tests": ("assumption tested", "premise"),
    "rules out": ("ruled out", "rival"),
}


class Node(NamedTuple):
    name: str
    says: str
    kind: str
    y: int


class Edge(NamedTuple):
    start: int
    end: int
    kind: str


class Graph(NamedTuple):
    observations: list[Node]  # of the kinds reopens, spare, unknown and more
    findings: list[Node]  # of the kinds cause, premise, rival and more
    edges: list[Edge]
    height: int

    @property
    def last_edges(self) -> list[Edge]:
        """From each finding to the verdict."""
        return [Edge(node.y, self.height // 2, node.kind) for node in self.findings]


def support_graph(case: Dossier, breaks: Mapping[str, list[str]]) -> Graph | None:
    """Past a dozen nodes a side, those that do least are drawn as one."""
    roles, order = case.roles, list(_FINDINGS)
    if not (roles and case.inquiry.cause):
        return None
    weight = {label: min(order.index(verb) for verb, _ in does) for label, does in roles.items()}
    kept = set(sorted(roles, key=lambda e: (weight[e], not breaks.get(e)))[:_MOST_NODES])
    labels = [label for label in roles if label in kept]
    reached = dict.fromkeys(role for label in labels for role in roles[label])
    chosen = sorted(reached, key=lambda role: order.index(role[0]))[:_MOST_NODES]
    findings = [role for role in reached if role in chosen]
    more_findings = len({role for does in roles.values() for role in does}) - len(findings)

    left = [(e, caption(case.state.evidence[e], 80), _kind(breaks.get(e))) for e in labels]
    if more_observations := len(roles) - len(labels):
        left.append((f"{more_observations:,} more", "observations", "more"))
    right = [(what, *_FINDINGS[verb]) for verb, what in findings]
    if more_findings:
        right.append((f"{more_findings:,} more", "findings", "more"))
    height = ROW * max(len(left), len(right))
    sources, targets = _placed(left, height), _placed(right, height)
    edges = {}
    for label, does in roles.items():
        for role in does:
            source = sources[labels.index(label) if label in kept else -1]
            target = targets[findings.index(role) if role in findings else -1]
            edges[source.y, target.y] = Edge(source.y, target.y, target.kind)
    return Graph(sources, targets, list(edges.values()), height)


def _kind(broken: list[str] | None) -> str:
    return "unknown" if broken is None else "reopens" if broken else "spare"


def _placed(nodes: list[tuple[str, str, str]], height: int) -> list[Node]:
    top = (height - ROW * len(nodes) + ROW) // 2
    return [Node(*node, top + ROW * at) for at, node in enumerate(nodes)]
