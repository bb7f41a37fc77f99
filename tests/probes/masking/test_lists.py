import subprocess
import sys
from pathlib import Path

import pytest

from tests.probes.masking.lists import faults

VALUE = "Zk8qP2vX7m" + "N4tR9wLs3B"


@pytest.mark.parametrize("name", ["secrets", "ordinary"])
def test_under_one_line_in_twenty_comes_out_wrong(name):
    lines, wrong = faults(name)
    assert len(lines) >= 100
    assert len(wrong) < 0.05 * len(lines), wrong


def shown(story, text):
    Path("text").write_text(text + "\n")
    story.opened()("observe --source deployed-config -- cat text")
    return story.text("show E1")


@pytest.mark.parametrize(
    "place",
    [
        "MAILGUN_KEY=VALUE",
        "PGPASS=VALUE",
        '{"name":"SMTP_PASSWORD","value":"VALUE"}',
        "shop:VALUE@tcp(mysql:3306)/orders",
        "    client-key-data: VALUE",
    ],
)
def test_an_observed_secret_is_not_stored(story, place):
    assert VALUE not in shown(story, place.replace("VALUE", VALUE))


@pytest.mark.parametrize(
    "text",
    [
        "test_change_password: PASSED",
        "secret: not set",
        "checks_pass=5678",
        "find /srv/mysql -type f -print",
        "+    token = lexer.next()",
        '-    password = form["password"]',
        "+    rows.sort(key=lambda x: x.id)",
    ],
)
def test_observed_ordinary_text_is_stored_whole(story, text):
    assert text in shown(story, text)


@pytest.mark.usefixtures("unmeasured")
def test_plain_text_loads_no_further_rules():
    script = (
        "import sys; from ruleout.masking import Masker;"
        "Masker().mask('grep -c ERROR /var/log/shop/app-2026-03-02.log: 96 orders go missing');"
        "print(*(name for name in sys.modules if '.masking.' in name))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["ruleout.masking.secrets"]
