// SPDX-License-Identifier: GPL-2.0
/* Sets the time at which a trace ends, so that no CPU accounts time beyond it. */
#include "end_time.h"

/* A hypervisor may pause a CPU for this long between its read of the clock and its store. */
#define MIN_LEAD_NS (20 * NSEC_PER_MSEC)

/* Interrupts are off so that the end is not past when the probes learn of it. */
int trace_end_at(struct trace *trace, u64 end_ns)
{
	bool in_time;

	local_irq_disable();
	in_time = ktime_get_mono_fast_ns() + MIN_LEAD_NS < end_ns;
	if (in_time)
		WRITE_ONCE(trace->end_ns, end_ns);
	local_irq_enable();
	return in_time ? 0 : -ETIME;
}

noinline u64 trace_fix_end(struct trace *trace)
{
	u64 end;

	/* Pairs with trace_end_now(), and keeps the clock from being read earlier. */
	smp_mb();
	end = clamp_t(u64, ktime_get_mono_fast_ns(), trace->start_ns, trace->latest_end_ns);
	return cmpxchg64(&trace->end_ns, 0, end) ?: end;
}

/*
 * If this CPU read the clock and then stored it, a hypervisor could pause it in between while
 * other CPUs accounted later times. So it stores 0, and the first CPU to see that reads the clock.
 */
void trace_end_now(struct trace *trace)
{
	trace->latest_end_ns = trace->end_ns;
	/* Pairs with trace_fix_end(). */
	smp_store_release(&trace->end_ns, 0);
	trace_fix_end(trace);
}
