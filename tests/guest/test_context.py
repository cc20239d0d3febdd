# SPDX-License-Identifier: GPL-2.0
"""Context is there when it is asked for and the machine has it, and otherwise absent."""

from vm.guest import Guest

from .reader import Trace
from .workloads import Gated

CPU = "/sys/devices/system/cpu/cpu0"


def test_context_has_what_was_asked_for_and_can_be_had(guest: Guest) -> None:
    # Without a cpuidle driver, the kernel still announces its one way to idle.
    available = {"load", "idle_state"}
    if guest.run(f"test -e {CPU}/cpufreq", status=None).status == 0:
        available.add("freq_khz")
    asked: dict[str, set[str]] = {
        "": set(),
        "--context load": {"load"},
        "--context freq,idle": {"freq_khz", "idle_state"},
        "--context load,freq,idle": {"load", "freq_khz", "idle_state"},
    }
    workload = Gated(guest, "naps 1 100000")
    traces = {option: Trace(guest, f"-p {workload.pid} {option}") for option in asked}
    [nap] = workload.run()
    for option, keys in asked.items():
        line = nap.the_sleep(traces[option].finish()).line
        assert option or "context" not in line
        for side in ("out", "in"):
            values = line.get("context", {}).get(side, {})
            assert keys & {"load"} <= values.keys() <= keys & available, option
