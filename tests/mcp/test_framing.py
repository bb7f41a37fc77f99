"""The stdio framing and the message parser, fuzzed."""

import io
import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ruleout.mcp_server import messages
from ruleout.mcp_server.stdio import Frame, framed, frames

LIMIT = 200
PING = b'{"id":1,"method":"ping"}'
PIECES = st.lists(
    st.sampled_from(
        [
            *(b"Content-Length:", b"content-length: ", b"Content-Type: a", b"X-Y: z", b":"),
            *(b"\r\n", b"\n", b"\r", b" ", b"0", b"7", b"-1", b"+3", b"1_0", b"9" * 30),
            *(b"\xef\xbb\xbf", b"\xff", b"\x00", b"\xc2\xb2", b"{", b"}", b"x" * 250, PING),
        ]
    )
    | st.binary(max_size=8),
    max_size=25,
).map(b"".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "a", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("k"), inner),
    max_leaves=5,
)


def read(data):
    return list(frames(io.BytesIO(data), LIMIT))


@given(st.lists(st.tuples(st.booleans(), st.text(max_size=30))))
def test_any_mix_of_framings_reads_back(sent):
    bodies = [(h, json.dumps({"t": text}, ensure_ascii=False).encode()) for h, text in sent]
    found = read(b"".join(framed(body, headed) for headed, body in bodies))
    assert [(frame.headed, frame.body.rstrip(b"\n")) for frame in found] == bodies


@settings(max_examples=400)
@given(PIECES)
def test_noise_ends_and_no_frame_outgrows_the_limit(noise):
    found = read(noise)
    assert len(found) <= len(noise)
    assert all(len(frame.body) <= LIMIT + 2 for frame in found)


@settings(max_examples=400)
@given(PIECES.filter(lambda noise: b"content-length" not in noise.lower()))
@example(b"Content-Type: a")
@example(b"Content-Type: a\n" * 40)
@example(b"Content-Type: a\n" + b"x" * 250)
def test_a_line_after_noise_is_still_read(noise):
    assert read(noise + b"\n" + PING + b"\n")[-1] == Frame(False, PING + b"\n")


@pytest.mark.parametrize(
    "start",
    [
        b"Content-Length: -1\r\n\r\n",
        b"Content-Length: +3\r\n\r\n",
        b"Content-Length: \xc2\xb2\r\n\r\n",
        b"Content-Length:\r\n\r\n",
        b"Content-Length: 2\r\nContent-Length: 3\r\n\r\n",
        b"Content-Length: " + b"9" * 100 + b"\r\n\r\n",
        b"Content-Length: 201\r\n\r\n" + b"\n" * 201,
    ],
)
def test_a_bad_length_is_one_error_and_the_next_frame_is_read(start):
    bad, good = read(start + framed(PING, True))
    assert bad.headed and bad.problem
    assert good == Frame(True, PING)


@pytest.mark.parametrize(
    "head",
    [
        b"content-length:24\n\n",
        b"\xef\xbb\xbfContent-Length: 24\r\n\r\n",
        b"\r\nContent-Type: application/json\r\nContent-Length: 24\r\nX-Trace: a:b\r\n\r\n",
    ],
)
def test_headers_as_clients_spell_them(head):
    assert read(head + PING) == [Frame(True, PING)]


def test_the_limit_is_exact_and_a_cut_body_is_reported():
    assert read(b"x" * LIMIT + b"\r\n")[0].problem is None
    assert "limit" in read(b"x" * (LIMIT + 1) + b"\n")[0].problem
    assert "ended" in read(b"Content-Length: 9\r\n\r\n{}")[0].problem


@settings(max_examples=400)
@given(
    PIECES
    | st.fixed_dictionaries(
        {},
        optional={"id": VALUES, "method": VALUES, "params": VALUES, "jsonrpc": VALUES},
    ).map(lambda message: json.dumps(message).encode())
)
@example(b'{"id":1,"method":"a","params":{"n":' + b"9" * 5000 + b"}}")
@example(b'{"id":1,"method":"a","params":{"n":NaN,"m":' + b"[" * 5000)
@example(b'{"id":"\\ud800","method":"a"}')
def test_a_message_is_storable_or_gets_an_error_that_can_be_sent(data):
    try:
        request = messages.parse(data)
    except messages.RpcError as error:
        assert json.loads(messages.encode(error.reply()))["error"]["code"] < 0
    else:
        if isinstance(request, dict):
            assert type(request["id"]) in (str, int) and isinstance(request["params"], dict)
            json.dumps(request, allow_nan=False, ensure_ascii=False).encode()
