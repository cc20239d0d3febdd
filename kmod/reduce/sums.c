// SPDX-License-Identifier: GPL-2.0
/*
 * This file tests the times of a wait. repeats.c proves that all else is equal.
 *
 * A sum is guarded like its thread's clocks. The thread also writes it while it runs, with
 * interrupts off.
 */
#include "arch/probe_clock.h"
#include "core/counters.h"
#include "core/mix.h"
#include "stacks/site.h"
#include "sums.h"
#include "sums_math.h"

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

bool sums_may_take(const struct trace *trace, const struct wait *wait)
{
	const struct offcpu_wait *body = &wait->body;
	const struct sum *sum;

	if (!(trace->config.flags & OFFCPU_SUM_LIKE_REPEATS))
		return false;
	sum = threads_sum(&trace->threads, wait->thread);
	return sum->body.template_id && !(body->flags & ~OFFCPU_WAIT_SERVES) &&
	       sum_is_similar_length(sum->usual.sleep_ns, body->sleep_ns) &&
	       sums_is_timeout(wait) && sum->cpu == smp_processor_id() &&
	       body->duration_ns >= trace->config.threshold_ns &&
	       sum_is_continued_by(&sum->body, body, wait->end_ns) &&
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
	counters_add(COUNTER_SUMMED_REPEATS);
	if (trace->config.max_rate)
		charge_proof(trace, wait->end_ns);
	return sum_add_wait(&sum->body, &sum->longest, &wait->body, wait->end_ns);
}

/* 0 for none. The hash needs no secret, because it depends only on the thread's own registers. */
static u32 site_of(struct task_struct *task)
{
	struct site site;
	u64 hash;

	if (!site_read(task, &site))
		return 0;
	hash = mix_word(mix_word(site.syscall.nr, site.pc), site.sp);
	return mix_word(hash, site.syscall.arg0) >> 32 | 1;
}

void sums_restart(const struct trace *trace, struct sum *sum, const struct wait *wait, u32 template)
{
	u64 sleep_ns = wait->body.sleep_ns;

	sum->body.template_id = sums_is_timeout(wait) ? template : 0;
	sum->body.last_ns = wait->end_ns;
	sum->cpu = smp_processor_id();
	/* Only a part of such a wait lies in the trace, so the length stays that of the trace before. */
	if (wait->body.flags & (OFFCPU_WAIT_OPEN_START | OFFCPU_WAIT_OPEN_END))
		return;
	if (!sum->body.template_id || !sum_may_begin_with(sleep_ns))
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
	       sleep_ns <= sum->usual.sleep_ns + (sum->usual.sleep_ns >> SUM_SIMILAR_BITS) &&
	       sum->usual.site == site_of(task);
}

/* The thread may be writing its usual sleep just now. A wrong value costs a record, and never a wrong sum. */
struct usual_sleep sums_inherit(const struct trace *earlier, const struct task_struct *task)
{
	const struct thread *thread = earlier ? threads_find(&earlier->threads, task) : NULL;
	const struct sum *sum = thread ? threads_sum(&earlier->threads, thread) : NULL;

	if (!sum)
		return (struct usual_sleep){ 0 };
	return (struct usual_sleep){ READ_ONCE(sum->usual.sleep_ns), READ_ONCE(sum->usual.site) };
}
