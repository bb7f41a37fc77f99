"""A small client for any hashharness server, ruleout's own included."""

import json
import os
import time
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from ruleout import __version__
from ruleout.errors import BadInput, Conflict, Damage, NotFound, RuleoutError, Unavailable
from ruleout.ledger import Store, foreign, open_store
from ruleout.ledger.restoring import restore
from ruleout.ledger.schemas import targets_of
from ruleout.ledger.sqlite import MEMORY
from ruleout.project import Project
from ruleout.text import clip

URL_VARIABLE = "HASHHARNESS_HTTP_URL"
_SECONDS = 30.0
_ATTEMPTS = 5
_LONGEST_PAUSE = 5.0
_REPLY_BYTES = 512 * 1024 * 1024
# The only way in which the wire tells one refusal from another.
_REFUSALS: tuple[tuple[type[RuleoutError], tuple[str, ...]], ...] = (
    (Conflict, ("head moved", "must equal current head", "already exists")),
    (NotFound, ("not found",)),
)


class Server:
    """One plain POST for each call, with no session."""

    def __init__(self, url: str, token: str | None = None):
        try:
            parts = urlsplit(url.strip())
            self._host, self._port = parts.hostname or "", parts.port
            valid = parts.scheme in ("http", "https") and self._host and not parts.username
        except ValueError:
            valid = False
        if not valid:
            raise BadInput(
                f"{URL_VARIABLE} must look like http://127.0.0.1:8765/mcp. "
                "A token goes in RULEOUT_TOKEN."
            )
        if token and not (token.isascii() and token.isprintable()):
            raise BadInput("RULEOUT_TOKEN holds characters that no token has. Copy it again.")
        self._secure = parts.scheme == "https"
        self._path = parts.path.rstrip("/") or "/mcp"
        self._headers = {"Content-Type": "application/json", "Accept": "application/json"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"
        self.url = f"{parts.scheme}://{parts.netloc}{self._path}"

    def call(self, tool: str, **arguments: Any) -> dict[str, Any]:
        """A tool's result. Its refusal is raised."""
        result = self._request("tools/call", {"name": tool, "arguments": arguments})
        try:
            text = str(result["content"][0]["text"])
            payload = None if result.get("isError") else dict(json.loads(text))
        except (LookupError, TypeError, ValueError, RecursionError):
            raise self.strange() from None
        if payload is not None:
            return payload
        kinds = (kind for kind, marks in _REFUSALS if any(mark in text.lower() for mark in marks))
        raise next(kinds, BadInput)(f"{self.url} refused: {clip(text, 600)}")

    def find(self, tool: str, **arguments: Any) -> dict[str, Any] | None:
        try:
            return self.call(tool, **arguments)
        except NotFound:
            return None

    def objects(self, key: str, tool: str, **arguments: Any) -> list[dict[str, Any]]:
        """The list of objects under one key of a tool's result."""
        found = self.call(tool, **arguments).get(key)
        if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
            raise self.strange()
        return found

    def is_ruleout(self) -> bool:
        """Whether the server keeps raw clients from writing the reserved attribute."""
        greeting = {
            "protocolVersion": "2024-11-05",
            "capabilities": {},
            "clientInfo": {"name": "ruleout", "version": __version__},
        }
        about = self._request("initialize", greeting).get("serverInfo")
        return isinstance(about, dict) and about.get("name") == "ruleout"

    def _request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        for attempt in range(1, _ATTEMPTS + 1):
            status, asked, data = self._post(body)
            if status not in (502, 503, 504) or attempt == _ATTEMPTS:
                break
            pause = float(asked) if asked.isdecimal() else 0.1 * 2**attempt
            time.sleep(min(pause, _LONGEST_PAUSE))
        if status in (401, 403):
            raise Unavailable(
                f"{self.url} answered {status}. Set RULEOUT_TOKEN to a token that allows this."
            )
        if status != 200:
            said = clip(data[:2000].decode(errors="replace"), 200)
            raise Unavailable(f"{self.url} answered {status} ({said}). Check {URL_VARIABLE}.")
        try:
            reply = dict(json.loads(data))
            if "error" in reply:
                raise Unavailable(f"{self.url} failed: {clip(str(reply['error']['message']), 600)}")
            return dict(reply["result"])
        except (LookupError, TypeError, ValueError, RecursionError):
            raise self.strange() from None

    def _post(self, body: str) -> tuple[int, str, bytes]:
        # http.client follows no redirect or proxy setting, so the token goes nowhere else.
        from http.client import HTTPConnection, HTTPException, HTTPSConnection

        connect = HTTPSConnection if self._secure else HTTPConnection
        try:
            with closing(connect(self._host, self._port, timeout=_SECONDS)) as connection:
                connection.request("POST", self._path, body, self._headers)
                response = connection.getresponse()
                data = response.read(_REPLY_BYTES + 1)
        except (OSError, HTTPException, UnicodeError) as error:
            raise Unavailable(
                f"no answer from {self.url}: {error}. Start the server, "
                f"or unset {URL_VARIABLE} to use the local store."
            ) from None
        if len(data) > _REPLY_BYTES:
            raise Unavailable(f"{self.url} sent more than the limit of {_REPLY_BYTES:,} bytes.")
        return response.status, response.getheader("Retry-After", ""), data

    def strange(self) -> Unavailable:
        return Unavailable(
            f"{self.url} does not answer as a hashharness server does. Check {URL_VARIABLE}."
        )


def server() -> Server | None:
    """The server that the environment names, if it names one."""
    url = os.environ.get(URL_VARIABLE)
    return Server(url, os.environ.get("RULEOUT_TOKEN", "").strip()) if url else None


def fetched(project: Project, case_id: str) -> Store:
    """A work package from the server that the environment names, verified and in memory."""
    source = server()
    assert source
    from ruleout.ledger.signing.bundles import cause_of

    items = _items(source, case_id)
    history = source.objects("versions", "get_schema_history")
    offered = foreign.Source(
        places=items,
        read=items.__getitem__,
        version=lambda sha: source.find("get_schema_version", record_sha256=sha),
        schema_head=history[-1].get("record_sha256") if history else None,
        heads={},
    )
    store = open_store(MEMORY)
    try:
        found = foreign.contents(offered, project._progress, is_ruleout=source.is_ruleout())
        restore(store, found.versions, found.items)
        # A deleted record that nothing links to shows only in the server's own check.
        checks = source.objects("items", "verify_work_package", work_package_id=case_id)
        if failed := next((check for check in checks if not check.get("ok")), None):
            raise Damage(f"record {failed.get('record_sha256')}: {failed.get('errors')}")
    except (Conflict, Damage) as error:
        store.close()
        raise Damage(
            f"{case_id} at {source.url} does not verify (TC30 records-verify):"
            f" {cause_of(error.message)}."
        ) from None
    except BaseException:
        store.close()
        raise
    return store


def _items(source: Server, case: str) -> dict[str, dict[str, Any]]:
    """The items of the package and of each one that it links to, by record hash."""
    items: dict[str, dict[str, Any]] = {}
    packages = [case]
    for name in packages:
        fresh = source.objects("items", "get_work_package", work_package_id=name)
        items |= {str(item.get("record_sha256")): item for item in fresh}
        links = (item["links"] for item in fresh if isinstance(item.get("links"), dict))
        for sha in sorted({sha for each in links for sha in targets_of(each)} - items.keys()):
            target = source.find("get_item_by_record_sha256", record_sha256=sha)
            if target and (other := str(target.get("work_package_id"))) not in packages:
                packages.append(other)
    if not items:
        raise NotFound(
            f"{source.url} has no work package {clip(case, 80)!r}. Check the name, "
            f"or unset {URL_VARIABLE} to use the local store."
        )
    return items
