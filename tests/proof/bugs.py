"""A project with a bug to prove: a shell script under git, whose settings decide if it fails."""

import subprocess
from pathlib import Path

CHAIN = '--chain "a setting -> the check reads it -> it takes the bad branch -> it fails"'
SETTINGS = "a=bad\nb=good\nnoise=0\n"
STEADY = '[ $a = good ] && [ $b = good ] || { echo "total is wrong"; exit 1; }'
# Counts its runs outside the tree, so that a share of them can fail.
COUNTING = "n=$(($(cat .git/n 2>/dev/null || echo 0) + 1)); echo $n > .git/n"


def git(*words):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    done = subprocess.run(["git", *identity, *words], check=True, capture_output=True, text=True)
    return done.stdout.strip()


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def edit(old, new, name="settings"):
    text = Path(name).read_text()
    assert old in text
    write(name, text.replace(old, new))


def commit(message="work"):
    git("add", "-A")
    git("commit", "-qm", message)
    return git("rev-parse", "HEAD")


def plant(script=STEADY, settings=SETTINGS):
    git("init", "-q")
    write("settings", settings)
    write("app.sh", f". ./settings\n{script}\n")
    return commit("start")


def opened(story, script=STEADY, settings=SETTINGS, flags=""):
    plant(script, settings)
    story(f'open total --symptom "the total is wrong" {flags} -- bash app.sh')
    return story


def proved(story):
    """Opened, with the edit `fix` shown to remove the symptom in E2."""
    opened(story)
    edit("a=bad", "a=good")
    assert story(f"try fix --edits {CHAIN}")["result"] == "removes"
    return story
