# SPDX-License-Identifier: GPL-2.0
"""What a count of instructions hides: interrupts between CPUs, and the longest atomic section."""

import re

from vm.guest import Guest
from vm.host import HarnessError

from .switches import TIMEOUT_S

# Each is called with interrupts or preemption off, or turns them off for nearly all of its time.
SECTIONS = {
    "on_switch": "a switch",
    "on_waking": "a wakeup",
    "sched_in": "a capture",
    "on_tick": "a sample",
    "on_new_task": "a fork",
    "on_exec": "an exec",
    "record_open_wait": "a sleeper's record, at the end",
    "select_existing": "the walk of all threads, at the start",
}
# The reader's options, and what runs.
LOADS = {
    "the defaults": ("", "pingpong 5000; spawn 20 /bin/true"),
    "--wakers --wall --threshold 0, with 64 KB stacks": (
        "--wakers --wall --threshold 0", "pingpong 200 2000; spawn 20 /bin/true",
    ),
}

TIMED = """set -e
cd /sys/kernel/tracing
echo nop >current_tracer; echo 32768 >buffer_size_kb
echo {functions} >set_ftrace_filter
echo 1 >options/funcgraph-tail
echo 1 >tracing_thresh
echo function_graph >current_tracer
offcpu-read {options} -f -a -- sh -c '{load}' >/dev/null
echo 0 >tracing_on; cat trace; echo 1 >tracing_on
"""

COUNTED = """set -e
count() {{ awk '/^ *(RES|CAL|TLB|IWI):/ {{ n += $2 + $3 }} END {{ print n }}' /proc/interrupts; }}
{start}
sleep 2; count; taskset 1 pingpong 100000 >/dev/null; count
{stop}
"""


def longest_sections(guest: Guest) -> None:
    guest.run("insmod /offcpu.ko")
    guest.start("exec idle_threads 5000").wait_for("all started", TIMEOUT_S)
    print("\nThe longest sections with interrupts or preemption off, beside 5,000 threads")
    for name, (options, load) in LOADS.items():
        script = TIMED.format(functions=" ".join(SECTIONS), options=options, load=load)
        trace = guest.run(script, timeout=TIMEOUT_S).stdout
        print(f"  {name}", flush=True)
        for function, what in SECTIONS.items():
            times = re.findall(rf"([\d.]+) us +\|\W*{function}\b", trace)
            longest = f"{max(map(float, times)) * 1000:,.0f}" if times else "none of 1,000"
            print(f"    {what:40}{longest:>14} instructions")


def _interrupts(guest: Guest, start: str = "", stop: str = "") -> tuple[int, str]:
    result = guest.run(COUNTED.format(start=start, stop=stop), timeout=TIMEOUT_S)
    before, after = map(int, result.stdout.split())
    return after - before, result.stderr


def count_interrupts(guest: Guest) -> None:
    guest.run("insmod /offcpu.ko")
    base, _ = _interrupts(guest)
    print("\nInterrupts that a CPU sends to itself or another, with the reader on the other CPU")
    for options in ("", "--threshold 0 --unwind fp", "--threshold 0"):
        # An output that only adds up would get sums, and leave the rings nearly empty.
        count, said = _interrupts(
            guest, f"taskset 2 offcpu-read {options} --format raw --comm pingpong >/dev/null &",
            "kill -INT $!; wait $!",
        )
        records = re.search(r"([\d,]+) records account .* nothing was lost", said)
        if not records:
            raise HarnessError(f"the run does not count: {said}")
        print(f"  {options or 'the defaults':30}{count - base:6} for {records[1]} records")
