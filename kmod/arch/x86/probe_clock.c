// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's clock would be a quarter of what a switch costs, and it waits for all earlier
 * instructions. So a busy CPU reads it once in a short window, and adds the TSC's cycles in between.
 * It does so only while the two have kept the same rate: NTP can slew the clock by several percent,
 * and a virtual machine can move to a host with another TSC.
 */
#include <linux/math64.h>
#include <asm/tsc.h>

#include "arch/probe_clock.h"

/* About 50 microseconds. */
#define WINDOW_CYCLES (1UL << 17)
/* A reading that took longer was held up, by a hypervisor or by a slow clock source. */
#define MAX_READING_CYCLES 1024
/* More would overflow on the way to nanoseconds. */
#define MAX_COMPARED_CYCLES (1UL << 30)
/* The rates may differ by a thousandth, and the readings by this. */
#define JITTER_NS 100

DEFINE_PER_CPU(struct probe_clock, offcpu_probe_clock);

static bool has_kept_rate(const struct probe_clock *clock, u64 cycles, u64 ns)
{
	u64 expected = cycles * clock->ns_per_cycle >> PROBE_CLOCK_SHIFT;
	u64 tolerance = expected / 1024 + JITTER_NS;

	return cycles < MAX_COMPARED_CYCLES && ns - expected + tolerance <= 2 * tolerance;
}

u64 probe_clock_read(u64 before)
{
	struct probe_clock *clock = this_cpu_ptr(&offcpu_probe_clock);
	u64 now = ktime_get_mono_fast_ns(), after = get_cycles(), cycles = after - clock->cycles;

	/* An unstable TSC may stop in idle, which no comparison would show in time. */
	if (after - before > MAX_READING_CYCLES || cycles < WINDOW_CYCLES || check_tsc_unstable())
		return now;
	if (unlikely(!clock->ns_per_cycle && tsc_khz))
		clock->ns_per_cycle = div_u64((u64)NSEC_PER_MSEC << PROBE_CLOCK_SHIFT, tsc_khz);
	clock->window = has_kept_rate(clock, cycles, now - clock->ns) ? WINDOW_CYCLES : 0;
	clock->cycles = after;
	clock->ns = now;
	return now;
}
