// SPDX-License-Identifier: GPL-2.0
/*
 * The first CPU that finds the next instant past picks the one after it. No lock is taken, because
 * every CPU's timer fires at that same time.
 *
 * A CPU passes an instant in its timer's interrupt, or at its next switch if that comes first. Either
 * way it has not switched since, so its current thread is the one that ran at the instant.
 */
#include <linux/math64.h>
#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/smp.h>
#include <asm/irq_regs.h>

#include "capture/capture.h"
#include "core/end_time.h"
#include "instants.h"
#include "reduce/rate.h"
#include "unprivileged/identity.h"

/* After a longer pause of the whole machine, the instants in between are left out. */
#define MAX_CATCH_UP 16
/* The period is judged by the records of this many instants. */
#define INSTANTS_IN_WINDOW 8
/* Keeps the timer's clock and ours from making it fire again and again. */
#define MIN_DELAY_NS (10 * NSEC_PER_USEC)

/* A random time in the first whole period after @after_ns. */
static u64 pick_instant(const struct trace *trace, u64 after_ns)
{
	u64 period = READ_ONCE(trace->instants.period_ns);
	u64 start = (after_ns | (period - 1)) + 1, bits = start ^ trace->instants.seed;

	bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15ULL;
	bits = (bits ^ bits >> 29) * 0xd6e8feb86659fd93ULL;
	return start + (bits >> 32 & (period - 1));
}

/*
 * Halves or doubles the period. Only the CPU that has just passed an instant first runs this. If it
 * is held up until the next one, the two disturb no more than one count.
 */
static void keep_to_rate(struct trace *trace)
{
	struct instants *instants = &trace->instants;
	u32 period = READ_ONCE(instants->period_ns), passed = READ_ONCE(instants->passed) + 1;
	u64 allowed = div_u64((u64)trace->config.instant_rate * period * INSTANTS_IN_WINDOW,
			      NSEC_PER_SEC);
	u32 records = atomic_read(&instants->records);

	if (records <= allowed && passed < INSTANTS_IN_WINDOW) {
		WRITE_ONCE(instants->passed, passed);
		return;
	}
	if (records > allowed && period < OFFCPU_MAX_INSTANT_PERIOD_NS)
		WRITE_ONCE(instants->period_ns, period * 2);
	else if (records < allowed / 3 && period > trace->config.instant_period_ns)
		WRITE_ONCE(instants->period_ns, period / 2);
	WRITE_ONCE(instants->passed, 0);
	atomic_set(&instants->records, 0);
}

static void announce(struct trace *trace, u64 instant_ns)
{
	if (instant_ns <= trace->start_ns || instant_ns > trace_end(trace))
		return;
	WRITE_ONCE(trace->instants.last_ns, instant_ns);
	capture_instant(trace, READ_ONCE(trace->instants.period_ns), instant_ns);
	if (trace->config.instant_rate)
		keep_to_rate(trace);
}

/* Each turn of the loop moves next_ns on, here or on another CPU, and the last moves it past @now. */
static void advance(struct trace *trace, struct trace_cpu *local, u64 now)
{
	struct instants *instants = &trace->instants;
	unsigned int turns = 0;
	u64 next, after;

	local->instants.last_ns = local->instants.next_ns;
	while ((next = READ_ONCE(instants->next_ns)) <= now) {
		after = pick_instant(trace, ++turns < MAX_CATCH_UP ? next : now);
		local->instants.last_ns = next;
		if (cmpxchg64(&instants->next_ns, next, after) == next)
			announce(trace, next);
	}
	local->instants.last_ns = max(local->instants.last_ns, READ_ONCE(instants->last_ns));
	local->instants.next_ns = next;
}

noinline void instants_pass(struct trace *trace, struct trace_cpu *local, struct thread *running,
			    struct pt_regs *regs, u64 now)
{
	u64 from_ns = local->instants.next_ns, end = trace_end(trace);

	advance(trace, local, now);
	if (!running)
		return;
	/* A CPU that was offline has passed no instant for a while. */
	from_ns = max3(from_ns, running->since_ns, trace->start_ns);
	if (from_ns > min(local->instants.last_ns, end) ||
	    !filter_passes(&trace->filter, current) ||
	    !identity_check_access(trace, running, current))
		return;
	rate_count_for_chains(trace);
	capture_running(trace, regs, from_ns, min(now, end));
}

/* In the timer's interrupt, on PREEMPT_RT too. */
static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct trace_cpu *local = container_of(timer, struct trace_cpu, instants.timer);
	struct trace *trace = local->instants.trace;
	u64 now = ktime_get_mono_fast_ns();

	/* The timer of a CPU that goes offline moves to another one. */
	if (local != this_cpu_ptr(trace->cpus))
		return HRTIMER_NORESTART;
	instants_catch_up(trace, local, threads_find(&trace->threads, current), get_irq_regs(),
			  now);
	hrtimer_set_expires(timer, ns_to_ktime(max_t(u64, local->instants.next_ns,
						     ktime_to_ns(ktime_get()) + MIN_DELAY_NS)));
	return HRTIMER_RESTART;
}

static void start_timer(void *data)
{
	struct trace *trace = data;
	struct trace_cpu *local = this_cpu_ptr(trace->cpus);

	hrtimer_start(&local->instants.timer, ns_to_ktime(local->instants.next_ns),
		      COMPAT_HRTIMER_MODE);
}

void instants_start_timers(struct trace *trace, u32 cpu_starts)
{
	struct instants *instants = &trace->instants;
	int cpu;

	if (!trace->config.instant_period_ns || trace->phase != TRACE_RUNNING ||
	    (instants->has_timers && instants->cpu_starts == cpu_starts))
		return;
	instants->has_timers = true;
	instants->cpu_starts = cpu_starts;
	/* The call fails for a CPU that has gone offline meanwhile, which needs no timer. */
	for_each_online_cpu(cpu) {
		hrtimer_cancel(&per_cpu_ptr(trace->cpus, cpu)->instants.timer);
		if (filter_allows_timer(&trace->filter, cpu))
			smp_call_function_single(cpu, start_timer, trace, true);
	}
}

void instants_stop_timers(struct trace *trace)
{
	int cpu;

	if (!trace->instants.has_timers)
		return;
	for_each_possible_cpu(cpu)
		hrtimer_cancel(&per_cpu_ptr(trace->cpus, cpu)->instants.timer);
}

void instants_init(struct trace *trace)
{
	struct instants *instants = &trace->instants;
	struct trace_cpu *local;
	int cpu;

	if (!trace->config.instant_period_ns)
		return;
	get_random_bytes(&instants->seed, sizeof(instants->seed));
	instants->period_ns = trace->config.instant_period_ns;
	instants->next_ns = pick_instant(trace,
					 max_t(u64, trace->start_ns, ktime_get_mono_fast_ns()));
	for_each_possible_cpu(cpu) {
		local = per_cpu_ptr(trace->cpus, cpu);
		local->instants.next_ns = instants->next_ns;
		local->instants.trace = trace;
		compat_hrtimer_setup(&local->instants.timer, on_timer);
	}
}
