# SPDX-License-Identifier: GPL-2.0
"""--live, in a real terminal: tmux."""

import re
import time
from pathlib import Path

import pytest

from vm.guest import TIMEOUT_S, Guest

from .outputs import SECOND, Profile, weight

TMUX = "LANG=C.UTF-8 tmux"
MODES = "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"


class Terminal:
    """A shell in a window of 100 by 30."""

    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        guest.install("tmux", "ncurses-base")
        # The guest has the host's libc.
        locale = next(Path("/usr/lib/locale").glob("C.[uU]*/LC_CTYPE"))
        guest.write(str(locale), locale.read_bytes())
        self.tmux("new-session -d -x 100 -y 30 'PS1=shell: sh -i' \\; set status off")
        self.wait_for("shell:")
        self.modes = self.state()

    def tmux(self, arguments: str) -> str:
        return self.guest.run(f"{TMUX} {arguments}").stdout

    def state(self) -> str:
        return self.tmux(f"display -p '{MODES}'; stty -g <$({TMUX} display -p '#{{pane_tty}}')")

    def press(self, keys: str) -> None:
        self.tmux(f"send-keys {keys}")

    def wait_for(self, pattern: str) -> re.Match[str]:
        deadline = time.monotonic() + TIMEOUT_S
        while not (found := re.search(pattern, shown := self.tmux("capture-pane -p"), re.M)):
            assert time.monotonic() < deadline, shown
        return found

    def start(self, arguments: str = "") -> None:
        self.press(f"'clear; offcpu-read --live {arguments}; echo status $?' Enter")
        self.wait_for("blocked now")

    def check_restored(self, pattern: str) -> None:
        self.wait_for(pattern)
        assert self.state() == self.modes


@pytest.mark.slow
def test_live_screen_shows_narrows_and_saves_a_thread_that_is_still_blocked(guest: Guest) -> None:
    terminal = Terminal(guest)
    guest.run("mkfifo queue; cp /bin/busybox ./cat")
    guest.start("exec sleep 1000 <>queue")
    terminal.start()
    guest.start("exec ./cat queue")
    # It has not woken since, so no finished wait could have shown it.
    terminal.wait_for(r"^ +\d\.\d\d .* 1 +[3-9]\.\d\d s +cat +\d+% pipe /tmp/queue")
    terminal.wait_for(r"^pipe +.*█ +1\.00 +1\.00$")

    terminal.press("o o o Space")
    paused = terminal.wait_for(r"(?s)^(\S+ [\d:]+) +PAUSED.*blocked now\* +program[^\n]*\n(.*?)\n")
    assert " cat " in paused[2]
    terminal.press("Enter")
    terminal.wait_for(r"only cat\n.* object +most of it\n.* /tmp/queue")
    terminal.press("t")
    terminal.wait_for(r"(?s)stacks? of /tmp/queue.*cat, pipe\n.*pipe_read")
    terminal.press("BSpace BSpace Right Right")
    terminal.wait_for(r"idle threads\n.* place +most of it")
    terminal.tmux("resize-window -x 8 -y 3")
    terminal.wait_for(r"\A.{8}\n.*\n\? help\n\Z")
    terminal.tmux("resize-window -x 160 -y 40")
    terminal.wait_for(rf"\A{paused[1]} (.*\n){{39}}\? help.* i idle\n\Z")
    terminal.wait_for(r"^.{140,}peak$")

    terminal.press("s")
    name = terminal.wait_for(r"Saved .* as \./(live-.*\.offcpu)")[1]
    terminal.press("Space")
    terminal.wait_for(rf"\A(?!{paused[1]})\S+ [\d:]+  \d")
    terminal.press("q")
    terminal.check_restored(rf"(?s)Traced \d+ intervals.*saved \./{name}.*status 0")
    command = f"offcpu-read -i {name} --comm cat --cause pipe --format json"
    saved = Profile(guest.run(command).stdout)
    assert 3 * SECOND <= weight(saved.waits) and saved.waits[-1].line["open_end"]


def test_live_screen_has_the_findings_and_enter_shows_a_chain(guest: Guest) -> None:
    terminal = Terminal(guest)
    guest.start("hang server 127.0.0.1 deadlock & sleep 0.5; exec hang client 127.0.0.1")
    terminal.start()
    terminal.wait_for(r"^1\. DEADLOCK: 2 threads")
    terminal.press("Space Up Up Up Up Up Up Enter")
    terminal.wait_for(r"-> .*auditor .* waits for a lock on accounts")
    terminal.press("BSpace")
    terminal.wait_for("blocked now")
    terminal.press("q")
    terminal.check_restored("status 0")


@pytest.mark.slow
def test_live_screen_restores_the_terminal_on_every_way_out(guest: Guest) -> None:
    terminal = Terminal(guest)
    terminal.start("-p 1")
    assert terminal.state() != terminal.modes
    terminal.press("C-c")
    terminal.check_restored("status 0")
    # With job control, the shell could see the stop and take the terminal back.
    terminal.press("'set +m' Enter")
    # Signals that come at the same moment count as one.
    for signals, status in (("TERM", "0"), ("SEGV", "139"), ("STOP INT TERM HUP CONT", "0")):
        terminal.start("-p 1")
        guest.run(f"pid=$(pidof offcpu-read); for name in {signals}; do kill -$name $pid; done")
        terminal.check_restored(f"status {status}")
    terminal.press("'set -m' Enter")
    terminal.start("-p 1")
    terminal.press("C-z")
    terminal.check_restored("Stopped")
    terminal.press("fg Enter")
    terminal.wait_for("blocked now")
    terminal.press("q")
    terminal.check_restored("Traced")
    terminal.press(
        "'clear; offcpu-read --live -p 1 1; offcpu-read --live -p 99999; echo status $?' Enter"
    )
    terminal.check_restored(r"(?s)Traced.*there is no process.*status 1")
    terminal.press("'clear; TERM=dumb offcpu-read --live' Enter")
    terminal.check_restored("cannot move the cursor")


@pytest.mark.icount
def test_pids_from_pidof_are_all_traced(guest: Guest) -> None:
    """The last number is a PID or SECONDS, and the processes that run decide which."""
    guest.run("cp $(which naps) two; cp two three")
    for name in ("two", "two", "three", "three", "three"):
        guest.start(f"exec ./{name} 1 100000000000")
    guest.run("until [ $(pidof two three | wc -w) = 5 ]; do usleep 1000; done")
    for name, count in (("two", 2), ("three", 3)):
        for pids in (f"$(pidof {name})", f'"$(pidof {name})"'):
            for rest, length in (("2", " for 2.00 s"), ("-- true", " until true ends")):
                said = guest.run(f"offcpu-read -o out -p {pids} {rest}").stderr
                assert f"Tracing {count} processes with {count} threads{length}." in said
    job = guest.start("exec offcpu-read -o out -p $(pidof two)")
    job.wait_for("Tracing 2 processes with 2 threads. Ctrl-C")
