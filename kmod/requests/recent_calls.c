// SPDX-License-Identifier: GPL-2.0
/*
 * An event loop does not say which call it made for which request, so the links go by time. The table keeps
 * the latest turn for each power of two of length, and quick traffic therefore never displaces a slow turn.
 */
#include "recent_calls.h"

static struct recent_call *cell_of(const struct visit *visit, u32 key, unsigned int length_class)
{
	u64 hash = connections_mix(visit->table, (u64)key << 8 | length_class);

	return &visit->table->recent_calls[hash >> (64 - RECENT_CALL_BITS)];
}

static void store(const struct visit *visit, u32 key, const struct offcpu_call *call)
{
	struct recent_call *cell = cell_of(visit, key, fls64(call->end_ns - call->begin_ns));

	if (!raw_spin_trylock(&cell->lock))
		return;
	cell->key = key;
	cell->call = *call;
	raw_spin_unlock(&cell->lock);
}

static bool load(const struct visit *visit, u32 key, unsigned int length_class,
		 struct offcpu_call *call)
{
	struct recent_call *cell = cell_of(visit, key, length_class);
	bool is_found;

	if (!raw_spin_trylock(&cell->lock))
		return false;
	is_found = cell->key == key;
	*call = cell->call;
	raw_spin_unlock(&cell->lock);
	return is_found;
}

/* Finds the longest turn under @key that lies between the two times, and lasts at least @least_ns. */
static bool find_within(const struct visit *visit, u32 key, u64 begin_ns, u64 end_ns, u64 least_ns,
			struct offcpu_call *found)
{
	struct offcpu_call call;
	int length_class;

	for (length_class = fls64(end_ns - begin_ns); length_class >= fls64(least_ns);
	     length_class--) {
		if (load(visit, key, length_class, &call) && call.begin_ns >= begin_ns &&
		    call.end_ns <= end_ns && call.end_ns - call.begin_ns >= least_ns) {
			*found = call;
			return true;
		}
	}
	return false;
}

/* A request's arrival is read from a packet's stamp, and so can seem a little earlier than its call. */
void recent_calls_note_call(const struct visit *visit, const struct connection *connection, u32 pid)
{
	const struct turn *turn = &connection->turn;
	u64 ns = turn->end_ns - turn->begin_ns, slack_ns = min(ns / 16, turn->begin_ns);
	struct offcpu_call call = { .callee_pid = 0 };

	find_within(visit, connection->address_key, turn->begin_ns - slack_ns,
		    turn->end_ns + slack_ns, ns - ns / 4, &call);
	call.peer = connection->endpoint;
	call.begin_ns = turn->begin_ns;
	call.end_ns = turn->end_ns;
	store(visit, pid, &call);
}

void recent_calls_note_answer(const struct visit *visit, struct connection *connection)
{
	struct turn *turn = &connection->turn;
	u64 served_ns = turn->answer_ns - turn->read_ns;

	if (served_ns >= MIN_CALL_NS)
		turn->has_call = find_within(visit, turn->writer_pid, turn->read_ns,
					     turn->answer_ns, served_ns / 4, &connection->call);
	store(visit, connection->address_key,
	      &(struct offcpu_call){ .begin_ns = turn->begin_ns,
				     .end_ns = turn->answer_ns,
				     .callee_pid = turn->writer_pid,
				     .callee_tid = turn->writer_tid,
				     .callee_is_shared = turn->shared_ns > turn->begin_ns });
}
