"""The GitHub Action and the GitLab job: their files, and their steps run in a shallow clone."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.proof.bugs import commit, edit, git, proved, write
from tests.support import REPO, RULEOUT, require

pytestmark = pytest.mark.slow

ACTION = YAML(typ="safe").load(REPO / "action.yml")
INSTALL, RECHECK = ACTION["runs"]["steps"]
WORKFLOW, GITLAB = re.findall(r"(?ms)^```yaml\n(.*?)^```", (REPO / "docs/recheck.md").read_text())


def is_valid(schema, text):
    Path("checked.yml").write_text(text)
    words = ["-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}", "checked.yml"]
    return subprocess.run([sys.executable, *words], capture_output=True).returncode == 0


def test_the_files_fit_the_published_schemas():
    assert is_valid("github-actions", (REPO / "action.yml").read_text())
    steps = [{key: value for key, value in RECHECK.items() if key != "shell"}]
    assert not is_valid(
        "github-actions", json.dumps(ACTION | {"runs": ACTION["runs"] | {"steps": steps}})
    )
    assert is_valid("github-workflows", WORKFLOW)
    assert is_valid("gitlab-ci", GITLAB)


def test_no_input_is_spliced_into_a_script():
    assert not [step["name"] for step in ACTION["runs"]["steps"] if "${{" in step["run"]]


class Job:
    """A pull request that brings a fix and its case, checked out as a runner does it."""

    def __init__(self, story, home):
        proved(story)("accept")
        self.base = git("rev-parse", "HEAD")
        self.head = commit()
        self.clone, self.temp, self.summary = home / "a clone", home / "temp", home / "summary"
        git("clone", "-q", "--depth=1", Path.cwd().as_uri(), str(self.clone))
        self.environment = os.environ | {
            "GITHUB_ACTION_PATH": str(REPO),
            "GITHUB_WORKSPACE": str(self.clone),
            "GITHUB_STEP_SUMMARY": str(self.summary),
            "RUNNER_TEMP": str(self.temp),
            "XDG_CONFIG_HOME": str(home),
        }

    def installed(self):
        (self.temp / "ruleout/bin").mkdir(parents=True)
        (self.temp / "ruleout/bin/ruleout").symlink_to(RULEOUT)
        return self

    def run(self, step, **given):
        inputs = {name: each["default"] for name, each in ACTION["inputs"].items()}
        inputs |= {"since": self.base, **given}

        def filled(text):
            return re.sub(r"\$\{\{ inputs\.([\w-]+) }}", lambda found: inputs[found[1]], text)

        self.summary.write_text("")
        return self.shell(
            step["run"],
            filled(step.get("working-directory", ".")),
            **{name: filled(value) for name, value in step["env"].items()},
        )

    def shell(self, script, folder=".", **variables):
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=self.clone / folder,
            env=self.environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return done.returncode, done.stdout


@pytest.fixture
def job(story, tmp_path_factory):
    return Job(story, tmp_path_factory.mktemp("runner"))


@pytest.mark.outside
def test_both_steps_recheck_a_pull_request(job):
    require(os.environ.get("CI"), "CI, where a test may download packages,")
    write(job.clone / "venv.py", "raise SystemExit('the pull request ran')")
    code, log = job.run(INSTALL, python=sys.executable)
    assert code == 0, log
    assert job.run(RECHECK, trust="true")[0] == 0
    assert "### `total`: holds" in job.summary.read_text()


def test_the_base_is_fetched_and_the_log_is_no_command(job):
    code, log = job.installed().run(RECHECK, trust="true")
    first, *_, last = log.splitlines()
    assert code == 0 and "total holds" in log and "could not be fetched" not in log
    assert re.fullmatch("::stop-commands::[0-9a-f]{32}", first) and last == f"::{first[-32:]}::"
    assert "### `total`: holds" in job.summary.read_text()
    assert git("-C", str(job.clone), "status", "--porcelain", "--ignored") == ""

    assert job.run(RECHECK, since=job.head)[0] == 0
    assert "No committed case was touched." in job.summary.read_text()
    edit("a=good", "a=bad", job.clone / "settings")
    assert job.run(RECHECK, trust="true", since="")[0] == 1
    assert "### `total`: regressed" in job.summary.read_text()


def test_nothing_runs_by_default_or_from_an_input(job):
    code, log = job.installed().run(RECHECK)
    assert code == 1 and "  | bash app.sh" in log
    assert "Nothing was run" in job.summary.read_text()
    for name, expected in (("trust", 2), ("budget", 2), ("since", 1)):
        for value in ('"; touch ran; $(touch ran) "', "--upload-pack=touch ran"):
            assert job.run(RECHECK, **{name: value})[0] == expected
    assert not list(job.clone.rglob("ran")) and not Path("ran").exists()


def test_the_history_is_fetched_for_a_case_that_holds_no_lines(story, tmp_path_factory):
    write(".gitattributes", "settings filter=unset-here\n")
    job = Job(story, tmp_path_factory.mktemp("runner")).installed()
    code, log = job.run(RECHECK, trust="true", since="")
    assert code == 0 and "total holds" in log, log


def test_a_checkout_that_another_user_owns(job):
    job.environment |= {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    code, log = job.installed().run(RECHECK, trust="true", since="")
    assert code == 0 and "### `total`: holds" in job.summary.read_text(), log


@pytest.mark.parametrize("shallow", ["true", "false"])
def test_the_gitlab_job(job, shallow):
    if shallow == "false":
        git("-C", str(job.clone), "fetch", "-q", "--unshallow")
    script = "\n".join(YAML(typ="safe").load(GITLAB)["recheck"]["script"])
    path = os.pathsep.join([os.path.dirname(RULEOUT), os.environ["PATH"]])
    code, log = job.shell(script, CI_MERGE_REQUEST_DIFF_BASE_SHA=job.base, PATH=path)
    assert code == 0, log
    assert "### `total`: holds" in (job.clone / "recheck.md").read_text()
    assert git("-C", str(job.clone), "rev-parse", "--is-shallow-repository") == shallow


@pytest.fixture
def pull_request(job):
    """The same fix as a merge commit, after the base has gained a commit of its own."""
    git("checkout", "-qb", "merged", job.base)
    write("later.sh", "true\n")
    commit()
    git("merge", "-q", job.head)
    for step in (
        ["fetch", "-q", "--depth=1", "origin", "merged"],
        ["checkout", "-q", "FETCH_HEAD"],
    ):
        git("-C", str(job.clone), *step)
    return job.installed()


def test_a_command_proves_the_pull_request(pull_request):
    job = pull_request
    job.environment |= {"GITHUB_REF": "refs/pull/1/merge", "GITHUB_SHA": git("rev-parse", "HEAD")}
    step = RECHECK | {"env": RECHECK["env"] | {"PROVE_PULL_BASE": job.base}}
    code, log = job.run(step, command="bash app.sh", options="--setup=echo built > .git/built\n")
    assert code == 0 and (job.clone / ".git/built").exists(), log
    assert "**Switched:** `settings`\n" in job.summary.read_text()
    assert job.run(step, command="false", since=job.head)[0] == 1


def test_the_recipes_for_prove(job):
    workflow, gitlab = re.findall(r"(?ms)^```yaml\n(.*?)^```", (REPO / "docs/prove.md").read_text())
    assert is_valid("github-workflows", workflow) and is_valid("gitlab-ci", gitlab)
    script = "\n".join(YAML(typ="safe").load(gitlab)["prove"]["script"])
    path = f"{Path(RULEOUT).parent}:{os.environ['PATH']}"
    code, log = job.shell(
        script.replace("pytest -q", "bash app.sh"),
        CI_MERGE_REQUEST_DIFF_BASE_SHA=job.base,
        PATH=path,
    )
    assert code == 0 and "**proved:**" in (job.clone / "prove.md").read_text(), log
