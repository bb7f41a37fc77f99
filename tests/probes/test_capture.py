import os
import signal
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import pytest

from ruleout import limits
from ruleout.errors import BadInput
from ruleout.masking import Masker
from ruleout.shell import spool
from ruleout.shell.capture import capture, read_file
from ruleout.shell.commands import command_key, command_line
from ruleout.shell.output import keep

TOKEN = "ghp_" + "Q7Z" * 12


def run(command, seconds=30):
    with capture(command, ".", Masker(), seconds) as result:
        return result


def wait_until(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid_file):
    listing = ["ps", "-o", "stat=", "-p", Path(pid_file).read_text().strip()]
    return subprocess.run(listing, capture_output=True, text=True).stdout.strip()[:1] in ("", "Z")


def test_both_streams_are_kept_and_there_is_no_input():
    result = run("cat; echo out; echo err >&2")
    assert result[:2] == (0, False)
    assert (result.stdout, result.stderr, result.length) == ("out\n", "err\n", 4)


def test_the_time_limit_ends_even_children_that_ignore_sigterm():
    result = run("trap '' TERM; sleep 60 & echo $! >pid; echo begun; wait", seconds=0.5)
    assert (result.timed_out, result.exit_code, result.stdout) == (True, 124, "begun\n")
    wait_until(lambda: has_ended("pid"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a session's groups")
def test_the_time_limit_reaches_a_group_that_the_command_started():
    assert run("set -m; sleep 60 & echo $! >pid; wait", seconds=0.5).timed_out
    wait_until(lambda: has_ended("pid"))


def test_a_background_child_holding_the_pipe_is_not_waited_for():
    result = run("sleep 60 & echo $! >pid; echo done")
    assert (result.exit_code, result.timed_out, result.stdout) == (0, False, "done\n")
    assert "background process" in result.stderr
    wait_until(lambda: has_ended("pid"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_ruleout_ends_the_command_too(number):
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from ruleout.shell.capture import capture, Masker\n"
        "with capture('sleep 60 & echo $! >new; mv new pid; wait', '.', Masker(), 60): pass"
    )
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.DEVNULL) as parent:
        wait_until(Path("pid").exists)
        parent.send_signal(number)
        assert parent.wait(10) == -number
    wait_until(lambda: has_ended("pid"))


def test_large_output_is_read_whole_in_little_memory(monkeypatch):
    monkeypatch.setattr(spool, "_PLAIN_BYTES", 2 << 20)
    tracemalloc.start()
    with capture("yes 123456789 | head -n 6000000; echo end", ".", Masker(), 60) as result:
        counts = [sum(chunk.count("\n") for chunk in result.chunks()) for _ in range(2)]
        assert all(chunk.endswith("\n") for chunk in result.chunks())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert counts == [6_000_001] * 2
    assert (result.length, result.truncated) == (60_000_004, True)
    assert len(result.stdout) <= limits.KEPT_OUTPUT_BYTES
    assert result.stdout.endswith("123456789\nend\n") and "60,000,004 bytes" in result.stdout
    assert peak < 20e6


def test_output_past_the_disk_limit_stops_the_command(monkeypatch):
    monkeypatch.setattr(limits, "SPOOL_BYTES", 4 << 20)
    result = run("yes")
    assert (result.exit_code, result.timed_out) == (153, False)
    assert "over the limit" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("middle", [40_000, 600_000])
def test_no_part_of_a_secret_survives_at_the_cut(middle):
    for shift in range(0, 120, 9):
        edge = "." * (limits.KEPT_OUTPUT_BYTES // 2 - 130 + shift)
        text = f"{edge} {TOKEN} {'.' * middle} {TOKEN} {edge}"
        Path("out").write_text(text)
        with read_file("out", Masker()) as result:
            assert "Q7Z" not in result.stdout + keep(text, Masker())
            assert result.length == len(text)


def test_a_secret_longer_than_the_window_does_not_show_in_the_tail():
    assert "Q7Z" not in keep("password=" + "Q7Z" * 100_000 + " end", Masker())


@pytest.mark.parametrize("padding", [0, 40_001])
@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_any_unicode_encoding_is_read_and_masked(codec, padding):
    text = "begin\r\n" + "some words\r\n" * padding + f"café {TOKEN}\r\n"
    Path("out").write_bytes(text.encode(codec))
    for opened in (capture("cat out", ".", Masker(), 30), read_file("out", Masker())):
        with opened as result:
            assert result.stdout.startswith("begin\n")
            assert result.stdout.endswith("café [masked:github-token]\n")
            assert "".join(result.chunks()) == text.replace("\r\n", "\n")


def test_latin_1_and_binary_stay_visible_and_within_the_limit():
    assert run(r"printf 'caf\351\0\n'").stdout == "caf\\xe9\\x00\n"
    noise = run("head -c 60000 /dev/urandom")
    assert noise.truncated and len(noise.stdout.encode()) <= limits.KEPT_OUTPUT_BYTES
    assert "\x1b" not in noise.stdout


@pytest.mark.parametrize(
    "output",
    [
        b".\0./src\0./src/a.py\0",
        b"a\0bc\0",
        b"1\0",
        b"\0name\0",
        b"\0\0\0\1",
        b"7\0\0\0",
        b"a\0\0b",
    ],
)
def test_nul_bytes_between_names_are_not_taken_for_utf_16(output):
    Path("out").write_bytes(output)
    with capture("cat out", ".", Masker(), 30) as result:
        expected = output.decode().replace("\0", "\\x00").replace("\1", "\\x01")
        assert result.stdout == "".join(result.chunks()) == expected


def test_colour_codes_do_not_hide_a_secret_or_an_outcome():
    command = rf"printf '\033]0;title\007{TOKEN[:9]}\033[1;31m{TOKEN[9:]}\033[0m\n'"
    with capture(command, ".", Masker(), 30) as result:
        assert result.stdout == "[masked:github-token]\n"
        assert list(result.chunks()) == [TOKEN + "\n"]


def test_a_growing_file_is_read_as_it_was():
    Path("app.log").write_text("line\n" * 300_000)
    with read_file("app.log", Masker()) as result, open("app.log", "a") as log:
        print("later", file=log, flush=True)
        assert "".join(result.chunks()) == "line\n" * 300_000


@pytest.mark.parametrize("path", ["missing.log", "."])
def test_an_unreadable_file_is_named(path):
    with pytest.raises(BadInput, match=f"cannot read {path}"), read_file(path, Masker()):
        pass


@pytest.mark.parametrize(("command", "seconds"), [("a\0b", 1), ("true", 0), ("true", float("nan"))])
def test_what_cannot_run_is_refused(command, seconds):
    with pytest.raises(BadInput):
        run(command, seconds)


def test_words_become_a_command_line():
    Path("my check.sh").write_text("echo ran\n")
    os.chmod("my check.sh", 0o755)
    assert run(command_line(["./my check.sh"])).stdout == "ran\n"
    assert run(command_line(["echo a | tr a b"])).stdout == "b\n"
    assert run(command_line(["echo", "a | $b"])).stdout == "a | $b\n"


SPELLINGS = [
    ["./count.sh", "count.sh", "sh count.sh", "bash ./count.sh # again", "sh -c './count.sh;'"],
    [
        "grep -c x a.log|wc -l",
        " grep  -c 'x' \"a.log\" | wc -l ;",
        "grep -c x ./a.log \\\n | wc -l",
    ],
    ["grep -c y a.log | wc -l"],
    ["grep -c x a.log '|' wc -l"],
    ["echo $x", 'echo "$x"'],
    ["echo '$x'", r"echo \$x"],
    ["echo a#b"],
    ["echo a"],
    ["echo 'unclosed"],
]


def test_keys_ignore_spelling_and_nothing_more():
    keys = [{command_key(command) for command in group} for group in SPELLINGS]
    assert [len(group) for group in keys] == [1] * len(SPELLINGS)
    assert len(set.union(*keys)) == len(SPELLINGS)
