"""Gemini CLI itself, in a project that `ruleout setup` has prepared."""

from pathlib import Path

import pytest

from tests.agents.released import set_up_by_the_release
from tests.agents.test_hooks import PROPOSAL

pytestmark = pytest.mark.outside


def test_a_teammate_without_ruleout_is_not_blocked_once_setup_has_run_again(story, agents):
    set_up_by_the_release("gemini")
    agents.uninstall_ruleout()
    assert agents.gemini(prompt="Mend the totals.").requests == []
    story("setup gemini --remove")
    story("setup gemini")
    run = agents.gemini(("write_file", {"file_path": "new.txt", "content": "a"}), prompt="Mend it.")
    assert "Mend it." in run.context
    assert "Successfully created" in run.results[0]


def test_the_skill_the_status_the_tools_and_consent_arrive_and_an_edit_is_held(story, agents):
    story("setup gemini --hold-edits")
    story.confirmed()(PROPOSAL)
    run = agents.gemini(
        'ruleout skip-model --reply "yes, skip the model"',
        ("mcp_ruleout_status", {"action": "log"}),
        ("write_file", {"file_path": "new.txt", "content": "a"}),
        prompt="yes, skip the model",
    )
    assert "skills/ruleout/SKILL.md" in run.context
    assert "<hook_context>" in run.context and "drops: open" in str(run.requests[0])
    assert "skips the model" in run.results[0]
    assert "Model skipped" in run.results[1]
    assert "is held" in run.results[2] and not Path("new.txt").exists()
    assert "Agent execution blocked" in run.printed  # by the stop hook, once
    assert story.condition("TC28")["basis"] == "computed"
