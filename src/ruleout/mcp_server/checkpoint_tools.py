"""The checkpoint commands under Praescientia's tool names, with its JSON replies."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from ruleout.casework.cases import known_cases, load
from ruleout.errors import RuleoutError
from ruleout.features.checkpoints import checkpoint as checkpoints
from ruleout.features.checkpoints import replies as views
from ruleout.mcp_server.messages import Message
from ruleout.mcp_server.tools import (
    CASE,
    PAGE,
    Tool,
    checked,
    offered,
    page_of,
    refuse_unknown,
    require_one_case,
    schema_of,
    text_result,
)
from ruleout.project import Project, current_case

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "checkpoint_create": checkpoints.create,
    "checkpoint_list": checkpoints.list_,
    "checkpoint_get": checkpoints.get,
    "checkpoint_taint": checkpoints.taint,
    "checkpoint_find_valid": checkpoints.find_valid,
    "confidence_calculate": checkpoints.confidence,
    "confidence_propagate": checkpoints.confidence_chain,
}
_EXTRAS = {checkpoints.create: [CASE], checkpoints.list_: [PAGE]}


def _tool(name: str, function: Callable[..., Any]) -> Tool:
    accepted = offered(function) + _EXTRAS.get(function, [])
    schema, writes = schema_of(accepted), function in (checkpoints.create, checkpoints.taint)

    def run(project: Project, given: Mapping[str, Any]) -> Message:
        refuse_unknown(given, schema["properties"], name)
        arguments = checked(accepted, given)
        project.case = arguments.pop(CASE.name, None) or project.case
        page = arguments.pop(PAGE.name, 1)
        if function is checkpoints.create and _has_open_case(project):
            require_one_case(project)
        reply = views.reply(function(project, **arguments))
        if function is checkpoints.list_:
            shown, pages = page_of(reply["checkpoints"], lambda one: len(_text(one)), page)
            reply |= {"checkpoints": shown} | ({"pages": pages} if pages > 1 else {})
        return text_result(_text(reply))

    lane = "write" if writes else "slow" if function is checkpoints.list_ else "read"
    return Tool(name, function.__doc__ or "", schema, writes, lane, run, _refusal)


def _has_open_case(project: Project) -> bool:
    """Whether a checkpoint that names no case would come to rest on the worktree's current one."""
    if project.case or current_case(project) not in known_cases(project):
        return False
    return load(project).state.phase == "open"


def _text(reply: object) -> str:
    return json.dumps(reply, ensure_ascii=False)


def _refusal(error: RuleoutError) -> str:
    return json.dumps(views.failure(error.message))


TOOLS = [_tool(name, function) for name, function in _FUNCTIONS.items()]
