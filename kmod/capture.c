// SPDX-License-Identifier: GPL-2.0
/* Puts each kind of record into the ring, and decides which gives way when room is short. */
#include <linux/percpu.h>

#include "capture.h"
#include "clock.h"
#include "identity.h"
#include "objects/objects.h"
#include "readers.h"
#include "repeats.h"
#include "routine.h"
#include "sum.h"

/* Only waits this long may use a ring's last eighth. What delays them may delay the reader too. */
#define LONG_WAIT_NS (100 * NSEC_PER_MSEC)

/* Opens a record in this CPU's ring, leaving @spare eighths of the ring free. */
static __always_inline bool open_record(struct ring *ring, struct record *record,
					unsigned int spare)
{
	u32 room, kept;

	if (!ring)
		return false;
	kept = ring->size / 8 * spare;
	record->start = ring_reserve(ring, &room);
	record->room = room > kept ? room - kept : 0;
	record->copy_room = room > ring->size / 4 ? room - ring->size / 4 : 0;
	record->space = &ring->space;
	return true;
}

/* Long waits get a larger burst, so they are the last to be dropped. */
static bool is_within_rate(struct trace *trace, bool is_long)
{
	return likely(!trace->limits) || user_limits_take_record(trace->limits, is_long ? 2 : 1);
}

static void commit(struct ring *ring, const struct record *record)
{
	if (ring_commit(ring, record->size))
		readers_wake();
}

static void count_lost(struct trace_cpu *local, struct thread *thread, u64 weight_ns)
{
	thread->lost_ns += weight_ns;
	WRITE_ONCE(local->lost, local->lost + 1);
	WRITE_ONCE(local->lost_ns, local->lost_ns + weight_ns);
}

static noinline void write_sum(struct trace *trace, struct thread *thread, struct offcpu_sum *sum,
			       u64 now)
{
	/* Routine sleeps must not take the room of a stall. */
	bool is_long = sum_weight(sum) >= LONG_WAIT_NS && !trace->threads.routines;
	struct trace_cpu *local = this_cpu_ptr(trace->cpus);
	struct record record;

	if (is_within_rate(trace, true) && open_record(local->ring, &record, !is_long) &&
	    record_sum(&record, thread, sum, now))
		commit(local->ring, &record);
	else
		count_lost(local, thread, sum_weight(sum));
	sum_empty(sum);
}

void capture_sum(struct trace *trace, struct thread *thread, struct offcpu_sum *sum, u64 now)
{
	if (sum_weight(sum))
		write_sum(trace, thread, sum, now);
}

void capture_totals(struct trace *trace, struct thread *thread)
{
	struct ring *ring = this_cpu_ptr(trace->cpus)->ring;
	struct offcpu_sum *sum;
	unsigned int sums = threads_sums(&trace->threads, thread, &sum);
	struct record record;
	bool written;

	if (thread->since_ns <= trace->start_ns || !clock_has_matched(trace, thread, current)) {
		threads_remove(&trace->threads, thread, false);
		return;
	}
	identity_update_name(trace, thread, current);
	while (sums--)
		capture_sum(trace, thread, sum++, thread->since_ns);
	written = open_record(ring, &record, 1) && record_totals(&record, thread);
	if (written)
		commit(ring, &record);
	threads_remove(&trace->threads, thread, !written);
}

bool capture_sample(struct trace *trace, const struct offcpu_sample *sample, struct pt_regs *regs,
		    u64 now)
{
	struct trace_cpu *local = this_cpu_ptr(trace->cpus);
	struct ring *ring = local->ring;
	struct record record;

	if (!is_within_rate(trace, false)) {
		WRITE_ONCE(local->over_rate, local->over_rate + 1);
		return false;
	}
	if (!open_record(ring, &record, 1) || !record_sample(&record, trace, sample, regs, now))
		return false;
	commit(ring, &record);
	return true;
}

/* Leaves a quarter of the ring free, so these records are dropped before any wait is. */
void capture_wakeup(struct trace *trace, const struct thread *sleeper, u32 kind, u64 now)
{
	struct offcpu_wakeup wakeup = { .tid = sleeper->id.tid, .kind = kind };
	struct ring *ring = this_cpu_ptr(trace->cpus)->ring;
	struct record record;

	if (is_within_rate(trace, false) && open_record(ring, &record, 2) &&
	    record_wakeup(&record, trace, &wakeup, now))
		commit(ring, &record);
}

/* These leave a quarter of the ring free too. */
static bool open_for_chains(struct trace *trace, struct record *record)
{
	struct trace_cpu *local = this_cpu_ptr(trace->cpus);

	if (is_within_rate(trace, false))
		return open_record(local->ring, record, 2);
	WRITE_ONCE(local->over_rate, local->over_rate + 1);
	return false;
}

static void close_for_chains(struct trace *trace, const struct record *record, bool is_written)
{
	struct trace_cpu *local = this_cpu_ptr(trace->cpus);

	if (is_written)
		commit(local->ring, record);
	else
		WRITE_ONCE(local->lost, local->lost + 1);
}

/* It is tiny, and without it the waits at this instant could not even be called unknown. */
void capture_instant(struct trace *trace, u64 period_ns, u64 time_ns)
{
	struct record record;

	close_for_chains(trace, &record,
			 open_record(this_cpu_ptr(trace->cpus)->ring, &record, 0) &&
				 record_instant(&record, period_ns, time_ns));
}

void capture_running(struct trace *trace, struct pt_regs *regs, u64 from_ns, u64 until_ns)
{
	struct record record;

	close_for_chains(trace, &record,
			 open_for_chains(trace, &record) &&
				 record_running(&record, trace, regs, from_ns, until_ns));
}

/* @child has not run yet, so its slot stays. */
void capture_birth(struct trace *trace, struct task_struct *child)
{
	const struct thread *thread = threads_find(&trace->threads, child);
	struct record record;

	if (thread && thread->start_ns > trace->start_ns)
		close_for_chains(trace, &record,
				 open_for_chains(trace, &record) &&
					 record_birth(&record, trace, thread));
}

void capture_exec(struct trace *trace)
{
	const struct thread *thread = threads_find(&trace->threads, current);
	u64 now = ktime_get_mono_fast_ns();
	struct record record;

	if (thread && now > trace->start_ns && now <= trace_end(trace))
		close_for_chains(trace, &record,
				 open_for_chains(trace, &record) &&
					 record_exec(&record, thread, now));
}

/* Completes and commits a record that has its stacks. @objects may be NULL. */
static noinline bool write_whole(struct trace_cpu *local, struct record *record,
				 const struct record *objects, u32 original)
{
	/* Objects leave a further sixteenth of the ring to the waits that follow. */
	u32 kept = local->ring->size / 16, room = max(record->room, kept) - kept;
	const struct trace *trace = local->pending;
	const struct wait *wait = &local->wait;

	if (!record_end_wait(record, trace, wait, current, original))
		return false;
	if (!objects && trace->config.flags & OFFCPU_OBJECTS)
		record_mark_objects_lost(record, wait);
	if ((!objects || record_add_objects(record, wait, objects, room)) && original)
		repeats_note_sent(trace, wait, original);
	commit(local->ring, record);
	return true;
}

/* Gives up the record that was begun. The sum goes first, as it holds the earlier waits. */
static bool write_repeat(struct trace_cpu *local, unsigned int spare, struct repeat *repeat)
{
	const struct wait *wait = &local->wait;
	struct record record;

	capture_sum(local->pending, wait->thread, &repeat->ended, wait->end_ns);
	if (!open_record(local->ring, &record, spare) ||
	    !record_repeat(&record, wait, repeat->number))
		return false;
	commit(local->ring, &record);
	return true;
}

static __always_inline bool write_wait(struct trace_cpu *local, unsigned int spare,
				       const struct leaf *leaf)
{
	struct collector *collector = leaf && local->ring ? local->collector : NULL;
	const struct record *objects = collector ? &collector->out : NULL;
	const struct wait *wait = &local->wait;
	struct trace *trace = local->pending;
	struct repeat repeat;
	struct record record;
	bool written;

	/* First, because it may wake a worker, and that wakeup may write a record of its own. */
	if (collector)
		objects_capture(collector, wait);
	if (!open_record(local->ring, &record, spare) ||
	    !record_begin_wait(&record, trace, wait, current, leaf))
		return false;
	repeats_find(trace, wait, &record, collector, &repeat);
	if (repeat.kind == REPEAT_SUMMED)
		return true;
	if (repeat.kind == REPEAT_SHORT)
		return write_repeat(local, spare, &repeat);
	written = write_whole(local, &record, objects,
			      repeat.kind == REPEAT_ORIGINAL ? repeat.number : 0);
	capture_sum(trace, wait->thread, &repeat.ended, wait->end_ns);
	return written;
}

/* It has no weight, so it leaves half of the ring to others. The thread's next sleep tries again. */
static noinline void capture_example(struct trace_cpu *local, const struct leaf *leaf)
{
	struct record record;

	if (leaf && open_record(local->ring, &record, 4) && record.room &&
	    is_within_rate(local->pending, false) && write_wait(local, 2, leaf))
		routine_note_example(local->pending, &local->wait);
}

void capture_wait(struct trace_cpu *local, const struct leaf *leaf)
{
	const struct wait *wait = &local->wait;
	bool is_long = wait->body.duration_ns >= LONG_WAIT_NS;

	if (wait->body.flags & OFFCPU_WAIT_EXAMPLE) {
		capture_example(local, leaf);
		return;
	}
	if (!is_within_rate(local->pending, is_long))
		WRITE_ONCE(local->over_rate, local->over_rate + 1);
	else if (write_wait(local, !is_long, leaf))
		return;
	count_lost(local, wait->thread, wait->body.weight_ns);
}
