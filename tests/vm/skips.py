# SPDX-License-Identifier: GPL-2.0
"""Every reason for which a test may be skipped, and the kernels or hosts on which it may."""

from collections.abc import Callable

from . import conda
from .kernels import Kernel

Excuse = Callable[[Kernel], bool]


def lacks(*options: str, before: tuple[int, int] = (0, 0)) -> Excuse:
    return lambda kernel: kernel.version < before or not all(map(kernel.has, options))


def either(*excuses: Excuse) -> Excuse:
    return lambda kernel: any(excuse(kernel) for excuse in excuses)


def not_x86(kernel: Kernel) -> bool:
    return kernel.arch != "amd64"


def is_debug(kernel: Kernel) -> bool:
    return kernel.checks_itself


def uses_irq_work(kernel: Kernel) -> bool:
    return kernel.uses_irq_work


def is_built_tree(kernel: Kernel) -> bool:
    """Vendors turn features off at run time, which neither a version nor an option shows."""
    return kernel.drivers is None and not kernel.checks_itself


NO_CGROUP_V2 = lacks("CGROUPS", before=(4, 5))
NO_INNER_PIDS = lacks("PID_NS", before=(4, 1))

# Scenarios mostly ask the guest. These ask the kernel's configuration, so each checks the other.
BY_KERNEL: dict[str, Excuse] = {
    "32-bit programs are unwound on x86-64 only": not_x86,
    "Java's frames are read on x86-64 only": not_x86,
    "PHP's frames are read on x86-64 only": not_x86,
    "the probes have a clock of their own on x86-64 only": not_x86,
    "these programs are for x86-64": not_x86,
    "the comparison with py-spy needs micromamba and x86-64": either(
        not_x86, lambda kernel: not conda.is_available()
    ),

    "this kernel cannot switch 100,000 times a second": is_debug,
    "this kernel is too slow for the times that the scenario expects": is_debug,
    "this kernel takes as long to put a thread to sleep as the short sleeps last": is_debug,
    "this kernel's switches take longer than the probes' clock goes unchecked": is_debug,
    "this kernel's captures give the waits two lengths, with or without a slew": uses_irq_work,

    "this kernel has no cgroup v2": NO_CGROUP_V2,
    "this kernel has no v2 hierarchy": NO_CGROUP_V2,
    "this kernel has no systemd hierarchy": lacks("CGROUPS"),
    "this kernel has no cpu hierarchy": lacks("CGROUP_SCHED"),
    "this kernel has no cpu controller in version 2": lacks("CGROUP_SCHED", before=(4, 15)),
    "this kernel has no memory controller in version 2": lacks("MEMCG", before=(4, 5)),
    "this kernel's cgroup v2 has no memory controller": lacks("MEMCG", before=(4, 5)),
    "this kernel's cgroup v2 has no freezer": lacks("CGROUPS", before=(5, 2)),
    "this kernel has no limits on disk I/O": lacks("BLK_DEV_THROTTLING"),
    "this kernel has no CPU quotas": lacks("CFS_BANDWIDTH"),
    "this kernel has no null_blk to load": lambda kernel: kernel.drivers is None,
    "this kernel has no md": lambda kernel: kernel.drivers is None and not kernel.has("MD_RAID1"),
    "this kernel does not put a thread to sleep for being over memory.high": lacks(before=(5, 4)),
    "this kernel has no limit on memory and swap in version 1": either(
        lacks("MEMCG", "SWAP"),
        lambda kernel: kernel.version < (6, 1) and not kernel.has("MEMCG_SWAP"),
        lambda kernel: kernel.version >= (6, 11) and not kernel.has("MEMCG_V1"),
    ),

    "/proc does not give a thread's ID in its container": NO_INNER_PIDS,
    "this kernel's /proc does not give a process's PID in its container": NO_INNER_PIDS,
    "this kernel makes no user namespaces": either(lacks("USER_NS"), is_built_tree),
    "this kernel has no seccomp to refuse perf events with": lacks("SECCOMP"),
    "this kernel has no lockdown module": either(lacks("SECURITY_LOCKDOWN_LSM"), is_built_tree),
    "this kernel has no overlayfs": (
        lambda kernel: kernel.drivers is None and not kernel.has("OVERLAY_FS")
    ),
    "systemd does not start on a kernel without inotify": lacks("INOTIFY_USER"),
    "this kernel has no io_uring": either(lacks("IO_URING"), is_built_tree),
    "this kernel does not count a thread's block I/O": lacks("TASK_IO_ACCOUNTING"),
    "this kernel cannot run offcputime": lacks("DEBUG_INFO_BTF", before=(5, 4)),
    "this kernel has no tracefs": lacks("TRACING", before=(4, 1)),
    "this kernel's ftrace prints wrong states: its idle task sleeps": is_built_tree,
    "the module caches rules only with ORC and preempt notifiers": either(
        lacks("UNWINDER_ORC"), uses_irq_work
    ),

    "this kernel has no vsyscall page": lacks("X86_VSYSCALL_EMULATION"),
    "this kernel has no NUMA balancing": lacks("NUMA_BALANCING"),
    "this kernel cannot isolate a CPU": lacks("CPU_ISOLATION"),
    "this machine has no slow clocksource": lacks("X86_PM_TIMER"),
    "this kernel cannot suspend to memory, and wake by its clock": either(
        not_x86, lacks("SUSPEND", "RTC_DRV_CMOS"), is_built_tree
    ),
    "this kernel cannot be told of 512 possible CPUs": either(not_x86, is_built_tree),
}

BY_HOST: dict[str, Callable[[], bool]] = {
    "Perfetto's UI comes from conda-forge, and micromamba is missing": (
        lambda: not conda.is_available()
    ),
}


def is_listed(reason: str, kernel: Kernel | None) -> bool:
    if reason in BY_HOST:
        return BY_HOST[reason]()
    return kernel is not None and reason in BY_KERNEL and BY_KERNEL[reason](kernel)
