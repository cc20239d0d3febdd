# SPDX-License-Identifier: GPL-2.0
"""The harness notices the failures that it is there to notice."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from vm import host, skips, unit
from vm.qemu import TROUBLE

from .outputs import Profile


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
    assert unit.outcomes("[ RUN      ] shy\n[  SKIPPED ] shy\n", 0) == [("shy", "failed")]


def test_skip_that_is_not_on_the_list_for_its_kernel_fails_the_run(tmp_path: Path) -> None:
    (tmp_path / "test_skips.py").write_text("""if True:
        import pytest

        def test_unknown_reason(kernel):
            pytest.skip("the product printed something odd")

        def test_reason_of_other_kernels(kernel):
            pytest.skip("this kernel has no cgroup v2")

        def test_listed(kernel):
            pytest.skip("the module caches rules only with ORC and preempt notifiers")

        @pytest.mark.xfail
        def test_expected_to_fail():
            assert False
    """)
    done = subprocess.run(
        [sys.executable, "-B", "-m", "pytest", "-p", "vm.plugin", "--kernels=6.1,6.1-compat", "-v"],
        cwd=tmp_path, capture_output=True, text=True,
        env=os.environ | {"PYTHONPATH": str(host.TOP / "tests")},
    )
    assert done.returncode == 1 and "6 failed, 1 skipped" in done.stdout, done.stdout
    assert "test_listed[6.1-compat] SKIPPED" in done.stdout


def test_every_reason_for_a_skip_is_on_the_list() -> None:
    """A reason that only the rarer kernels meet would otherwise fail in their runs alone."""
    files = [path for path in (host.TOP / "tests").rglob("*.py") if path != Path(__file__)]
    reasons = re.findall(r'pytest.skip\(\s*f?"(.*)"', "".join(path.read_text() for path in files))
    assert len(reasons) > 20
    for reason in reasons:
        pattern = ".*".join(map(re.escape, re.split(r"\{.*?\}", reason)))
        assert any(re.fullmatch(pattern, x) for x in skips.BY_KERNEL | skips.BY_HOST), reason


def profile_of(*waits: tuple[int, int, int], reordered: int = 0) -> Profile:
    """Each wait is its end, its sleep and its runq. The thread slept for 30, and queued for 10."""
    thread = {"pid": 1, "tid": 1, "comm": "app"}
    lines = [
        {"type": "start", "time_ns": 0},
        *(
            thread | {
                "type": "wait", "time_ns": end, "cpu": 0, "state": "S", "sleep_ns": sleep,
                "runq_ns": runq, "duration_ns": sleep + runq, "weight_ns": sleep + runq,
                "sampled": False, "open": False, "kernel": [], "user": [],
            }
            for end, sleep, runq in waits
        ),
        thread | {
            "type": "thread", "traced_ns": 100, "oncpu_ns": 60, "sleep_ns": 30, "runq_ns": 10,
            "filtered_ns": 0, "lost_ns": 0,
        },
        {
            "type": "summary", "duration_ns": 100, "records": len(waits), "max_threshold_ns": 0,
            "reordered": reordered,
        },
    ]
    return Profile("\n".join(map(json.dumps, lines)))


def test_profile_notices_a_wrong_split_and_a_time_that_was_moved_unsaid() -> None:
    profile_of((30, 15, 5), (50, 15, 5)).check_order()
    with pytest.raises(AssertionError, match="more runq_ns"):
        profile_of((30, 10, 10), (50, 15, 5))
    with pytest.raises(AssertionError, match="time_ns=50"):
        profile_of((40, 15, 5), (50, 15, 5)).check_order()
    profile_of((40, 15, 5), (50, 15, 5), reordered=1).check_order()
