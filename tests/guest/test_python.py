# SPDX-License-Identifier: GPL-2.0
"""Python's frames, in Debian's stripped CPython. tests/runtimes has the other versions."""

import pytest

from vm import build, conda, debian, host
from vm.guest import Guest

from . import python, reader
from .chains import shares
from .outputs import MS, Line, Profile, parse_script, weight
from .programs import warnings
from .reader import Trace

PYTHON = "/usr/bin/python3.11"

pytestmark = pytest.mark.icount


@pytest.fixture(autouse=True)
def installed(guest: Guest) -> None:
    guest.install("python3")


@pytest.mark.each_kernel("6.1-compat", "6.12")
def test_python_frames_are_those_of_the_wait(guest: Guest) -> None:
    python.check_places_among_native_frames(python.check_each_way(guest, PYTHON))
    python.check_alternating_callers(guest, PYTHON)


def test_python_frames_of_open_waits(guest: Guest) -> None:
    pid, stacks = python.check_open_waits(guest, PYTHON)
    if not conda.is_available() or guest.kernel.arch != "amd64":
        pytest.skip("the comparison with py-spy needs micromamba and x86-64")
    python.compare_with_py_spy(guest, pid, stacks)


def test_python_frames_of_samples_and_wakers(guest: Guest) -> None:
    python.check_samples_and_wakers(guest, PYTHON)


def test_gil_is_told_from_other_locks_and_has_its_holder(guest: Guest) -> None:
    python.check_gil(guest, PYTHON)


@pytest.mark.only_on("6.12")
def test_mutex_of_a_program_that_has_python_linked_in_is_not_the_gil(guest: Guest) -> None:
    [library] = debian.tree("libpython3.11-dev").rglob("config-*/libpython3.11.a")
    program = "build/stacks/embeds_python"
    build.make("-f", "tests/tests.mk", program, f"PYTHON_LIBRARY={library}")
    guest.write("server", (host.TOP / program).read_bytes())
    profile = Trace(guest, "-- ./server").finish()
    assert any(python.frames(wait.line["user"]) for wait in python.sleeps(profile))
    [wait] = [wait for wait in profile.under("pthread_mutex_lock") if wait.sleep_ns > 100 * MS]
    assert (wait.line["cause"], wait.line["object"]["name"]) == ("lock", "server_lock")


def test_sqlite_waits_for_a_lock_in_its_busy_handler(guest: Guest) -> None:
    guest.write("busy.py", b"""if True:
        import sqlite3
        first, second = (sqlite3.connect("db", timeout=0.5, isolation_level=None) for _ in "12")
        first.execute("begin immediate")
        second.execute("begin immediate")
    """)
    profile = Trace(guest, f"-- {PYTHON} -S busy.py").finish(status=1)
    assert weight(python.sleeps(profile)) > 400 * MS
    assert {wait.line["cause"] for wait in python.sleeps(profile)} == {"lock"}


def test_why_leads_from_the_gil_to_the_thread_that_has_it(guest: Guest) -> None:
    profile, _ = python.trace(guest, PYTHON, "gil", "--why --object GIL")

    def ends_in_hog(links: list[Line]) -> bool | None:
        if "starved" not in python.functions(links[0]["user"]):
            return None
        return links[-1]["cause"] == "on-cpu" and "hog" in python.functions(links[-1]["user"])

    found = shares(profile, ends_in_hog)
    # The reader finds the GIL in the first wait that it sees, and those until then have no holder.
    assert found[True] > 70, found


def test_python_script_that_is_gone_before_the_reader_looks(guest: Guest) -> None:
    python.put_script(guest)
    script = f"{PYTHON} -S {python.SCRIPT} once"
    stop = "kill -STOP $PPID"
    tracing = Trace(guest, f"-- sh -c '{stop}; {script}; kill -CONT $PPID'")
    [sleep] = python.sleeps(tracing.finish())
    assert [python.frames(sleep.line["user"])] == python.told(tracing.job.stdout())


def test_python_under_another_name_in_a_container_over_intervals(guest: Guest) -> None:
    guest.run(f"cp {PYTHON} service")
    script = python.start(guest, "unshare -mpf env PYTHONHOME=/usr ./service", "gate each each")
    job = reader.start(guest, f"--threshold 0 --interval 1s -o part.jsonl -p {script.pid}")
    guest.run("until ls part*.jsonl; do sleep 0.2; done")
    script.release()
    stacks = python.told(script.job.wait().stdout)
    job.wait()
    files = guest.run("ls part*.jsonl").stdout.split()
    waits = [w for file in files for w in python.sleeps(Profile(guest.read(file).decode()))]
    # A sleep that spans two intervals is in both.
    seen = [python.frames(wait.line["user"]) for wait in waits if wait.user]
    assert len(files) > 1 and set(map(tuple, seen)) == set(map(tuple, stacks))


def test_python_in_the_report_in_script_and_in_recordings(guest: Guest) -> None:
    python.put_script(guest)
    command = f"{PYTHON} -S {python.SCRIPT} once"
    guest.run(f"offcpu-read -o a.offcpu -o a.jsonl -- {command}")
    live = Profile(guest.read("a.jsonl").decode())
    again = Profile(guest.run("offcpu-read -i a.offcpu --format json").stdout)
    [sleep] = python.sleeps(again)
    assert sleep.line == python.sleeps(live)[0].line
    line = python.frames(sleep.line["user"])[0][2]

    report = guest.run("offcpu-read -i a.offcpu --format report").stdout
    assert f"once > plain (frames.py:{line}) > clock_nanosleep" in " ".join(report.split())
    text = guest.run("offcpu-read -i a.offcpu --format script").stdout
    assert any("plain" in record.frames for record in parse_script(text))
    assert f" plain ({python.SCRIPT}:{line})\n" in text

    [native] = python.sleeps(Trace(guest, f"--runtimes none -- {command}").finish())
    assert not python.frames(native.line["user"]) and "_PyEval_EvalFrameDefault" in native.user


def test_damaged_python_frames_are_marked_or_left_out(guest: Guest) -> None:
    profile, _ = python.trace(guest, PYTHON, "damaged")
    cycle, wild, misnamed = python.sleeps(profile)
    assert cycle.line["truncated"] and len(python.frames(cycle.line["user"])) == 1024
    assert wild.line["truncated"] and wild.user[-2:] == ["with_word", "damaged"]
    assert not python.frames(misnamed.line["user"]) and misnamed.user[-1] == "_start"
    [warning] = warnings(profile)
    assert "Python frames that make no sense" in warning


def test_unknown_python_gets_a_warning_and_no_guess(guest: Guest) -> None:
    # Under its usual name, so that the module does walk it.
    guest.write("patch.py", b"""if True:
        import ctypes, sys
        version = ctypes.c_char.in_dll(ctypes.pythonapi, "Py_Version")
        around = ctypes.string_at(ctypes.addressof(version), 64)
        program = open(sys.executable, "rb").read()
        assert program.count(around) == 1
        open("python3.11", "wb").write(program.replace(around, around[:2] + b"c" + around[3:]))
    """)
    guest.run(f"{PYTHON} -S patch.py && chmod +x python3.11")
    profile, _ = python.trace(guest, "PYTHONHOME=/usr ./python3.11", "once")
    [sleep] = python.sleeps(profile)
    assert not python.frames(sleep.line["user"]) and not sleep.line["truncated"]
    [warning] = warnings(profile)
    assert "/tmp/python3.11 is not a release of CPython 2.7 or 3.6 to 3.14" in warning
