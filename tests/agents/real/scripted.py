"""Run a coding agent against a scripted model, and print what the agent sent to that model.

The tests start this file under `unshare -n` and `env -i`, so the agent can reach nothing but the
server below. Standard input is `{"command": [...], "steps": [...]}`. A step is a tool's name and
its arguments. The model takes one for each request, and then says that it is done.
"""

import json
import re
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8080  # always free, in a network namespace of its own


def for_codex(request, number):
    # Codex hands a command back after ten seconds, ended or not. A step may ask to be left so.
    last = {key: value for item in request["input"] for key, value in item.items()}
    running = re.search(r"running with session ID (\d+)", str(last.get("output")))
    waits = running and "yield_time_ms" not in last["arguments"]
    step = ("write_stdin", {"session_id": int(running[1])}) if waits else next(steps, None)
    said = [{"type": "output_text", "text": "Done."}]
    item = {"type": "message", "role": "assistant", "id": f"m{number}", "content": said}
    if step:
        name, arguments = step
        namespace, _, name = name.rpartition(".")
        item = {"type": "function_call", "call_id": f"{name}{number}", "name": name}
        item |= {"arguments": json.dumps(arguments), "namespace": namespace or None}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"r{number}"}},
    ]


def for_gemini(request, number):
    step = next(steps, None)
    part = {"functionCall": {"name": step[0], "args": step[1]}} if step else {"text": "Done."}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        speak = for_codex if self.path.endswith("/responses") else for_gemini
        requests.append(request)
        events = speak(request, len(requests))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {json.dumps(event)}\n\n" for event in events).encode())


if __name__ == "__main__":
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("there is a network here, so no agent is started")
    job = json.load(sys.stdin)
    steps, requests = iter(job["steps"]), []
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    done = subprocess.run(
        job["command"], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=400
    )
    printed = done.stdout + done.stderr
    json.dump({"code": done.returncode, "printed": printed, "requests": requests}, sys.stdout)
