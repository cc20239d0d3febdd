# SPDX-License-Identifier: GPL-2.0
"""Stacks of code that has no tables, has odd ones, or has been moved."""

import re

import pytest

from vm import host
from vm.guest import Guest

from .outputs import MS, Profile, Wait
from .programs import CHAIN, built, put, sleep_in, sleeps_of, truncated, warnings, whole
from .reader import Trace
from .workloads import Gated

pytestmark = pytest.mark.icount


@pytest.fixture(autouse=True)
def on_x86(guest: Guest) -> None:
    if guest.kernel.arch != "amd64":
        pytest.skip("these programs are for x86-64")


def long_sleeps(profile: Profile) -> list[Wait]:
    return [wait for wait in profile.waits if wait.state == "S" and wait.duration_ns > 50 * MS]


def check_realigned(guest: Guest, program: str) -> None:
    """Only its table shows that function's frame."""
    command = f"{program} realigned"
    profile = Trace(guest, f"--threshold 0 -- sh -c '{command} & {command}; wait'").finish()
    preempted = profile.under("realigned")
    assert preempted and all(whole(wait) == ["realigned", *CHAIN] for wait in preempted)
    assert not warnings(profile)


def test_assembly_without_a_frame_has_its_caller_or_a_mark(guest: Guest) -> None:
    profile = Trace(guest, f"-- {put(guest, 'odd_code')} bare opaque").finish()
    bare, opaque = long_sleeps(profile)
    assert whole(bare) == ["bare", *CHAIN]
    assert truncated(opaque) == ["opaque"]
    assert "/tmp/odd_code, which has no unwind table" in profile.stderr


def test_generated_code_without_a_frame_is_marked_and_loses_no_caller_unseen(guest: Guest) -> None:
    waits = long_sleeps(Trace(guest, f"-- {put(guest, 'frameless')}").finish())
    inner = ["called_back", "[unknown]"]
    assert [whole(wait) for wait in waits[:2]] == [[*inner, "run_generated", "main", "_start"]] * 2
    assert [truncated(wait) for wait in waits[2:]] == [inner] * 2


@pytest.mark.parametrize("program", ["primitives-musl", "primitives-musl-static"])
def test_musl_has_the_frames_and_causes_of_glibc(guest: Guest, program: str) -> None:
    guest.install("musl")

    def waits_of(name: str) -> list[tuple[list[str], str, bool]]:
        own = re.compile("in_.*|other|handler|main")
        profile = Trace(guest, f"-- {put(guest, name)}").finish()
        assert not warnings(profile)
        return sorted(
            (list(filter(own.fullmatch, whole(wait))), wait.line["cause"], "holder" in wait.line)
            for wait in long_sleeps(profile)
        )

    expected = waits_of("primitives")
    assert len(expected) == 11 and (["in_mutex", "main"], "lock", True) in expected
    assert waits_of(program) == expected


def test_unwind_table_that_goes_on_after_a_terminator(guest: Guest) -> None:
    """BOLT writes such tables. Here the entry of the PLT is cleared, which precedes the others."""
    path = built("odd_code", "amd64")
    sections = host.run("readelf", "-SW", path)
    plt, table = (re.findall(rf" \{name} +\w+ +(\w+) (\w+)", sections)[0]
                  for name in (".plt", ".eh_frame"))
    [(at, size)] = re.findall(rf"(\w+) (\w+) \w+ FDE \S+ pc={plt[0]}",
                              host.run("readelf", "-wf", path))
    program, start = bytearray(path.read_bytes()), int(table[1], 16) + int(at, 16)
    program[start:start + 4 + int(size, 16)] = bytes(4 + int(size, 16))
    guest.write("patched", bytes(program))
    check_realigned(guest, "./patched")


def test_code_that_was_moved_to_anonymous_memory_keeps_its_names(guest: Guest) -> None:
    command = f"{put(guest, 'odd_code')} moved"
    profile, [followed] = sleeps_of(guest, command)
    workload = Gated(guest, command)
    trace = Trace(guest, f"-p {workload.pid}")
    [nap] = workload.run()
    assert whole(followed) == whole(sleep_in(trace.finish(), nap)) == CHAIN
    assert "JIT" not in profile.stderr


@pytest.mark.each_kernel("6.1-compat", "6.12")
def test_frame_that_is_found_through_a_scratch_register(guest: Guest) -> None:
    check_realigned(guest, put(guest, "odd_code"))


def test_long_mangled_name_and_lines_under_zstd(guest: Guest) -> None:
    _, [wait] = sleeps_of(guest, f"{put(guest, 'odd_code')} long")
    assert whole(wait)[0] == "abcdefghij" * 112

    profile, [wait] = sleeps_of(guest, put(guest, "chain-pie.zstd"), options="--lines")
    has_lines = any(frame.get("file", "").endswith("chain.c") for frame in wait.line["user"])
    # elfutils reads zstd from 0.189.
    assert has_lines != any("no lines" in line and "zstd" in line for line in warnings(profile))
