# SPDX-License-Identifier: GPL-2.0
"""The 6.1-compat module really takes the old kernels' paths, and the ordinary one does not."""

import re

import pytest

from vm.guest import Guest

from . import workloads
from .reader import Trace

pytestmark = pytest.mark.only_on("6.1", "6.1-compat", "6.12")


def irq_work_interrupts(guest: Guest) -> int:
    [counts] = re.findall(r"IWI:([ \d]+)", guest.run("cat /proc/interrupts").stdout)
    return sum(map(int, counts.split()))


def test_each_capture_raises_an_interrupt_only_when_forced(guest: Guest) -> None:
    before = irq_work_interrupts(guest)
    profile, _ = workloads.profile_of(guest, "naps 100 2000", "--threshold 0 --state S")
    interrupts, captures = irq_work_interrupts(guest) - before, len(profile.under("nap"))
    assert captures > 50
    if guest.kernel.name == "6.1-compat":
        assert interrupts >= captures
    else:
        assert interrupts < captures / 2


def test_wakers_come_from_a_kprobe_only_when_forced(guest: Guest) -> None:
    Trace(guest)
    kprobes = guest.run(
        "unshare -m sh -c 'mount -t debugfs none /sys/kernel/debug;"
        " cat /sys/kernel/debug/kprobes/list'"
    ).stdout
    assert ("try_to_wake_up+0x0" in kprobes) == (guest.kernel.name == "6.1-compat")
    assert "DISABLED" not in kprobes
