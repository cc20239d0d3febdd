// SPDX-License-Identifier: GPL-2.0
/* Puts each kind of record into the ring, and decides which gives way when room is short. */
#include <linux/percpu.h>

#include "capture.h"
#include "core/counters.h"
#include "core/end_time.h"
#include "core/readers.h"
#include "objects/objects.h"
#include "reduce/rate.h"
#include "reduce/repeats.h"
#include "reduce/sums.h"
#include "reduce/threshold.h"
#include "stacks/interpreter.h"
#include "unprivileged/identity.h"
#include "unprivileged/user_limits.h"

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

static noinline void write_sum(struct trace *trace, struct thread *thread, struct sum *sum, u64 now)
{
	bool is_long = sum_weight(sum) >= LONG_WAIT_NS;
	struct trace_cpu *local = this_cpu_ptr(trace->cpus);
	struct record record;

	if (open_record(local->ring, &record, !is_long) && record_sum(&record, thread, sum, now))
		commit(local->ring, &record);
	else
		count_lost(local, thread, sum_weight(sum));
	sum_empty(sum);
}

/* A chain can lead from @sleeper into the sum, and the reader follows it when the sleeper's wait comes. */
void capture_wakers_sum(struct trace *trace, const struct thread *sleeper, u64 now)
{
	struct thread *waker;
	struct sum *sum;

	if (READ_ONCE(trace->instants.last_ns) <= sleeper->since_ns &&
	    !(trace->config.flags & OFFCPU_JOB_EDGES))
		return;
	waker = threads_find(&trace->threads, current);
	sum = waker ? threads_sum(&trace->threads, waker) : NULL;
	if (!sum || !sum_weight(sum) || sum->body.last_ns <= sleeper->since_ns ||
	    now > trace_end(trace))
		return;
	rate_count_for_chains(trace);
	write_sum(trace, waker, sum, now);
}

void capture_totals(struct trace *trace, struct thread *thread)
{
	struct ring *ring = this_cpu_ptr(trace->cpus)->ring;
	struct sum *sum = threads_sum(&trace->threads, thread);
	struct record record;
	bool written;

	if (thread->since_ns <= trace->start_ns || !trace_wants_totals(trace, thread, current)) {
		threads_remove(&trace->threads, thread, false);
		return;
	}
	identity_update_name(trace, thread, current);
	if (sum && sum_weight(sum))
		write_sum(trace, thread, sum, thread->since_ns);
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

/* Records for chains leave a quarter of the ring free, so they are dropped before any wait is. */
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

/* An instant's record may fill the ring. The reader needs it to notice that other records are missing. */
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

/* A batch may fill the ring, because the percentiles must count every request. */
bool capture_traffic(struct trace *trace, const struct process_note *process,
		     const struct offcpu_traffic *traffic, const u32 *lengths, u64 now)
{
	struct record record;
	bool is_written = is_within_rate(trace, true) &&
			  open_record(this_cpu_ptr(trace->cpus)->ring, &record, 0) &&
			  record_traffic(&record, process, traffic, lengths, now);

	close_for_chains(trace, &record, is_written);
	return is_written;
}

void capture_served(struct trace *trace, const struct process_note *process,
		    const struct offcpu_request *request, const struct offcpu_call *call, u64 now)
{
	struct record record;

	close_for_chains(trace, &record,
			 open_for_chains(trace, &record) &&
				 record_request(&record, process, request, call, now));
}

void capture_disk(struct trace *trace, const struct process_note *owner, bool is_kernel,
		  const struct offcpu_disk *disk, u64 now)
{
	struct record record;

	close_for_chains(trace, &record,
			 open_for_chains(trace, &record) &&
				 record_disk(&record, owner, is_kernel, disk, now));
}

/*
 * Completes and commits a record that has its stacks. @objects may be NULL. Sets *@template to 0 if the
 * record lacks a part, and so cannot serve as one.
 */
static noinline bool write_whole(struct trace_cpu *local, struct record *record,
				 const struct record *objects, u32 *template)
{
	/* Objects leave a further sixteenth of the ring to the waits that follow. */
	u32 kept = local->ring->size / 16, room = max(record->room, kept) - kept;
	const struct trace *trace = local->pending;
	const struct wait *wait = &local->wait;

	if (!record_end_wait(record, trace, wait, current, *template))
		return false;
	if (!objects && trace->config.flags & OFFCPU_OBJECTS)
		record_mark_objects_lost(record, wait);
	if (objects && !record_add_objects(record, wait, objects, room))
		*template = 0;
	if (*template)
		repeats_note_sent(trace, wait, *template);
	commit(local->ring, record);
	return true;
}

/* Overwrites the record that was begun. */
static bool write_repeat(struct trace_cpu *local, struct record *record, u32 template)
{
	interpreter_take_back(record, local->pending);
	if (!record_repeat(record, &local->wait, template))
		return false;
	commit(local->ring, record);
	counters_add(COUNTER_REPEATS);
	return true;
}

/* The sum's record counts towards max_rate like that of an exact wait. */
static noinline void end_sum(struct trace *trace, struct sum *sum, const struct wait *wait)
{
	rate_count(trace, &(struct offcpu_wait){ 0 }, wait->end_ns);
	write_sum(trace, wait->thread, sum, wait->end_ns);
}

/* Returns whether the wait is proven to be like those of the sum, and has been added. */
static __always_inline bool add_to_sum(struct trace *trace, struct sum *sum,
				       const struct wait *wait, struct repeat repeat)
{
	if (!repeat.is_sent || repeat.template != sum->body.template_id)
		return false;
	counters_add(COUNTER_REPEATS);
	if (sums_add(trace, sum, wait))
		write_sum(trace, wait->thread, sum, wait->end_ns);
	return true;
}

/*
 * A wait that may be summed begins a record only for its proof. If the proof fails, the wait gets the
 * threshold test that it has skipped, so samples stay unbiased. A second turn then writes its record.
 */
static __always_inline bool write_wait(struct trace_cpu *local, unsigned int spare,
				       const struct leaf *leaf)
{
	struct collector *collector = leaf && local->ring ? local->collector : NULL;
	struct trace *trace = local->pending;
	struct wait *wait = &local->wait;
	struct sum *sum = threads_sum(&trace->threads, wait->thread);
	struct repeat repeat;
	struct record record;
	bool written;

	/* Collect objects before a record is open: on PREEMPT_RT an unlock can wake, which writes one. */
	if (collector)
		objects_capture(collector, wait);
	for (;;) {
		/* The sum goes first: it holds earlier waits, and this one may replace its template. */
		if (!wait->may_be_summed && sum && sum_weight(sum))
			end_sum(trace, sum, wait);
		if (!open_record(local->ring, &record, spare) ||
		    !record_begin_wait(&record, trace, wait, current, leaf))
			return false;
		repeat = repeats_find(trace, wait, &record, collector);
		if (!wait->may_be_summed)
			break;
		interpreter_take_back(&record, trace);
		if (add_to_sum(trace, sum, wait, repeat) ||
		    !threshold_weigh_wait(trace, current, wait))
			return true;
		rate_count(trace, &wait->body, wait->end_ns);
		wait->may_be_summed = false;
	}
	if (repeat.is_sent)
		written = write_repeat(local, &record, repeat.template);
	else
		written = write_whole(local, &record, collector ? &collector->out : NULL,
				      &repeat.template);
	/* The reader may drop a late record unread. */
	if (wait->is_late)
		interpreter_take_back(&record, trace);
	if (sum)
		sums_restart(trace, sum, wait, written ? repeat.template : 0);
	return written;
}

void capture_wait(struct trace_cpu *local, const struct leaf *leaf)
{
	const struct wait *wait = &local->wait;
	bool is_long = wait->body.duration_ns >= LONG_WAIT_NS;

	if (!is_within_rate(local->pending, is_long))
		WRITE_ONCE(local->over_rate, local->over_rate + !wait->is_late);
	else if (write_wait(local, !is_long, leaf))
		return;
	if (!wait->is_late)
		count_lost(local, wait->thread, wait->body.weight_ns);
}
