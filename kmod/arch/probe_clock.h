/* SPDX-License-Identifier: GPL-2.0 */
/* CLOCK_MONOTONIC for the scheduler's probes. All of this runs with interrupts off. */
#ifndef OFFCPU_ARCH_PROBE_CLOCK_H
#define OFFCPU_ARCH_PROBE_CLOCK_H

#include "compat/compat.h"

#ifdef CONFIG_X86_64
#include <linux/percpu.h>
#include <linux/timex.h>

#define PROBE_CLOCK_SHIFT 32

/* A CPU's last reading of the kernel's clock. */
struct probe_clock {
	u64 cycles;
	u64 ns;
	u64 ns_per_cycle; /* shifted */
	u64 window; /* for how many cycles it serves; may be 0 */
} __aligned(32);

DECLARE_PER_CPU(struct probe_clock, offcpu_probe_clock);

/* Reads the kernel's clock, and goes on from there. @before is the TSC. */
u64 probe_clock_read(u64 before);

static __always_inline u64 probe_clock_now(void)
{
	u64 tsc = get_cycles(), cycles = tsc - __this_cpu_read(offcpu_probe_clock.cycles);

	if (unlikely(cycles >= __this_cpu_read(offcpu_probe_clock.window)))
		return probe_clock_read(tsc);
	return __this_cpu_read(offcpu_probe_clock.ns) +
	       (cycles * __this_cpu_read(offcpu_probe_clock.ns_per_cycle) >> PROBE_CLOCK_SHIFT);
}
#else
#define probe_clock_now ktime_get_mono_fast_ns
#endif

#endif
