// SPDX-License-Identifier: GPL-2.0
/* Walks the table for the turns that no more traffic will end. This runs in the reader, under trace->mutex. */
#include "core/end_time.h"
#include "requests.h"
#include "tally.h"
#include "transport.h"
#include "turns.h"

#define SWEEP_PERIOD_NS NSEC_PER_SEC
/* At the end of an interval, an answer that has been silent for less than this is left to the next. */
#define INTERVAL_SILENCE_NS (50 * NSEC_PER_MSEC)

struct sweep {
	struct visit visit;
	u64 silence_ns;
	bool is_last;
};

static void report_overdue(const struct visit *visit, struct connection *connection, u64 end_ns)
{
	u64 overdue_ns = visit->trace->config.overdue_ns;
	struct turn *turn = &connection->turn;

	if (!overdue_ns || turn->is_reported || end_ns < turn->begin_ns + overdue_ns ||
	    connection->suspect_turns || turns_is_stream(turn))
		return;
	turn->is_reported = true;
	tally_record(visit, connection, end_ns, OFFCPU_REQUEST_OVERDUE);
}

static void count_open(const struct visit *visit, const struct connection *connection)
{
	struct offcpu_traffic *traffic = tally_counters(visit, connection, visit->now);

	if (turns_is_stream(&connection->turn)) {
		traffic->irregular++;
		return;
	}
	traffic->open++;
	tally_record(visit, connection, visit->now, OFFCPU_REQUEST_OPEN);
}

static void sweep_entry(const struct sweep *sweep, struct connection_set *set, unsigned int index)
{
	struct connection *connection = &set->entries[index];
	const struct visit *visit = &sweep->visit;
	struct turn *turn = &connection->turn;
	enum socket_state state;

	if (turn->state == TURN_ANSWERED) {
		/* The trace that follows may have seen more of it already. */
		if (turn->end_ns > visit->now)
			return;
		if (visit->now - turn->end_ns >= sweep->silence_ns &&
		    (!sweep->silence_ns || connections_check(set, index) != SOCKET_SENDING))
			turns_finish(visit, connection);
		else
			report_overdue(visit, connection, turn->end_ns);
		return;
	}
	if (turn->state == TURN_NONE || visit->now < turn->begin_ns + OFFCPU_UNANSWERED_NS)
		return;
	state = connections_check(set, index);
	if (state == SOCKET_GONE) {
		turns_finish(visit, connection);
		WRITE_ONCE(set->keys[index], NULL);
	} else if (!turn->has_unread_answer) {
		transport_check(connection, state);
		turn->end_ns = max(turn->end_ns, visit->now);
		report_overdue(visit, connection, visit->now);
		if (sweep->is_last)
			count_open(visit, connection);
	}
}

static void sweep_set(const struct sweep *sweep, struct connection_set *set)
{
	unsigned long used = 0;
	unsigned int i;

	for (i = 0; i < SET_SIZE; i++)
		used |= (unsigned long)READ_ONCE(set->keys[i]);
	if (!used)
		return;
	raw_spin_lock_irq(&set->lock);
	for (i = 0; i < SET_SIZE && this_cpu_ptr(sweep->visit.trace->cpus)->batches; i++)
		if (set->keys[i])
			sweep_entry(sweep, set, i);
	raw_spin_unlock_irq(&set->lock);
	cond_resched();
}

static void sweep_all(struct trace *trace, u64 now, u64 silence_ns, bool is_last)
{
	struct connections *table = trace->requests.connections;
	const struct sweep sweep = { { trace, table, NULL, now }, silence_ns, is_last };
	u32 i;

	for (i = 0; i <= table->mask; i++)
		sweep_set(&sweep, &table->sets[i]);
	trace->requests.swept_ns = now;
}

void requests_sweep(struct trace *trace)
{
	u64 period_ns = min_t(u64, trace->config.overdue_ns / 2 ?: U64_MAX, SWEEP_PERIOD_NS);
	u64 now = ktime_get_mono_fast_ns();

	if (trace->requests.connections &&
	    now > max(trace->start_ns, trace->requests.swept_ns) + period_ns &&
	    now <= trace_end(trace))
		sweep_all(trace, now, ANSWER_SILENCE_NS, false);
}

void requests_sweep_last(struct trace *trace, bool is_followed)
{
	if (trace->requests.connections && trace_end(trace) > trace->start_ns)
		sweep_all(trace, trace_end(trace), is_followed ? INTERVAL_SILENCE_NS : 0, true);
}
