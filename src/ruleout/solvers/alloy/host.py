"""Alloy inside Python, through JPype. Run as `host.py LIBJVM JAR JVM-OPTION...`.

A request is one line of fields: a method of Host, and its arguments. A reply is one line that
starts with `ruleout:`, since the JVM may print lines of its own, and then holds rows split by `;`.
Fields are base64, split by commas. Any failure gives the row `error CLASS LINE COLUMN MESSAGE`.
"""

import re
import sys
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any

import jpype

Rows = Sequence[Sequence[object]]


def alloy(name: str) -> Any:
    return jpype.JClass(f"edu.mit.csail.sdg.{name}")


def line_of(node: Any) -> int:
    """Some nodes have both a field and a method named `pos`, and JPype shows just one."""
    position = node.pos() if callable(node.pos) else node.pos
    return int(position.y) if position else 0


class Host:
    def __init__(self) -> None:
        self.parser = alloy("parser.CompUtil")
        self.options = alloy("translator.A4Options")()
        # Inferring a partial instance costs a small model ten times what solving it does.
        self.options.inferPartialInstance = False
        self.options.noOverflow = True
        self.module: Any = None
        self.parsed: dict[str, Any] = {}

    def scan(self, text: str) -> Rows:
        module = self.parser.parseOneModule(text)
        opens = [("open", each.filename, line_of(each)) for each in module.getOpens()]
        return [("module", module.getModuleName()), *opens]

    def load(self, path: str) -> Rows:
        # JPype cannot extend a Java class, so warnings come through the command line's reporter.
        log = jpype.JClass("aQute.lib.env.Env")()
        reporter = jpype.JClass("org.alloytools.alloy.cli.SimpleReporter")
        constructor = reporter.class_.getDeclaredConstructors()[0]
        constructor.setAccessible(True)
        self.module = self.parser.parseEverything_fromFile(constructor.newInstance(log), None, path)
        self.parsed.clear()
        rows: list[Sequence[object]] = [
            (
                "command",
                c.label,
                "check" if c.check else "run",
                c.expects,
                c.bitwidth,
                line_of(c),
                c,
            )
            for c in self.module.getAllCommands()
        ]
        rows += [
            ("pred", f.label, f.count(), line_of(f)) for f in self.module.getAllFunc() if f.isPred
        ]
        for warning in log.getWarnings():
            if found := re.match(rf"line (\d+), .*?{re.escape(path)} (.*)", str(warning), re.S):
                rows.append(("warning", *found.groups()))
        return rows

    def run(self, index: str, width: str) -> Rows:
        solution = self.execute(self.command(index, width))
        if not solution.satisfiable():
            return []
        xml = jpype.JClass("java.io.StringWriter")()
        none = jpype.JClass("java.util.Collections")
        writer = jpype.JClass("java.io.PrintWriter")(xml)
        solution.writeXML(writer, none.emptyList(), none.emptyMap())
        return [("instance", xml)]

    def facts(self, index: str, width: str) -> Rows:
        command = self.command(index, width)
        solution = self.execute(command.change(self.module.getAllReachableFacts()))
        return [("instance",)] if solution.satisfiable() else []

    def solve(self, index: str, width: str, facts: str, probes: str) -> Rows:
        command = self.command(index, width)
        formula = command.formula
        for fact in facts.splitlines():
            formula = formula.and_(self.expression(fact))
        solution = self.execute(command.change(formula))
        if not solution.satisfiable():
            return []
        truths = [solution.eval(self.expression(probe)) for probe in probes.splitlines()]
        return [("instance", "".join("1" if truth else "0" for truth in truths))]

    def command(self, index: str, width: str) -> Any:
        """One of the file's commands, with integers of this many bits."""
        c = self.module.getAllCommands().get(int(index))
        if int(width) == (4 if c.bitwidth < 0 else c.bitwidth):
            return c
        position = c.pos() if callable(c.pos) else c.pos
        named = (position, c.nameExpr, c.label, c.check)
        bounds = (c.overall, int(width), c.maxseq, c.minprefix, c.maxprefix)
        rest = (c.expects, c.scope, c.additionalExactScopes, c.commandKeyword, c.formula, c.parent)
        return alloy("ast.Command")(*named, *bounds, *rest)

    def execute(self, command: Any) -> Any:
        return alloy("translator.TranslateAlloyToKodkod").execute_command(
            alloy("alloy4.A4Reporter").NOP, self.module.getAllReachableSigs(), command, self.options
        )

    def expression(self, text: str) -> Any:
        if text not in self.parsed:
            self.parsed[text] = self.parser.parseOneExpression_fromString(self.module, text)
        return self.parsed[text]


def failure(error: Any) -> Rows:
    kind = error.getClass().getSimpleName()
    if isinstance(error, alloy("alloy4.Err")):
        return [("error", kind, error.pos.y, error.pos.x, error.msg)]
    return [("error", kind, 0, 0, error.toString())]


def reply(rows: Rows) -> None:
    encoded = (b",".join(b64encode(str(field).encode()) for field in row) for row in rows)
    sys.stdout.buffer.write(b"\nruleout:" + b";".join(encoded) + b"\n")
    sys.stdout.buffer.flush()


def main(library: str, jar: str, *options: str) -> None:
    jpype.startJVM(library, *options, classpath=[jar])
    host = Host()
    reply([("version", alloy("alloy4.Version").getShortversion())])
    for line in sys.stdin.buffer:
        verb, *arguments = (b64decode(field).decode() for field in line.split(b","))
        try:
            reply(getattr(host, verb)(*arguments))
        except jpype.JException as error:
            reply(failure(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
