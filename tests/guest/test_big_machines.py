# SPDX-License-Identifier: GPL-2.0
"""What large servers have: several NUMA nodes, isolated CPUs, and sometimes a slow clock."""

import re

import pytest

from . import python
from .reader import Trace

# Its last CPU is isolated, and each CPU is a node.
pytestmark = pytest.mark.machine(cpus=3, sockets=3, nodes=3, memory_mb=1536, cmdline="isolcpus=2")
CLOCK = "/sys/devices/system/clocksource/clocksource0/current_clocksource"
# Computing makes the kernel scan a process's memory.
SLEEPER_BESIDE_A_SPINNER = """
import threading, time
def nap(): time.sleep(1)
def rounds():
    for _ in range(6): nap()
sleeper = threading.Thread(target=rounds)
sleeper.start()
while sleeper.is_alive(): pass
"""


def hinting_faults(guest):
    return int(re.search(rb"numa_hint_faults (\d+)", guest.read("/proc/vmstat"))[1])


@pytest.fixture
def balancing(guest):
    if not guest.kernel.has("NUMA_BALANCING"):
        pytest.skip("this kernel has no NUMA balancing")
    guest.run("echo 1 >/proc/sys/kernel/numa_balancing")
    before = hinting_faults(guest)
    yield
    assert hinting_faults(guest) > before


@pytest.mark.slow
def test_stacks_stay_whole_under_numa_balancing(guest, balancing):
    dwarf, fp = Trace(guest, "-u"), Trace(guest, "-u --unwind fp")
    guest.run("numa_sleepers 6")
    profiles = dwarf.stop(), fp.stop()
    for profile in profiles:
        naps = [wait for wait in profile.waits if wait.user[:1] == ["long_nap"] and wait.sleep_ns]
        assert sorted(wait.comm for wait in naps) == ["huge"] * 6 + ["small"] * 6
        assert all("sleep_in_rounds" in wait.user and not wait.line["truncated"] for wait in naps)


@pytest.mark.slow
def test_python_frames_stay_whole_under_numa_balancing(guest, balancing):
    guest.install("python3")
    guest.write("naps.py", SLEEPER_BESIDE_A_SPINNER.encode())
    profile = Trace(guest, "-- python3 -S naps.py").finish()
    stacks = [python.functions(wait.line["user"]) for wait in python.sleeps(profile)]
    assert stacks == [["nap", "rounds", "run", "_bootstrap_inner", "_bootstrap"]] * 6


def timers_on(guest, cpu):
    """Of the sampler, and of the instants."""
    timers = guest.run("cat /proc/timer_list").stdout.split("\ncpu: ")[cpu + 1]
    return re.findall(r"perf_swevent_hrtimer|on_timer", timers)


@pytest.mark.parametrize(
    ("options", "cpus"), [("--wall", [0, 1]), ("--why", [0, 1]), ("--wall -C 1,2", [1, 2])]
)
def test_isolated_cpu_gets_a_timer_only_if_it_is_named(guest, options, cpus):
    if not guest.kernel.has("CPU_ISOLATION"):
        pytest.skip("this kernel cannot isolate a CPU")
    trace = Trace(guest, options)
    # A timer is not in the list while its handler runs, as it may on another CPU.
    assert [cpu for cpu in range(3) if any(timers_on(guest, cpu) for _ in range(5))] == cpus
    assert ("isolated" in trace.stop().stderr) == (2 not in cpus)


def test_slow_clocksource_gets_a_warning_with_its_cost(guest):
    if b"acpi_pm" not in guest.read(CLOCK.replace("current_", "available_")):
        pytest.skip("this machine has no slow clocksource")
    usual = guest.read(CLOCK).decode()
    guest.run(f"echo acpi_pm >{CLOCK}")
    try:
        assert "acpi_pm, which takes a microsecond" in Trace(guest, "0.1").finish().stderr
        assert re.search(r"warning +clocksource .*acpi_pm", guest.run("offcpu-read --check").stdout)
    finally:
        guest.run(f"echo {usual.strip()} >{CLOCK}")
