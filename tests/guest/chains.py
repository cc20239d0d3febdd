# SPDX-License-Identifier: GPL-2.0
"""Adds up the chains of a profile, and computes the same from the witness's record."""

import bisect
from collections import Counter

from .outputs import weight


def shares(profile, key):
    """The percentage of the chains' weight that each value of key(links) has."""
    sums = Counter()
    for chain in profile.lines("chain"):
        sums[key(chain["links"])] += chain["weight_ns"]
    return percentages(sums)


def percentages(sums):
    total = sum(sums.values())
    return Counter({key: 100 * ns / total for key, ns in sums.most_common()})


def check_chains_add_up(profile):
    """For a profile without dormant threads."""
    idle_ns = sum(wait.sleep_ns for wait in profile.waits if wait.line["cause"] == "idle")
    chains = [chain for chain in profile.lines("chain") if chain["links"][0]["cause"] != "idle"]
    assert sum(chain["weight_ns"] for chain in chains) == weight(profile.waits) - idle_ns


def true_roots(witness, tids):
    """The threads' waiting by its root: a TID, and whether that slept, was runnable or ran.

    A softirq counts for the thread that it ran on, which is right where all packets are local.
    """
    roots = Counter()
    absences = {t: [a for a in found if a.in_ns] for t, found in witness.absences.items()}
    ends = {tid: [absence.in_ns for absence in found] for tid, found in absences.items()}

    def visit(tid, begin, end, running):
        for absence in absences[tid][bisect.bisect_right(ends[tid], begin):]:
            if absence.out.ns >= end:
                break
            left = max(begin, absence.out.ns)
            roots[tid, "on-cpu"] += running * (left - begin)
            begin = min(end, absence.in_ns)
            wakeup = absence.wakeup if absence.state != "R" else None
            woken = min(max(wakeup.waking.ns, left), begin) if wakeup else left
            roots[tid, "cpu"] += begin - woken
            by_task = woken > left and wakeup.depth < 2 and not wakeup.by_timer_thread
            if by_task and wakeup.current not in (0, tid):
                visit(wakeup.current, left, woken, True)
            else:
                roots[tid, "asleep"] += woken - left
        roots[tid, "on-cpu"] += running * (end - begin)

    for tid in tids:
        visit(tid, 0, ends[tid][-1], False)
    return percentages(roots)
