// SPDX-License-Identifier: GPL-2.0
/*
 * This file tests the times of a wait. repeats.c proves that all else is equal.
 *
 * A sum is guarded like its thread's clocks. The thread also writes it while it runs, with
 * interrupts off.
 */
#include "counters.h"
#include "probe_clock.h"
#include "site.h"
#include "sums.h"

#define MIN_SLEEP_NS NSEC_PER_MSEC
/* From this length on, the reader tests each run-queue wait for a CPU quota. */
#define MAX_RUNQ_NS NSEC_PER_MSEC
/* Like sleeps agree in this many bits after their first. So they share a bin of the reader's histograms. */
#define LIKE_BITS 5
/* A reader that is killed loses the sums that have no record yet, so none waits longer than this. */
#define MAX_SPAN_NS (64 * NSEC_PER_SEC)

/* Summed sleeps use none of max_rate, so their proofs get one part in TIME_PARTS of each CPU's time. */
#define TIME_PARTS 8
#define MAX_BURST_NS NSEC_PER_SEC
/* A proof that seems to take longer was held up by a hypervisor. */
#define MAX_PROOF_NS NSEC_PER_MSEC

bool sums_is_timeout(const struct wait *wait)
{
	u32 kind = wait->waker.kind;

	return wait->body.state == OFFCPU_STATE_S && wait->has_waker &&
	       (kind == OFFCPU_WAKER_HARDIRQ ||
		(kind == OFFCPU_WAKER_SOFTIRQ && !wait->has_sender));
}

static bool has_usual_length(const struct sum *sum, u64 sleep_ns)
{
	return sum->usual.sleep_ns &&
	       !((sleep_ns ^ sum->usual.sleep_ns) >> (fls64(sum->usual.sleep_ns) - 1 - LIKE_BITS));
}

bool sums_may_take(const struct trace *trace, const struct wait *wait)
{
	const struct offcpu_wait *body = &wait->body;
	const struct sum *sum;

	if (!(trace->config.flags & OFFCPU_SUM_LIKE_REPEATS))
		return false;
	sum = threads_sum(&trace->threads, wait->thread);
	return sum->body.site && !(body->flags & ~OFFCPU_WAIT_SERVES) &&
	       has_usual_length(sum, body->sleep_ns) && sums_is_timeout(wait) &&
	       sum->cpu == smp_processor_id() && body->duration_ns >= trace->config.threshold_ns &&
	       body->duration_ns - body->sleep_ns < MAX_RUNQ_NS &&
	       wait->end_ns - body->duration_ns - sum->body.last_ns <= body->sleep_ns >>
		       LIKE_BITS &&
	       this_cpu_ptr(trace->cpus)->proofs_due_ns <= wait->end_ns + MAX_BURST_NS;
}

static void charge_proof(const struct trace *trace, u64 began_ns)
{
	struct trace_cpu *local = this_cpu_ptr(trace->cpus);
	u64 cost = clamp_t(s64, probe_clock_now() - began_ns, 0, MAX_PROOF_NS);

	local->proofs_due_ns = max(local->proofs_due_ns, began_ns) + TIME_PARTS * cost;
}

bool sums_add(const struct trace *trace, struct sum *sum, const struct wait *wait)
{
	u64 sleep_ns = wait->body.sleep_ns, runq_ns = wait->body.duration_ns - sleep_ns;
	struct offcpu_longest *longest = &sum->longest;
	struct offcpu_sum *body = &sum->body;

	if (!body->count++)
		body->first_ns = wait->end_ns - wait->body.duration_ns;
	body->last_ns = wait->end_ns;
	body->sleep_ns += sleep_ns;
	body->runq_ns += runq_ns;
	if (sleep_ns > longest->sleep_ns) {
		longest->sleep_ns = sleep_ns;
		longest->sleep_end_ns = wait->end_ns - runq_ns;
	}
	if (runq_ns > longest->runq_ns) {
		longest->runq_ns = runq_ns;
		longest->runq_end_ns = wait->end_ns;
	}
	counters_add(COUNTER_SUMMED_REPEATS);
	if (trace->config.max_rate)
		charge_proof(trace, wait->end_ns);
	return body->last_ns - body->first_ns + sleep_ns > MAX_SPAN_NS;
}

/* 0 for none. The hash needs no secret, because it depends only on the thread's own registers. */
static u32 site_of(struct task_struct *task)
{
	struct site site;
	u64 hash;

	if (!site_read(task, &site))
		return 0;
	hash = site_mix(site_mix(site.syscall.nr, site.pc), site.sp);
	return site_mix(hash, site.syscall.arg0) >> 32 | 1;
}

void sums_restart(const struct trace *trace, struct sum *sum, const struct wait *wait, u32 template)
{
	u64 sleep_ns = wait->body.sleep_ns;

	sum->body.site = sums_is_timeout(wait) ? template : 0;
	sum->body.last_ns = wait->end_ns;
	sum->cpu = smp_processor_id();
	/* Only a part of such a wait lies in the trace, so the length stays that of the trace before. */
	if (wait->body.flags & (OFFCPU_WAIT_OPEN_START | OFFCPU_WAIT_OPEN_END))
		return;
	if (!sum->body.site || sleep_ns < MIN_SLEEP_NS || sleep_ns > MAX_SPAN_NS / 2)
		sleep_ns = 0;
	WRITE_ONCE(sum->usual.sleep_ns, sleep_ns);
	if (trace->config.overdue_ns)
		WRITE_ONCE(sum->usual.site, site_of(current));
}

bool sums_looks_periodic(const struct trace *trace, const struct thread *thread,
			 struct task_struct *task, u64 sleep_ns)
{
	const struct sum *sum = threads_sum(&trace->threads, thread);

	return sum && sum->usual.site &&
	       sleep_ns <= sum->usual.sleep_ns + (sum->usual.sleep_ns >> LIKE_BITS) &&
	       sum->usual.site == site_of(task);
}

/* The thread may be writing these two just now. A wrong value costs a record, and never a wrong sum. */
struct usual_sleep sums_inherit(const struct trace *earlier, const struct task_struct *task)
{
	const struct thread *thread = earlier ? threads_find(&earlier->threads, task) : NULL;
	const struct sum *sum = thread ? threads_sum(&earlier->threads, thread) : NULL;

	if (!sum)
		return (struct usual_sleep){ 0 };
	return (struct usual_sleep){ READ_ONCE(sum->usual.sleep_ns), READ_ONCE(sum->usual.site) };
}
