"""Reading the public surface of whichever ruleout is installed, as plain data."""

import argparse
import contextlib
import http.client
import inspect
import io
import json
import re
import subprocess
from pathlib import Path
from unittest import mock

import ruleout
from ruleout import checkpoint
from ruleout.cli.main import main
from tests.released.calling import CHAIN, CLASSES, LOOK, MODEL, REVIEW, WHY, call, commit, world
from tests.support import RULEOUT


def parser_of(command):
    """The parser whose help `ruleout COMMAND --help` prints."""
    with (
        mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True) as printing,
        contextlib.suppress(SystemExit),
    ):
        main([*command.split(), "--help"])
    assert printing.called, f"ruleout {command} is not a command"
    return printing.call_args.args[0]


def arguments_of(command):
    flags, positionals = {}, []
    for action in parser_of(command)._actions:
        default = None if action.default == argparse.SUPPRESS else action.default
        about = {
            "required": action.required and action.nargs not in ("?", "*"),
            "takes": {None: "1", 0: "0"}.get(action.nargs, str(action.nargs)),
            "repeats": isinstance(action, argparse._AppendAction),
            "default": default or None,
            "choices": list(action.choices or ()),
            "help": action.help or "",
        }
        flags |= dict.fromkeys(action.option_strings, about)
        if not action.option_strings:
            positionals.append(about)
    return {"flags": flags, "positionals": positionals}


def commands():
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed):
        main(["--help", "--all"])
    names = re.findall(r"(?m)^  ([a-z-]+)  +[A-Z]", printed.getvalue())
    (group,) = arguments_of("checkpoint")["positionals"]
    return [*names, *(f"checkpoint {name}" for name in group["choices"])]


# One sound investigation that calls every command which replies in JSON.
TOUR = (
    "status",
    "solve model.toml --given build=same --why --plan",
    'open drops --symptom "orders go missing"',
    'scope --layer db-row --query "cat world/symptom"',
    LOOK,
    "kind numeric",
    "kind numeric --off",
    "model",
    "model model.toml",
    "next --plan",
    "accept",
    "run build --dry-run",
    "run build",
    "status",
    "audit",
    "hook start",
    "run lock_seen",
    "run queue_seen",
    "observe --source live-api -- false",
    'taint E5 --reason "it broke"',
    'note "so far" --doubt "one host" --next "alert"',
    "matrix",
    "show E3",
    "show queue",
    "show build",
    REVIEW,
    "accept",
    "log",
    "list",
    "search orders",
    "report",
    "report --html report.html",
    "materialize views",
    'change "raise the cap" --kind fix --evidence E4',
    'redact E5 --reason "private"',
    "seal",
    "export drops.jsonl",
    "verify",
    "verify drops.jsonl",
    "import drops.jsonl",
    'open other --symptom "refunds go missing"',
    'scope --layer db-row --query "cat world/symptom"',
    LOOK,
    'skip-model --would-check "rivals" --may-miss "joint causes"',
    'skip-model --reply "yes, skip the model"',
    'assume build --claim "production runs this" --falsifier "the hash differs"',
    "observe --for build --source deployed-config -- cat world/build",
    f'hypothesis old --negates build --chain "{CHAIN}" --falsifier "same hash"',
    "mark old rejected --evidence E2",
    'change "a restart" --done',
    'waive TC34 --reason "the pager came first"',
    'close --inconclusive "no logs"',
    "use drops",
    "record report --work-package-id raw --title Raw --text Raw",
    "token ci --read-only",
    "token",
    "token ci --revoke",
    "schema",
    "workspace",
    "doctor",
    "setup claude --dry-run",
    "completion bash",
    """checkpoint create --task A --confidence 0.9 --external-state '{"rows": 1}'""",
    "checkpoint create --task B --confidence 0.9 --assumptions unique",
    "checkpoint list",
    "checkpoint get cp_absent",
    "checkpoint get CHECKPOINT",
    "checkpoint find-valid",
    "checkpoint gate",
    """checkpoint diverged --actual '{"rows": 2}'""",
    "checkpoint taint --assumption unique",
    "checkpoint confidence --initial 0.9 --decay-rate 0.1 --age-minutes 5",
    "checkpoint confidence-chain 0.9 0.8",
    "demo",
    # A line that starts with `$` is for the shell.
    "$ echo 10 > limit; printf 'a\\nbad\\n' > lines; echo 1 > rate",
    "COMMIT",
    "open tried --symptom refused -- grep -q 100 limit",
    "$ echo 100 > limit",
    f"try limit --edits limit {WHY}",
    "show limit",
    "status",
    "accept",
    "observe --again E1",
    "$ echo 2 > rate",
    "COMMIT",
    "recheck tried --trust",
    "open found --symptom doubled -- grep -qx 1 rate",
    "bisect --good HEAD~1",
    "open shrunk --symptom lost --match bad -- cat lines",
    "shrink lines",
    "open counted --symptom lost --source production-db --lists -- seq 101 140",
    f"account queue {WHY} -- seq 101 141",
    "status",
    "export counted.jsonl",
    "import --merge counted.jsonl",
)
# Keys that are no promise: the model format's own schema, the names of the files that are
# installed, and whether this machine's tools have a version or need a remedy.
_UNPROMISED = re.compile(r"\.schema\.|\.changes\.|\.tools\[]\..*:")


def key_paths(value, at=""):
    """Every key with its value's type, as `.steps[].command: str`. A null gives the key alone."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{at}.{key}"
            yield from key_paths(inner, f"{at}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from key_paths(inner, f"{at}[]")
    elif value is not None:
        kind = "number" if type(value) in (int, float) else type(value).__name__
        yield f"{at}: {kind}"


def _furnish():
    world()
    Path("model.toml").write_text(MODEL)
    subprocess.run(["git", "init", "-q"], check=True)


def replies():
    """The exit code and keys of each reply on the tour. It starts in an empty folder."""
    _furnish()
    found, latest = [], ""
    for line in TOUR:
        if line == "COMMIT" or line.startswith("$"):
            commit() if line == "COMMIT" else subprocess.run(line[2:], shell=True, check=True)
            continue
        with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(b"{}"))):
            code, printed = call(line.replace("CHECKPOINT", latest))
        reply = json.loads(printed)
        latest = reply.get("checkpoint_id") or latest
        paths = {path for path in key_paths(reply) if not _UNPROMISED.match(path)}
        found.append({"call": line, "exit": code, "keys": sorted(paths)})
    return found


def _python_tour(project):
    """Each public function, with arguments, in an order in which each call succeeds."""
    look = {"for_": "symptom", "source": "production-db", "command": ["cat", "world/symptom"]}

    def go(function, *args, **keywords):
        module, _, name = function.rpartition(".")
        called = getattr(checkpoint if module else ruleout, name)
        return function, called(project, *args, **keywords)

    yield go("solve", "model.toml", given=["build=same"], why=True, plan=True)
    for case in ("other", "drops"):
        yield go("open_case", case, symptom="orders go missing")
        yield go("scope", layer="db-row", query="cat world/symptom")
        yield go("observe", **look)
        if case == "other":
            yield go("kind", "numeric")
            yield go("skip_model", would_check="rivals", may_miss="joint causes")
            yield go("skip_model", reply="yes, skip the model")
            yield go("assume", "build", claim="production runs this", falsifier="another hash")
            yield go("observe", for_="build", source="deployed-config", text="same")
            yield go("hypothesis", "old", negates="build", chain=CHAIN, falsifier="same hash")
            yield go("mark", "old", "rejected", evidence=["E2"])
            yield go("change", "a restart", done=True)
            yield go("waive", "TC34", reason="the pager came first")
            yield go("taint", "E2", reason="the wrong host")
            yield go("redact", "E2", reason="private")
            yield go("close", inconclusive="no logs")
    yield go("model")
    yield go("model", text=MODEL)
    yield go("next_steps", plan=True)
    yield go("status")
    yield go("audit")
    yield go("run", "build", dry_run=True)
    for check in ("build", "lock_seen", "queue_seen"):
        yield go("run", check)
    yield go("note", "so far")
    yield go("review", alternative="a miscount", class_=[f"{CLASSES}=not on this path"])
    yield go("accept")
    yield go("show", "E3")
    yield go("search", "orders")
    yield go("materialize", "views")
    yield go("export", "drops.jsonl")
    yield go("verify", "drops.jsonl")
    yield go("import_", "drops.jsonl")
    for name in ("log", "list_cases", "report", "seal", "verify"):
        yield go(name)
    first = go("checkpoint.create", task="A", confidence=0.9, external_state={"rows": 1})
    yield first
    yield go("checkpoint.get", first[1].checkpoint_id)
    for name in ("list_", "find_valid", "gate"):
        yield go(f"checkpoint.{name}")
    yield go("checkpoint.diverged", actual={"rows": 2})
    yield go("checkpoint.taint", from_=first[1].checkpoint_id, reason="wrong")
    yield go("checkpoint.confidence", initial=0.9, decay_rate=0.1, age_minutes=5)
    yield go("checkpoint.confidence_chain", [0.9, 0.8])
    yield go("checkpoint.import_folder", ".praescientia")
    commit()
    yield go("open_case", "tried", symptom="lost", command=["grep", "-q", "no", "world/queue"])
    world(queue="no")
    yield go("try_", "queue", edits=[], chain=CHAIN)
    yield go("accept")
    commit()
    yield go("recheck", ["tried"], trust=True)
    yield go("open_case", "found", symptom="lost", command=["grep", "-q", "yes", "world/queue"])
    yield go("bisect", good="HEAD~1")
    yield go("open_case", "shrunk", symptom="lost", match="same", command=["cat", "model.toml"])
    yield go("shrink", "model.toml")
    listed = {"source": "production-db", "lists": True, "command": ["seq", "101", "140"]}
    yield go("open_case", "counted", symptom="lost", **listed)
    yield go("account", "queue", chain=CHAIN, command=["seq", "101", "141"])


def _tuples(value, at):
    if hasattr(value, "_fields"):
        yield at, list(value._fields)
        for name in value._fields:
            yield from _tuples(getattr(value, name), f"{at}.{name}")
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _tuples(inner, f"{at}[]")


def results():
    """The fields of each named tuple that the Python tour returns. It starts in an empty folder."""
    _furnish()
    found = {}
    with ruleout.Project(".") as project:
        for step, (name, result) in enumerate(_python_tour(project)):
            found |= _tuples(result, f"{step:02} {name}")
    return found


def _parameter(parameter):
    about = {"name": parameter.name, "kind": parameter.kind.name}
    if parameter.default is not parameter.empty:
        about["default"] = repr(parameter.default)
    return about


def signatures():
    named = {name: getattr(ruleout, name) for name in ruleout.__all__}
    named |= {f"checkpoint.{name}": getattr(checkpoint, name) for name in checkpoint.__all__}
    return {
        name: [_parameter(one) for one in inspect.signature(value).parameters.values()]
        for name, value in named.items()
        if callable(value)
    }


def errors():
    classes = {name: getattr(ruleout, name) for name in ruleout.__all__}
    classes = {n: c for n, c in classes.items() if inspect.isclass(c) and issubclass(c, Exception)}
    return {
        name: {
            "code": error.code,
            "exit_code": error.exit_code,
            "is_a": [other for other in sorted(classes) if issubclass(error, classes[other])],
        }
        for name, error in classes.items()
    }


SERVERS = ("mcp", "mcp --tools checkpoints", "mcp --tools store", "hashharness")
_LIST = {"jsonrpc": "2.0", "id": 2, "method": "tools/list", "params": {}}
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}}
_HELLO["clientInfo"] = {"name": "test", "version": "1"}


def _schemas(reply):
    return {tool["name"]: tool["inputSchema"] for tool in reply["result"]["tools"]}


def tools(server):
    """Each tool's input schema, from a real server on standard input and output."""
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HELLO}
    ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    sent = "".join(json.dumps(message) + "\n" for message in (hello, ready, _LIST))
    done = subprocess.run(
        [RULEOUT, *server.split()], input=sent, capture_output=True, text=True, timeout=120
    )
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(answers) == 2, done.stderr
    return _schemas(next(answer for answer in answers if answer["id"] == 2))


_ROUTES = (
    "GET /",
    "GET /?q=webhooks",
    "GET /case?id=confirmed",
    "GET /case?id=absent",
    "GET /health",
    "HEAD /health",
    "POST /mcp",
    "POST /sign-in",
    "POST /sign-out",
)


def served():
    """What `ruleout serve` answers on each route, and its tools. It runs in the frozen project."""
    routes = {}
    words = [RULEOUT, "serve", "--port", "0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://([^/\s]+)", server.stdout.readline())[1]
            for route in _ROUTES:
                body = json.dumps(_LIST) if route == "POST /mcp" else None
                with contextlib.closing(http.client.HTTPConnection(address, timeout=60)) as link:
                    link.request(*route.split(), body)
                    response = link.getresponse()
                    content = response.read()
                kind = response.getheader("Content-Type", "").partition(";")[0]
                routes[route] = {"status": response.status, "type": kind}
                if body:
                    offered = _schemas(json.loads(content))
                elif content and kind == "application/json":
                    routes[route]["json"] = json.loads(content)
        finally:
            server.terminate()
    return routes, offered
