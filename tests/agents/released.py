"""The settings that ruleout 0.1.0 wrote for `setup CLIENT --hold-edits --as hashharness`."""

import json
from pathlib import Path

from ruleout.agents.clients import CLIENTS


def set_up_by_the_release(name):
    client = CLIENTS[name]
    files = json.loads(Path(__file__).with_name("setup-0.1.0.json").read_text())
    Path(client.folder).mkdir()
    for file in {client.servers_file, client.hooks_file, f"{client.folder}/ruleout-setup.json"}:
        Path(file).write_text(files[file])
