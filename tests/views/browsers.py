# SPDX-License-Identifier: GPL-2.0
"""Starts headless browsers that have no use for a network."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from selenium.webdriver import Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service

FLAGS = (
    "headless",
    "window-size=1366,800",
    "no-first-run",
    "disable-quic",
    "disable-sync",
    "disable-background-networking",
    "disable-component-update",
    "disable-dev-shm-usage",
    # speedscope draws with WebGL.
    "use-angle=swiftshader",
    "enable-unsafe-swiftshader",
)
FIREFOX_SETTINGS = {"marionette.port": 0, "network.dns.disabled": True}
FIREFOX_START_S = 180


def start() -> Chrome:
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert browser and driver, "run tests/vm/need test"
    options = ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # It refuses to start as root with its sandbox.
    for flag in FLAGS + (("no-sandbox",) if os.geteuid() == 0 else ()):
        options.add_argument(f"--{flag}")
    return Chrome(service=Service(driver), options=options)


class Firefox:
    """Debian has no geckodriver, so this speaks Firefox's own protocol, Marionette."""

    def __init__(self, connection: socket.socket) -> None:
        self._stream = connection.makefile("rwb")
        self._receive()
        self._call("NewSession")
        self._call("SetWindowRect", width=1280, height=800)

    def _receive(self) -> Any:
        size = b""
        while (byte := self._stream.read(1)) != b":":
            assert byte, "Firefox has closed the connection"
            size += byte
        return json.loads(self._stream.read(int(size)))

    def _call(self, command: str, **arguments: Any) -> Any:
        message = json.dumps([0, 1, f"WebDriver:{command}", arguments]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def open(self, address: str) -> None:
        self._call("Navigate", url="about:blank")
        self._call("Navigate", url=address)

    def run(self, script: str, *arguments: Any) -> Any:
        return self._call("ExecuteScript", script=script, args=arguments)["value"]

    def text(self, selector: str) -> str:
        return str(self.run("return document.querySelector(arguments[0]).textContent", selector))

    def click(self, selector: str) -> None:
        found = self._call("FindElement", using="css selector", value=selector)["value"]
        self._call("ElementClick", id=next(iter(found.values())))

    def drag(self, begin: Sequence[int], end: Sequence[int]) -> None:
        moves = [{"type": "pointerMove", "x": x, "y": y} for x, y in (begin, end)]
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        steps = [moves[0], down, moves[1], up]
        self._call("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])


@contextlib.contextmanager
def firefox() -> Iterator[Firefox]:
    """Its profile is a new folder in the current one."""
    program, folder = shutil.which("firefox-esr"), Path("firefox").resolve()
    assert program, "run tests/vm/need slow"
    folder.mkdir()
    (folder / "user.js").write_text(
        "".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in FIREFOX_SETTINGS.items())
    )
    port, deadline = folder / "MarionetteActivePort", time.monotonic() + FIREFOX_START_S
    with subprocess.Popen(
        [program, "--headless", "--marionette", "--no-remote", "--profile", folder],
        env=os.environ | {"HOME": str(folder)},
    ) as process:
        try:
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "it did not start"
                time.sleep(0.1)
            with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()
