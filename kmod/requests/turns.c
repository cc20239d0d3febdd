// SPDX-License-Identifier: GPL-2.0
/*
 * A question begins a turn, and data in the other direction answers it. The answer ends at its last data
 * before the next question, the close, or a long silence.
 *
 * A protocol that multiplexes has no such turns. Its signs are a question that comes during an answer, or
 * pauses within both questions and answers. Turns near such a sign are counted as irregular, and the reader
 * gives no percentile if there are many.
 *
 * A client that keeps several questions in flight, and asks the next as soon as an answer comes, gives few
 * signs: its questions and answers alternate. But their number in flight stays the same until the connection
 * is idle. So one sign counts for the whole run of turns around it.
 */
#include "recent_calls.h"
#include "tally.h"
#include "turns.h"

#define PAUSE_NS NSEC_PER_MSEC
#define LONG_PAUSE_NS (20 * NSEC_PER_MSEC)
/* With so many pauses, a question or an answer is a stream of messages. */
#define STREAM_PAUSES 16
#define SUSPECT_TURNS 8
#define LONGEST_RUN 255
/* TLS 1.3 sends its tickets while the first request is on its way. */
#define HANDSHAKE_TURNS 3
#define OPENING_TURNS 2
/* Two CPUs' clocks, or a clock and a packet's stamp, can disagree by this much. */
#define CLOCK_SLACK_NS (50 * NSEC_PER_USEC)

bool turns_is_stream(const struct turn *turn)
{
	return turn->late_questions >= STREAM_PAUSES || turn->late_answers >= STREAM_PAUSES;
}

static noinline void count_unanswered(const struct visit *visit, struct connection *connection)
{
	const struct turn *turn = &connection->turn;

	if (turns_is_stream(turn)) {
		tally_counters(visit, connection, turn->end_ns)->irregular++;
	} else if (turn->end_ns >= turn->begin_ns + OFFCPU_UNANSWERED_NS) {
		/* One that is closed sooner is mostly a goodbye, which wants no answer. */
		tally_counters(visit, connection, turn->end_ns)->abandoned++;
		tally_record(visit, connection, turn->end_ns, OFFCPU_REQUEST_ABANDONED);
	}
}

void turns_overlap(struct connection *connection)
{
	if (connection->turns >= HANDSHAKE_TURNS)
		connection->suspect_turns = LONGEST_RUN;
}

/* Returns how many turns become irregular with this one. */
static noinline u32 take_irregular(struct connection *connection)
{
	u32 count = 1 + (connection->suspect_turns > SUSPECT_TURNS ? connection->run_turns : 0);

	connection->run_turns = 0;
	connection->suspect_turns -= !!connection->suspect_turns;
	return count;
}

static __always_inline void finish(const struct visit *visit, struct connection *connection,
				   bool has_next)
{
	struct turn *turn = &connection->turn;
	struct offcpu_traffic *traffic;

	/* The client has stopped asking, and the answers that it was still owed have come. */
	if (!has_next && turn->extra_answers > 1 && connection->run_turns >= SUSPECT_TURNS)
		turns_overlap(connection);
	if (unlikely(turn->state != TURN_ANSWERED)) {
		if (turn->state != TURN_NONE)
			count_unanswered(visit, connection);
	} else if (unlikely(turns_is_stream(turn))) {
		tally_counters(visit, connection, turn->end_ns)->irregular +=
			take_irregular(connection);
	} else {
		traffic = tally_answered(visit, connection);
		if (connection->turns <= OPENING_TURNS)
			traffic->opening += has_next && connection->was_new;
		if (unlikely(connection->suspect_turns)) {
			traffic->irregular += take_irregular(connection);
		} else {
			connection->run_turns += connection->run_turns < LONGEST_RUN;
			if (turn->wants_record)
				tally_record(visit, connection, turn->end_ns, 0);
		}
	}
	WRITE_ONCE(turn->state, TURN_NONE);
}

void turns_finish(const struct visit *visit, struct connection *connection)
{
	finish(visit, connection, false);
}

void turns_miss(const struct visit *visit, struct connection *connection)
{
	if (connection->turn.state == TURN_ANSWERED)
		turns_finish(visit, connection);
	WRITE_ONCE(connection->turn.state, TURN_NONE);
	tally_counters(visit, connection, visit->now)->missed++;
}

static __always_inline void note_process(const struct visit *visit, struct connection *connection)
{
	struct process_note *process = &connection->process;
	const struct offcpu_task *id = &visit->thread->id;

	if (process->thread.tid == id->tid)
		return;
	process->thread = (struct offcpu_task){ id->pid, id->tid };
	memcpy(process->thread.comm, current->comm, OFFCPU_COMM_SIZE);
	rcu_read_lock();
	memcpy(process->name, current->group_leader->comm, OFFCPU_COMM_SIZE);
	process->cgroup = compat_task_cgroup(current, 0);
	rcu_read_unlock();
}

/* Prefers an empty entry, and then the one that has been idle for longest. */
static int find_room(const struct connection_set *set)
{
	int best = -1, i;

	for (i = 0; i < SET_SIZE; i++) {
		if (!set->keys[i])
			return i;
		if (set->entries[i].turn.state <= TURN_ANSWERED &&
		    (best < 0 || set->entries[i].turn.end_ns < set->entries[best].turn.end_ns))
			best = i;
	}
	return best;
}

struct connection *turns_add(const struct visit *visit, struct connection_set *set,
			     const struct sock *sk, struct connection *initial)
{
	struct connection *connection = connections_find(set, sk);
	int index = connection ? connection - set->entries : find_room(set);

	if (index < 0) {
		if (visit->thread && !initial->turn.transport.is_connect) {
			note_process(visit, initial);
			tally_counters(visit, initial, visit->now)->missed++;
		}
		return NULL;
	}
	connection = &set->entries[index];
	if (set->keys[index])
		turns_finish(visit, connection);
	WRITE_ONCE(set->keys[index], sk);
	/* The call is large, and is read only once has_call is set. */
	memcpy(connection, initial, offsetof(struct connection, call));
	return connection;
}

static __always_inline void begin_turn(const struct visit *visit, struct connection *connection,
				       u8 state, u64 begin_ns)
{
	const struct turn *last = &connection->turn;

	finish(visit, connection, true);
	connection->mean_ns += (s64)(last->end_ns - last->begin_ns - connection->mean_ns) >> 2;
	if (begin_ns > last->end_ns + connection->mean_ns / 2) {
		connection->run_turns = 0;
		connection->suspect_turns = min_t(u8, connection->suspect_turns, SUSPECT_TURNS);
	}
	connection->turns += connection->turns < 255;
	connection->late_question_turns -= !!connection->late_question_turns;
	connection->turn = (struct turn){
		.begin_ns = begin_ns, .end_ns = begin_ns, .asked_ns = begin_ns, .state = state
	};
}

static void continue_question(struct connection *connection, u64 time_ns)
{
	struct turn *turn = &connection->turn;

	if (time_ns >= turn->asked_ns + PAUSE_NS)
		connection->late_question_turns = SUSPECT_TURNS;
	if (time_ns >= turn->asked_ns + LONG_PAUSE_NS)
		turn->late_questions += turn->late_questions < STREAM_PAUSES;
	turn->asked_ns = max(turn->asked_ns, time_ns);
}

/* Returns whether the data belongs to the answer. */
static bool continue_answer(const struct visit *visit, struct connection *connection, u64 time_ns,
			    bool is_fresh)
{
	struct turn *turn = &connection->turn;
	u64 pause_ns = is_fresh && time_ns > turn->end_ns ? time_ns - turn->end_ns : 0;

	if (turn->state != TURN_ANSWERED || pause_ns >= ANSWER_SILENCE_NS) {
		if (turn->state == TURN_ANSWERED)
			turns_finish(visit, connection);
		tally_counters(visit, connection, visit->now)->irregular += is_fresh;
		return false;
	}
	/* A busy machine can cause both pauses, so this sign counts only for the next few turns. */
	if (pause_ns >= PAUSE_NS && connection->late_question_turns &&
	    connection->turns >= HANDSHAKE_TURNS)
		connection->suspect_turns = max_t(u8, connection->suspect_turns, SUSPECT_TURNS);
	if (pause_ns >= PAUSE_NS && pause_ns >= connection->mean_ns - connection->mean_ns / 4 &&
	    pause_ns / 4 <= connection->mean_ns)
		turn->extra_answers += turn->extra_answers < STREAM_PAUSES;
	if (pause_ns >= LONG_PAUSE_NS)
		turn->late_answers += turn->late_answers < STREAM_PAUSES;
	turn->end_ns = max(turn->end_ns, time_ns);
	return true;
}

/* Returns when the current thread last read or wrote on another connection. */
static __always_inline u64 serve(const struct visit *visit, const struct connection *connection,
				 u64 read_ns)
{
	struct serving *serving = &visit->thread->serving;

	if (serving->connection != connection) {
		serving->connection = connection;
		serving->other_ns = serving->last_ns;
	}
	serving->last_ns = visit->now;
	serving->read_ns = read_ns;
	return serving->other_ns;
}

static __always_inline void read_request(const struct visit *visit, struct connection *connection,
					 u64 arrival_ns)
{
	struct turn *turn = &connection->turn;

	if (turn->state == TURN_ASKED) {
		/* A Unix socket's data has no stamp, and turns_arrive() has seen it come. */
		if (!connection->client)
			continue_question(connection, arrival_ns);
		serve(visit, connection, turn->read_ns);
		return;
	}
	if (turn->state == TURN_ANSWERED && arrival_ns + CLOCK_SLACK_NS < turn->answer_ns)
		turns_overlap(connection);
	if (turn->state != TURN_QUEUED)
		begin_turn(visit, connection, TURN_QUEUED, arrival_ns);
	turn->begin_ns = min(turn->begin_ns, arrival_ns);
	WRITE_ONCE(turn->read_ns, visit->now);
	WRITE_ONCE(turn->state, TURN_ASKED);
	note_process(visit, connection);
	serve(visit, connection, visit->now);
}

/* An earlier trace's instants are not known here. */
static __always_inline bool has_met_instant(const struct visit *visit, const struct turn *turn)
{
	return READ_ONCE(visit->trace->instants.last_ns) > turn->begin_ns ||
	       turn->begin_ns < visit->trace->start_ns;
}

static __always_inline void send_answer(const struct visit *visit, struct connection *connection,
					bool is_fresh)
{
	struct turn *turn = &connection->turn;
	/* Before 6.3 the current thread is a Unix socket's client. */
	bool has_writer = visit->thread && !(connection->endpoint.flags & OFFCPU_ENDPOINT_NO_QUEUE);
	u64 other_ns = has_writer ? serve(visit, connection, 0) : 0;

	if (turn->state == TURN_ASKED) {
		WRITE_ONCE(turn->state, TURN_ANSWERED);
		turn->answer_ns = max(visit->now, turn->read_ns);
		turn->end_ns = turn->answer_ns;
		turn->shared_ns = other_ns;
		turn->is_sent_alone = has_writer;
		if (has_writer) {
			turn->writer_pid = visit->thread->id.pid;
			turn->writer_tid = visit->thread->id.tid;
			if (turn->answer_ns - turn->begin_ns >= MIN_CALL_NS)
				recent_calls_note_answer(visit, connection);
		}
	} else if (turn->state == TURN_QUEUED) {
		turns_overlap(connection);
		return;
	} else if (continue_answer(visit, connection, visit->now, is_fresh)) {
		/* A softirq can send a part that the writer has left behind, so the last part decides. */
		turn->is_sent_alone = has_writer && visit->thread->id.tid == turn->writer_tid &&
				      other_ns < turn->answer_ns;
	} else {
		return;
	}
	turn->wants_record = has_met_instant(visit, turn);
}

/* Over loopback, the chain of a call that went smoothly needs no help from TCP. */
static __always_inline bool call_wants_record(const struct visit *visit,
					      const struct connection *connection)
{
	return (!connection->is_loopback || connection->turn.transport.shown.resent_us) &&
	       has_met_instant(visit, &connection->turn);
}

static __always_inline void send_call(const struct visit *visit, struct connection *connection,
				      bool is_fresh)
{
	struct turn *turn = &connection->turn;

	if (turn->state != TURN_ASKED) {
		if (!is_fresh)
			return;
		begin_turn(visit, connection, TURN_ASKED, visit->now);
		if (visit->thread)
			note_process(visit, connection);
	} else if (is_fresh) {
		continue_question(connection, visit->now);
	}
}

/* A call ends when its answer arrives. A caller that is slow to read it does not make the peer slow. */
static __always_inline void read_answer(const struct visit *visit, struct connection *connection,
					u64 arrival_ns)
{
	struct turn *turn = &connection->turn;

	/* A Unix socket's data has no stamp, and turns_arrive() has noted when it came. */
	if (connection->client && turn->has_unread_answer)
		arrival_ns = turn->answer_ns;
	if (turn->state == TURN_ASKED) {
		if (arrival_ns + CLOCK_SLACK_NS < turn->begin_ns)
			turns_overlap(connection);
		turn->state = TURN_ANSWERED;
		turn->answer_ns = max(arrival_ns, turn->begin_ns);
		turn->end_ns = turn->answer_ns;
	} else if (!continue_answer(visit, connection, arrival_ns, true)) {
		return;
	}
	turn->read_ns = max(visit->now, turn->end_ns);
	turn->wants_record = call_wants_record(visit, connection);
	if (turn->end_ns - turn->begin_ns >= MIN_CALL_NS)
		recent_calls_note_call(visit, connection, visit->thread->id.pid);
}

void turns_begin_connect(const struct visit *visit, struct connection *connection)
{
	connection->turn = (struct turn){ .begin_ns = visit->now,
					  .end_ns = visit->now,
					  .state = TURN_ASKED,
					  .transport.is_connect = true };
	note_process(visit, connection);
}

void turns_end_connect(const struct visit *visit, struct connection *connection)
{
	struct turn *turn = &connection->turn;

	turn->state = TURN_ANSWERED;
	turn->answer_ns = max(visit->now, turn->begin_ns);
	turn->end_ns = turn->answer_ns;
	if (call_wants_record(visit, connection)) {
		tally_record(visit, connection, turn->end_ns, 0);
		if (turn->end_ns - turn->begin_ns >= MIN_CALL_NS)
			recent_calls_note_call(visit, connection, connection->process.thread.pid);
	}
	turn->state = TURN_NONE;
}

void turns_arrive(const struct visit *visit, struct connection *connection)
{
	struct turn *turn = &connection->turn;

	if (connection_is_for_calls(connection)) {
		turn->has_unread_answer = true;
		/* TCP's data has stamps, and this may be a late part of the answer. */
		if (connection->client)
			turn->answer_ns = visit->now;
	} else if (turn->state <= TURN_ANSWERED) {
		begin_turn(visit, connection, TURN_QUEUED, visit->now);
	} else if (connection->client) {
		continue_question(connection, visit->now);
	}
}

void turns_read(const struct visit *visit, struct connection *connection, u64 arrival_ns)
{
	if (connection_is_for_calls(connection))
		read_answer(visit, connection, arrival_ns);
	else
		read_request(visit, connection, arrival_ns);
}

void turns_send(const struct visit *visit, struct connection *connection, bool is_fresh)
{
	if (connection_is_for_calls(connection))
		send_call(visit, connection, is_fresh);
	else
		send_answer(visit, connection, is_fresh);
}
