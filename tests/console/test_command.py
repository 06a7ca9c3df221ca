import json
import sys
import webbrowser
from types import SimpleNamespace

import pytest

from tieout_cli.commands import console
from tieout_cli.main import main

LINK = {"url": "http://127.0.0.1/sign-in/abc"}


@pytest.mark.parametrize("terminal, flags, opens", [(True, [], True), (False, [], False), (True, ["--json"], False)])
def test_a_browser_is_opened_only_for_a_person_at_a_terminal(monkeypatch, capsys, terminal, flags, opens):
    opened = []
    monkeypatch.setattr(console, "connect", lambda args: SimpleNamespace(project="shop", post=lambda *_, **__: LINK))
    monkeypatch.setattr(webbrowser, "open", opened.append)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    assert main(["console", *flags]) == 0
    printed = capsys.readouterr().out
    assert (json.loads(printed) if flags else {"url": printed.strip()}) == LINK
    assert opened == [LINK["url"]] * opens
