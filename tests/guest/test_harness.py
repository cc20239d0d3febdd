# SPDX-License-Identifier: GPL-2.0
"""The harness notices the failures that it is there to notice."""

import pytest

from vm import unit
from vm.qemu import TROUBLE


@pytest.mark.parametrize(
    "line, is_trouble",
    [
        ("[    9.100000] WARNING: CPU: 1 PID: 90 at kmod/ring.c:10", True),
        ("[    9.100000] BUG: scheduling while atomic: naps/90/0x00000002", True),
        ("[    9.100000] watchdog: BUG: soft lockup - CPU#0 stuck for 22s!", True),
        ("[    9.100000] rcu: INFO: rcu_preempt self-detected stall on CPU", True),
        ("[    9.100000] INFO: task rmmod:90 blocked for more than 120 seconds.", True),
        ("[    9.100000] Kernel panic - not syncing: Fatal exception", True),
        ("[    9.100000] offcpu: loading out-of-tree module taints kernel.", False),
        ("[    0.100000] RETBleed: WARNING: Spectre v2 mitigation leaves CPU vulnerable", False),
        ("[    0.000000] Warning: AMD Processor - this hardware has not undergone testing", False),
    ],
)
def test_console_trouble_is_recognised(line: str, is_trouble: bool) -> None:
    assert bool(TROUBLE.search(line)) == is_trouble


def test_unit_program_that_crashes_or_leaks_has_failed() -> None:
    good = "[ RUN      ] good\n[       OK ] good\n"
    assert unit.outcomes(good, 0) == [("good", "passed")]
    assert unit.outcomes(good + "[ RUN      ] bad\nAddressSanitizer", 1)[1] == ("bad", "failed")
    assert unit.outcomes(good + "LeakSanitizer", 1)[1] == ("exit", "failed")
    assert unit.outcomes("", 0) == [("exit", "failed")]
