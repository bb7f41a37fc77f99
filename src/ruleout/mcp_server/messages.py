"""JSON-RPC messages: bytes in, checked against the limits, and replies out."""

import json
from typing import Any, NamedTuple

from ruleout import limits

Message = dict[str, Any]

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
STORE_UNAVAILABLE = -32000

TOO_LARGE = f"the request is over the limit of {limits.REQUEST_BYTES:,} bytes. Send less at once."
_TOO_DEEP = f"the request is nested past the limit of {limits.NESTING_DEPTH} levels. Flatten it."
# A record's attributes lie at most this far inside a message: params, arguments, report.
_ENVELOPE_DEPTH = 4


class RpcError(Exception):
    """A failure that is reported as a JSON-RPC error, not as a tool's refusal."""

    def __init__(self, code: int, message: str, request_id: object = None):
        super().__init__(message)
        self.code = code
        self.message = message
        self.request_id = request_id

    def reply(self) -> Message:
        error = {"code": self.code, "message": self.message}
        return {"jsonrpc": "2.0", "id": self.request_id, "error": error}


def encode(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":"), check_circular=False).encode()


def result(request: Message, value: Message) -> Message:
    return {"jsonrpc": "2.0", "id": request["id"], "result": value}


class Cancellation(NamedTuple):
    request_id: object


def parse(data: bytes) -> Message | Cancellation | None:
    """The request in `data`. None is any other message that takes no reply. Raises RpcError."""
    message = _load(data)
    if isinstance(message, list):
        raise RpcError(INVALID_REQUEST, "batches are not supported. Send one request at a time.")
    if not isinstance(message, dict):
        raise RpcError(INVALID_REQUEST, "a JSON-RPC message must be an object.")
    if "method" not in message and ("result" in message or "error" in message):
        return None
    request_id, method = message.get("id"), message.get("method")
    if type(request_id) not in (str, int):
        request_id = None
    if not isinstance(method, str):
        raise RpcError(INVALID_REQUEST, "method must be a string.", request_id)
    if "id" not in message or (request_id is None and method.startswith("notifications/")):
        if method == "notifications/cancelled" and isinstance(message.get("params"), dict):
            return Cancellation(message["params"].get("requestId"))
        return None
    if request_id is None:
        raise RpcError(INVALID_REQUEST, "id must be a string or an integer.")
    # hashharness never asked for this key, so some of its clients leave it out.
    if message.setdefault("jsonrpc", "2.0") != "2.0":
        raise RpcError(INVALID_REQUEST, 'jsonrpc must be "2.0".', request_id)
    if message.get("params") is None:
        message["params"] = {}
    if not isinstance(message["params"], dict):
        raise RpcError(INVALID_PARAMS, "params must be an object.", request_id)
    if problem := _unstorable(message):
        raise RpcError(INVALID_PARAMS, problem, request_id)
    return message


def _load(data: bytes) -> Any:
    try:
        return json.loads(data.decode("utf-8-sig"))  # MCP allows no other encoding
    except RecursionError:
        raise RpcError(INVALID_REQUEST, _TOO_DEEP) from None
    except UnicodeError:
        raise RpcError(PARSE_ERROR, "the request is not UTF-8.") from None
    except json.JSONDecodeError as error:
        raise RpcError(PARSE_ERROR, f"the request is not JSON: {error}.") from None
    except ValueError:
        raise RpcError(PARSE_ERROR, "the request holds a number with too many digits.") from None


def _unstorable(message: Message) -> str | None:
    if limits.is_too_deep(message, _ENVELOPE_DEPTH):
        return _TOO_DEEP
    try:
        json.dumps(message, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeError:
        return "a string holds a lone surrogate, which UTF-8 cannot store. Remove it."
    except ValueError:
        return "NaN and Infinity are not JSON. Send a finite number."
    return None
