// SPDX-License-Identifier: GPL-2.0
/*
 * A thread has at most one routine: a site, and the length of its sleeps there. Whatever else it waits
 * for is recorded as usual, and leaves the routine as it is.
 *
 * A routine is guarded like its thread's clocks. The thread also writes it while it runs, with
 * interrupts off.
 */
#include "capture.h"
#include "end_time.h"
#include "instants.h"
#include "routine.h"
#include "site.h"
#include "sum.h"

/* So many like sleeps in a row make a routine. */
#define SLEEPS_IN_A_ROW 3
/* A routine gives way only after so long without a sleep, which bounds the records of a change. */
#define STALE_NS (4 * NSEC_PER_SEC)
#define STALE_SLEEPS 4
/* Examples are between one and two of these apart, so that threads do not all give one at once. */
#define EXAMPLE_PERIOD_SHIFT 35
#define LENGTH_SHIFT 10

static u32 length_of(u64 ns)
{
	return min_t(u64, ns >> LENGTH_SHIFT, U32_MAX / 2);
}

static bool is_within(u32 length, u32 usual)
{
	return length <= usual + usual / 8;
}

static bool is_like(u32 length, u32 usual)
{
	return length >= usual - usual / 8 && is_within(length, usual);
}

/* 0 for none. It needs no secret, because it depends only on the thread's own registers. */
static u32 site_of(struct task_struct *task)
{
	struct site site;
	u64 hash;

	if (!site_read(task, &site))
		return 0;
	hash = site_mix(site_mix(site.syscall.nr, site.pc), site.sp);
	return site_mix(hash, site.syscall.arg0) >> 32 | 1;
}

/* Then no chain goes on from it. */
static bool was_ended_by_interrupt(const struct wait *wait)
{
	u32 kind = wait->waker.kind;

	return wait->has_waker && (kind == OFFCPU_WAKER_HARDIRQ ||
				   (kind == OFFCPU_WAKER_SOFTIRQ && !wait->has_sender));
}

static bool fits(const struct routine *routine, const struct wait *wait, u32 site)
{
	u32 length = length_of(wait->age_ns + wait->body.sleep_ns);

	if (site != routine->sum.site)
		return false;
	if (wait->body.flags & OFFCPU_WAIT_OPEN_END)
		return routine->has_example && is_within(length, routine->length);
	if (!was_ended_by_interrupt(wait))
		return false;
	return wait->body.flags & OFFCPU_WAIT_OPEN_START ? is_within(length, routine->length) :
							   is_like(length, routine->length);
}

/* Returns whether the wait has become the first of a new routine. */
static bool learn(struct trace *trace, struct routine *routine, const struct wait *wait, u32 site)
{
	u64 stale_ns = STALE_NS + ((u64)routine->length << LENGTH_SHIFT) * STALE_SLEEPS;
	u32 length = length_of(wait->body.sleep_ns);

	if (wait->body.flags & (OFFCPU_WAIT_OPEN_START | OFFCPU_WAIT_OPEN_END) ||
	    !was_ended_by_interrupt(wait))
		site = 0;
	if (!site || site != routine->last_site || !is_like(length, routine->last_length))
		routine->in_a_row = 0;
	routine->last_site = site;
	routine->last_length = length;
	routine->in_a_row += routine->in_a_row < SLEEPS_IN_A_ROW;
	/* A trace that follows has copied the routine, and counts on its example. */
	if (routine->in_a_row < SLEEPS_IN_A_ROW || trace_end(trace) != U64_MAX ||
	    (routine->sum.site && wait->end_ns - routine->sum.last_ns < stale_ns))
		return false;
	capture_sum(trace, wait->thread, &routine->sum, wait->end_ns);
	*routine = (struct routine){ .sum.site = site, .length = length };
	return true;
}

bool routine_add(struct trace *trace, struct task_struct *task, struct wait *wait)
{
	struct routine *routine = threads_routine(&trace->threads, wait->thread);
	struct offcpu_wait *body = &wait->body;
	u64 runq_ns = body->duration_ns - body->sleep_ns;
	bool is_open = body->flags & (OFFCPU_WAIT_OPEN_START | OFFCPU_WAIT_OPEN_END);
	u32 site;

	if (body->duration_ns < trace->config.threshold_ns && !is_open)
		return false;
	site = body->state == OFFCPU_STATE_S ? site_of(task) : 0;
	if (site && runq_ns >= READ_ONCE(trace->threshold_ns))
		return false;
	if (!(site && fits(routine, wait, site)) && !learn(trace, routine, wait, site))
		return false;

	routine->in_a_row = 0;
	sum_add(&routine->sum, wait);
	body->weight_ns = 0;
	if (!is_open && wait->end_ns >= routine->example_due_ns)
		body->flags |= OFFCPU_WAIT_SAMPLED | OFFCPU_WAIT_EXAMPLE;
	return true;
}

bool routine_is_under_way(const struct trace *trace, const struct thread *thread,
			  struct task_struct *task, u64 sleep_ns)
{
	const struct routine *routine = threads_routine(&trace->threads, thread);

	return routine && routine->sum.site && is_within(length_of(sleep_ns), routine->length) &&
	       routine->sum.site == site_of(task);
}

void routine_note_example(const struct trace *trace, const struct wait *wait)
{
	struct routine *routine = threads_routine(&trace->threads, wait->thread);

	routine->has_example = true;
	routine->example_due_ns = wait->end_ns + (1ULL << EXAMPLE_PERIOD_SHIFT) +
				  (site_mix(trace->seed, wait->end_ns) >>
				   (64 - EXAMPLE_PERIOD_SHIFT));
}

/* If a chain can lead from @sleeper to one of the current thread's routine sleeps, it needs the sum now. */
void routine_note_waking(struct trace *trace, const struct thread *sleeper, u64 now)
{
	struct routine *routine;
	struct thread *waker;

	if (READ_ONCE(trace->instants.last_ns) <= sleeper->since_ns || now > trace_end(trace))
		return;
	waker = threads_find(&trace->threads, current);
	routine = waker ? threads_routine(&trace->threads, waker) : NULL;
	if (!routine || !routine->sum.sleep_ns || !routine->has_example ||
	    routine->sum.last_ns <= sleeper->since_ns)
		return;
	instants_count_record(trace);
	capture_sum(trace, waker, &routine->sum, now);
}

/* The thread may be changing its routine just now. The reader finds that out by the site. */
struct routine routine_inherit(const struct trace *earlier, const struct task_struct *task)
{
	const struct thread *thread = earlier ? threads_find(&earlier->threads, task) : NULL;
	const struct routine *old = thread ? threads_routine(&earlier->threads, thread) : NULL;

	if (!old)
		return (struct routine){ .length = 0 };
	return (struct routine){ .sum.site = READ_ONCE(old->sum.site),
				 .length = READ_ONCE(old->length),
				 .sum.last_ns = READ_ONCE(old->sum.last_ns),
				 .has_example = READ_ONCE(old->has_example),
				 .example_due_ns = READ_ONCE(old->example_due_ns) };
}
