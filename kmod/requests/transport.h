/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notes what TCP does during a turn. No probe sees a packet arrive, so all of this is read when one leaves,
 * or when the answer is read. The time since the last packet that left is put down to the reason for this one.
 * It runs in the probes, under the lock of the connection's set, and reads the socket without its lock.
 */
#ifndef OFFCPU_REQUESTS_TRANSPORT_H
#define OFFCPU_REQUESTS_TRANSPORT_H

#include "compat/net.h"
#include "connections.h"

static inline u32 transport_add_us(u32 us, u64 more_ns)
{
	return min_t(u64, us + div_u64(more_ns, NSEC_PER_USEC), U32_MAX);
}

/* Does nothing if the turn has begun already. */
static __always_inline void transport_begin(struct connection *connection, struct sock *sk,
					    u32 question_seq, u32 answer_seq)
{
	struct transport *transport = &connection->turn.transport;

	if (transport->has_begun)
		return;
	transport->has_begun = true;
	transport->shown.question_seq = question_seq;
	transport->shown.answer_seq = answer_seq;
	transport->earlier_retransmits = READ_ONCE(tcp_sk(sk)->total_retrans);
}

/* Whether the turn could still be waiting for this packet. */
static __always_inline bool transport_is_sending(const struct connection *connection)
{
	return connection->turn.state ==
	       (connection_is_for_calls(connection) ? TURN_ASKED : TURN_ANSWERED);
}

void transport_note_gap(struct connection *connection, struct sock *sk, u64 gap_ns, bool has_data);

/* A packet leaves. @has_data says that some of the socket's data had not left before. */
static __always_inline void transport_send(struct connection *connection, struct sock *sk, u64 now,
					   bool has_data)
{
	struct transport *transport = &connection->turn.transport;
	const struct tcp_sock *tp = tcp_sk(sk);

	if (!transport_is_sending(connection))
		return;
	transport->is_resending = false;
	if (!has_data && READ_ONCE(tp->snd_una) == READ_ONCE(tp->snd_nxt)) {
		transport->is_beyond_window = false;
		return;
	}
	if (unlikely(transport->packet_ns && now > transport->packet_ns))
		transport_note_gap(connection, sk, now - transport->packet_ns, has_data);
	transport->packet_ns = now;
	transport->srtt = READ_ONCE(tp->srtt_us);
	transport->is_beyond_window = has_data && after(READ_ONCE(tp->write_seq), tcp_wnd_end(tp));
}

/* The first part of a call's answer has come. */
void transport_answer(struct connection *connection, struct sock *sk);
/* The socket was in @state at a sweep, or at its close. */
void transport_check(struct connection *connection, enum socket_state state);
/* Completes the record of a turn. */
void transport_describe(const struct visit *visit, const struct connection *connection,
			struct offcpu_request *request);

#endif
