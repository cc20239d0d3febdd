# SPDX-License-Identifier: GPL-2.0
"""Gives each test a folder of its own, and those that want one a browser."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import pytest
from selenium.webdriver import Chrome

from . import browsers

pytest.register_assert_rewrite("views.reader", "views.tasks")


@pytest.fixture(autouse=True)
def own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def browser() -> Iterator[Chrome]:
    with contextlib.ExitStack() as stack:
        chrome = browsers.start()
        stack.callback(chrome.quit)
        yield chrome
