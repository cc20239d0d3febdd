/* SPDX-License-Identifier: GPL-2.0 */
/* Counts how stacks were taken, so that a test can tell which code ran. */
#ifndef OFFCPU_CORE_COUNTERS_H
#define OFFCPU_CORE_COUNTERS_H

#include <linux/percpu.h>

enum counter {
	COUNTER_CACHED_UNWINDS,
	COUNTER_OWN_WALKS,
	COUNTER_KERNEL_WALKS,
	COUNTER_KNOWN_STACKS,
	COUNTER_REPEATS,
	COUNTER_SUMMED_REPEATS,
	NR_COUNTERS
};

DECLARE_PER_CPU(unsigned long[NR_COUNTERS], offcpu_counters);

/* Any context. */
static __always_inline void counters_add(enum counter counter)
{
	this_cpu_inc(offcpu_counters[counter]);
}

#endif
