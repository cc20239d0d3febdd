/* SPDX-License-Identifier: GPL-2.0 */
/* What the module remembers of one end of a connection. The lock of its set guards it. */
#ifndef OFFCPU_REQUESTS_CONNECTION_H
#define OFFCPU_REQUESTS_CONNECTION_H

#include "capture/record.h"

enum turn_state {
	TURN_NONE,
	TURN_ANSWERED, /* more of the answer may follow */
	TURN_QUEUED, /* a request has arrived, and no thread has read it */
	TURN_ASKED, /* a request has been read, or a call has been sent */
};

/* What TCP has shown of a turn. See transport.h. */
struct transport {
	struct offcpu_transport shown;
	u64 packet_ns; /* when the last packet with data left, or one that asked for room; or 0 */
	u32 earlier_retransmits; /* of the connection, before the turn */
	u32 srtt; /* as of that packet, in eighths of a microsecond */
	bool has_begun;
	bool is_resending; /* that packet was a retransmit, and no acknowledgement is known */
	bool is_beyond_window; /* at that packet, the data did not fit in the other side's window */
	bool is_connect;
};

/* One question and its answer. The times are those of struct offcpu_request. */
struct turn {
	u64 begin_ns;
	u64 read_ns; /* of a call: when the last part of its answer was read */
	u64 shared_ns;
	u64 answer_ns;
	u64 end_ns; /* before the answer: the last time at which the turn was known to go on */
	u64 asked_ns; /* when the last part of the question came */
	u32 writer_pid;
	u32 writer_tid;
	u8 state;
	u8 late_questions; /* parts of the question that came after a pause */
	u8 late_answers;
	u8 extra_answers; /* parts of the answer that each came about a usual turn after the last */
	bool wants_record;
	bool has_call;
	bool is_sent_alone; /* see OFFCPU_REQUEST_SENT_ALONE */
	bool has_unread_answer; /* of a call */
	bool is_reported; /* as overdue */
	struct transport transport;
};

struct connection {
	struct turn turn;
	/* The module holds no reference to the socket. A new socket at the same address has another tag. */
	u32 tag;
	u32 sent_seq; /* TCP: the end of the data that had been written, at the last packet out */
	u32 received_seq; /* TCP: the end of the data that had arrived, when this side last wrote */
	u8 turns; /* so far, up to 255 */
	bool was_new; /* the first turn that the module saw was the connection's first */
	u8 suspect_turns; /* so many more turns are irregular, because two have overlapped */
	u8 run_turns; /* regular turns in a row with no idle time between them, up to 255 */
	u8 late_question_turns; /* counts down from a turn whose question had a pause */
	bool is_loopback;
	u16 local_port;
	u32 first_rtt_us; /* of the handshake; 0 if the module did not see the connection begin */
	u64 mean_ns; /* of its recent turns */
	const struct sock *client; /* Unix: the end that connected, which gives the tag */
	u64 endpoint_hash;
	u32 address_key; /* the same for a listener and for the calls to it */
	struct process_note process;
	struct offcpu_endpoint endpoint;
	struct offcpu_call call;
};

static inline bool connection_is_for_calls(const struct connection *connection)
{
	return connection->endpoint.flags & OFFCPU_ENDPOINT_PEER;
}

/*
 * The OFFCPU_WAIT_* flags for a wait of the thread. This takes no lock: the table outlives the thread's
 * slot, and a race can only mislabel the one wait.
 */
static inline u32 connection_wait_flags(const struct serving *serving)
{
	const struct connection *connection = serving->connection;

	if (likely(!connection))
		return 0;
	/* The entry may have gone to a call since the thread answered, and that has no read either. */
	return serving->read_ns && READ_ONCE(connection->turn.state) == TURN_ASKED &&
			       READ_ONCE(connection->turn.read_ns) == serving->read_ns ?
		       OFFCPU_WAIT_SERVES | OFFCPU_WAIT_IN_REQUEST :
		       OFFCPU_WAIT_SERVES;
}

#endif
