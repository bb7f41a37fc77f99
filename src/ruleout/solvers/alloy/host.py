"""Alloy inside Python, through JPype. Run as `host.py LIBJVM JAR JVM-OPTION...`.

A request is one line of JSON: a method of Host, and its arguments. A reply is one line that starts
with `ruleout:`, since the JVM may print lines of its own. It holds the `answer`, or an `error`.
"""

import json
import re
import sys
from typing import Any

import jpype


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

    def scan(self, text: str) -> object:
        """The module's name, and what it opens."""
        module = self.parser.parseOneModule(text)
        return module.getModuleName(), [(one.filename, line_of(one)) for one in module.getOpens()]

    def load(self, path: str) -> object:
        """The file's commands, predicates and warnings."""
        # JPype cannot extend a Java class, so warnings come through the command line's reporter.
        log = jpype.JClass("aQute.lib.env.Env")()
        reporter = jpype.JClass("org.alloytools.alloy.cli.SimpleReporter")
        constructor = reporter.class_.getDeclaredConstructors()[0]
        constructor.setAccessible(True)
        self.module = self.parser.parseEverything_fromFile(constructor.newInstance(log), None, path)
        self.parsed.clear()
        commands = [
            (c.label, "check" if c.check else "run", c.expects, c.bitwidth, line_of(c), c)
            for c in self.module.getAllCommands()
        ]
        preds = [(f.label, f.count(), line_of(f)) for f in self.module.getAllFunc() if f.isPred]
        pattern = rf"(?s)line (\d+), .*?{re.escape(path)} (.*)"
        warnings = (re.match(pattern, str(warning)) for warning in log.getWarnings())
        return commands, preds, [found.groups() for found in warnings if found]

    # Each of the next three gives None where there is no instance.

    def run(self, index: int, width: int) -> object:
        solution = self.execute(self.command(index, width))
        if not solution.satisfiable():
            return None
        xml = jpype.JClass("java.io.StringWriter")()
        none = jpype.JClass("java.util.Collections")
        writer = jpype.JClass("java.io.PrintWriter")(xml)
        solution.writeXML(writer, none.emptyList(), none.emptyMap())
        return xml

    def facts(self, index: int, width: int) -> object:
        command = self.command(index, width).change(self.module.getAllReachableFacts())
        return bool(self.execute(command).satisfiable()) or None

    def solve(self, index: int, width: int, facts: list[str], probes: list[str]) -> object:
        command = self.command(index, width)
        formula = command.formula
        for fact in facts:
            formula = formula.and_(self.expression(fact))
        solution = self.execute(command.change(formula))
        if not solution.satisfiable():
            return None
        return [bool(solution.eval(self.expression(probe))) for probe in probes]

    def command(self, index: int, width: int) -> Any:
        """One of the file's commands, with integers of this many bits."""
        c = self.module.getAllCommands().get(index)
        if width == (4 if c.bitwidth < 0 else c.bitwidth):
            return c
        position = c.pos() if callable(c.pos) else c.pos
        named = (position, c.nameExpr, c.label, c.check)
        bounds = (c.overall, width, c.maxseq, c.minprefix, c.maxprefix)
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


def failure(error: Any) -> object:
    kind = error.getClass().getSimpleName()
    if isinstance(error, alloy("alloy4.Err")):
        return kind, error.pos.y, error.pos.x, error.msg
    return kind, 0, 0, error.toString()


def reply(**fields: object) -> None:
    print(f"\nruleout:{json.dumps(fields, default=str)}", flush=True)


def main(library: str, jar: str, *options: str) -> None:
    jpype.startJVM(library, *options, classpath=[jar])
    host = Host()
    reply(answer=alloy("alloy4.Version").getShortversion())
    for verb, *arguments in map(json.loads, sys.stdin):
        try:
            reply(answer=getattr(host, verb)(*arguments))
        except jpype.JException as error:
            reply(error=failure(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
