# SPDX-License-Identifier: GPL-2.0
"""A thread that wakes while its open wait is being read keeps its stack, object and cause."""

import pytest

from .service import ask, files, record
from .workloads import skip_rest_if_slow

pytestmark = pytest.mark.icount
THREADS = 300


@pytest.mark.each_kernel("6.1-compat", "6.12")
def test_timeouts_that_end_just_after_a_trace(guest):
    # A timeout ends every 0.1 ms, so some end between the module's look and the reader's.
    options = "--comm idle_ticks -m 1000 --interval 1s -o log/trace.offcpu"
    record(guest, "sleep 2.2", f"started idle_ticks {THREADS} 20 40; usleep 100000", options)
    skip_rest_if_slow(guest)
    for name in files(guest):
        profile = ask(guest, "", f"log/{name}")
        waits = [w for w in profile.waits if w.line.get("open_end") and w.tid != w.pid]
        assert len(waits) > 0.9 * THREADS
        for wait in waits:
            assert "await_work" in wait.user and not wait.line["truncated"], wait
            assert wait.line["cause"] == "idle", wait
        kinds = [wait.line["object"]["kind"] for wait in waits if "object" in wait.line]
        # There a thread can preempt the reader, which then still has the table of descriptors.
        least = 0.9 * len(waits) if guest.kernel.has("PREEMPT_RT") else len(waits)
        assert set(kinds) == {"pipe"} and len(kinds) >= least
