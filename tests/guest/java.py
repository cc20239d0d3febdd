# SPDX-License-Identifier: GPL-2.0
"""What must hold for the frames of every version of HotSpot. `home` is its folder in the guest."""

import re
from collections.abc import Iterable

from vm.guest import Guest

from . import workloads
from .outputs import MS, Line, Profile, Wait, has_run, weight
from .programs import built, put, warnings
from .reader import Trace

NR_WAYS = 11
CAUSE = re.compile(r"(sleep|idle|lock|child|network): ")

Stack = list[tuple[str, str, int]]


def put_classes(guest: Guest, name: str) -> None:
    for path in built(f"{name}.class", "amd64").parent.glob(f"{name}*.class"):
        guest.write(path.name, path.read_bytes())


def start(guest: Guest, java: str, steps: str) -> workloads.Gated:
    put(guest, "libframes.so")
    put_classes(guest, "Frames")
    return workloads.Gated(guest, f"{java} Frames {steps}")


def frames(user: Iterable[Line]) -> Stack:
    """As jstack prints them: a frame with no line has no file."""
    return [
        (f["name"], f["file"] if "line" in f else "", f.get("line", 0))
        for f in user if f.get("lang") == "java"
    ]


def jstack(guest: Guest, home: str, pid: int) -> dict[int, tuple[str, Stack]]:
    """Each thread's name and frames."""
    guest.run(f"{home}/bin/jstack -J-Dfile.encoding=UTF-8 {pid} >jstack.txt", timeout=300)
    found = {}
    # The JVM writes the two halves of a character beyond 16 bits one by one.
    text = guest.read("jstack.txt").decode(errors="surrogatepass")
    for block in text.encode("utf-16", "surrogatepass").decode("utf-16").split("\n\n"):
        if head := re.match(r'"(.*)" .*nid=(\w+)', block):
            lines = re.findall(r"\tat (\S+)\((?:\S+/)?(?:(\S+):(\d+)|.*)\)", block)
            # The name of a generated class ends in its address, or its hash.
            found[int(head[2], 0)] = head[1], [
                (re.sub(r"/\w+\.", ".", name), file, int(line or 0)) for name, file, line in lines
            ]
    return found


def check_blocked_threads(guest: Guest, home: str, flags: str = "") -> Profile:
    program = start(guest, f"{home}/bin/java {flags}", "stuck gate once rest")
    tracing = Trace(guest, f"-p {program.pid}")
    program.release()
    program.job.wait_for("resting")
    guest.run("sleep 0.1")
    profile = tracing.stop()
    assert not warnings(profile)
    [ended] = [w for w in profile.under("call_back") if w.comm == "main" and w.sleep_ns > 40 * MS]
    assert own_frames(ended) == ["Frames.fromC", "Frames.throughC", "Frames.main"]
    theirs = jstack(guest, home, program.pid)
    # A monitor's waiter wakes each second to check it, so its last wait can be too short for a
    # record. Its longest never is. Other threads have moved on, and jstack sees their last wait.
    by_length = sorted(profile.waits, key=lambda wait: wait.sleep_ns)
    named = {wait.comm: wait for wait in by_length if CAUSE.match(wait.comm)}
    last = [w for w in profile.waits if w.time_ns == profile.end_ns and frames(w.line["user"])]
    ours = {wait.tid: wait for wait in [*last, *named.values()]}
    for tid, wait in ours.items():
        assert not wait.line["truncated"], wait
        assert frames(wait.line["user"]) == theirs[tid][1]
        assert wait.comm.startswith(theirs[tid][0].rstrip("?\ufffd")), wait
    assert {name: wait.line["cause"] for name, wait in named.items()} == {
        name: name.partition(":")[0] for name in named
    }
    assert len(named) == NR_WAYS, ", ".join(named) + program.job.stderr()
    assert "sleep: in a monitor \u7b49\U0001f634" in named

    for kind in ("monitor", "ReentrantLock"):
        name = named[f"lock: for a {kind}"].line["object"]["name"]
        assert name.startswith(f"{kind} in Frames.lambda$stuck$")

    through_c = [name for name in named["sleep: called from C"].user if "rames" in name
                 or name == "call_back"]
    assert has_run(through_c, "Frames.fromC", "call_back", "Java_Frames_throughC",
                   "Frames.throughC")
    for name in ("idle: in compiled code", "idle: in code that was dropped"):
        inlined = {frame["name"] for frame in named[name].line["user"] if frame.get("inlined")}
        assert {"Frames.pause", "Frames.inner"} <= inlined, named[name]
    return profile


def check_deadlocks(guest: Guest, home: str, flags: str = "") -> None:
    """jstack does not see the one among class initialisers."""
    put_classes(guest, "Deadlocks")
    program = guest.start(f"exec {home}/bin/java {flags} Deadlocks")
    program.wait_for("stuck", timeout=300)
    profile = Trace(guest, f"--why -p {program.pid} 0.3").finish()
    ours = {frozenset(t["comm"] for t in line["threads"]) for line in profile.lines("deadlock")}
    jstack(guest, home, program.pid)
    theirs = set()
    for part in guest.read("jstack.txt").decode().split("Found one Java-level deadlock")[1:]:
        theirs.add(frozenset(re.findall(r'held by "(.*)"', part)))
    assert len(theirs) == 3 and ours == theirs | {frozenset({"classes-a", "classes-b"})}
    [queued] = [wait for wait in profile.waits if wait.comm == "queued"]
    assert queued.line["holder"]["comm"] == "locks-a"
    classes = [wait for wait in profile.waits if wait.comm.startswith("classes-")]
    assert all(w.line["cause"] == "lock" and "<clinit>" in w.line["object"]["name"]
               for w in classes)


def own_frames(wait: Wait) -> list[str]:
    return [name for name in wait.user if name.startswith("Frames")]


def check_alternating_callers(guest: Guest, home: str, flags: str = "") -> None:
    program = start(guest, f"{home}/bin/java {flags}", "gate alternate rest")
    tracing = Trace(guest, f"--threshold 0 -p {program.pid}")
    program.release()
    program.job.wait_for("resting", timeout=300)
    profile = tracing.stop()
    calls = re.findall(r"^called (\d+) (\d+) (\w+) (\w+)$", program.job.stdout(), re.MULTILINE)
    parked = [wait for wait in profile.waits if wait.comm == "main" and wait.state == "S"]
    whole = []
    for first, last, caller, made in calls:
        true = ["Frames.pause", f"Frames${made}.run", f"Frames.{caller}", "Frames.callOne",
                "Frames.alternate", "Frames.main"]
        for wait in parked:
            if int(first) <= wait.begin_ns and wait.time_ns <= int(last):
                seen = own_frames(wait)
                if wait.line["truncated"]:
                    assert " ".join(seen) in " ".join(true), wait
                else:
                    # The JVM itself may wait anywhere on the way.
                    assert seen == true[-len(seen):], wait
                    whole += [wait] * (seen == true)
    print(f"{len(whole)} of {len(calls)} are whole")
    assert len(whole) > len(calls) / 2
    assert any(f.get("inlined") for wait in whole for f in wait.line["user"])
    # Nothing is unloaded from here on. These are all threads' waits, preemptions included.
    later = [wait for wait in profile.waits if wait.time_ns > int(calls[-100][0]) and not wait.open]
    assert weight(wait for wait in later if wait.line["truncated"]) < 0.01 * weight(later)
