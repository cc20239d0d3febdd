// SPDX-License-Identifier: GPL-2.0
#include "transport.h"

/* No timer sends a packet again sooner, and a window that opens sooner was not waiting for a reader. */
#define LEAST_GAP_NS NSEC_PER_MSEC

/* Old kernels count a retransmit only after it has left, so this can be one short until the answer. */
static void count_retransmits(struct transport *transport, const struct tcp_sock *tp)
{
	transport->shown.retransmits =
		min_t(u32, READ_ONCE(tp->total_retrans) - transport->earlier_retransmits, U16_MAX);
}

void transport_note_gap(struct connection *connection, struct sock *sk, u64 gap_ns, bool has_data)
{
	struct transport *transport = &connection->turn.transport;
	struct offcpu_transport *shown = &transport->shown;
	const struct tcp_sock *tp = tcp_sk(sk);

	transport->is_resending = READ_ONCE(tp->snd_una) != READ_ONCE(tp->snd_nxt) &&
				  (!has_data || inet_csk(sk)->icsk_ca_state == TCP_CA_Loss);
	count_retransmits(transport, tp);
	shown->least_rtt_us = compat_tcp_least_rtt_us(tp, connection->first_rtt_us);
	if (transport->is_resending && gap_ns >= LEAST_GAP_NS)
		shown->resent_us = transport_add_us(shown->resent_us, gap_ns);
	/* A window that is merely too small for the path opens again within a round trip. */
	else if (transport->is_beyond_window &&
		 gap_ns >= LEAST_GAP_NS + (u64)(transport->srtt / 4) * NSEC_PER_USEC)
		shown->blocked_us = transport_add_us(shown->blocked_us, gap_ns);
}

/* Each acknowledgement moves the smoothed round trip by an eighth of its difference, which gives its time back. */
void transport_answer(struct connection *connection, struct sock *sk)
{
	struct transport *transport = &connection->turn.transport;
	const struct tcp_sock *tp = tcp_sk(sk);
	u32 srtt = READ_ONCE(tp->srtt_us);
	s64 ack_us = transport->srtt ? (s64)srtt - transport->srtt + transport->srtt / 8 : srtt / 8;

	transport->shown.ack_us = clamp_t(s64, ack_us, 1, U32_MAX);
	transport->shown.least_rtt_us = compat_tcp_least_rtt_us(tp, connection->first_rtt_us);
	transport->is_resending = false;
	transport->is_beyond_window = false;
	count_retransmits(transport, tp);
}

void transport_check(struct connection *connection, enum socket_state state)
{
	struct transport *transport = &connection->turn.transport;

	transport->is_resending &= state != SOCKET_QUIET;
	transport->is_beyond_window &= state == SOCKET_SENDING;
}

void transport_describe(const struct visit *visit, const struct connection *connection,
			struct offcpu_request *request)
{
	const struct transport *transport = &connection->turn.transport;
	struct offcpu_transport *shown = &request->transport;
	u64 packet_ns = clamp_t(u64, transport->packet_ns, request->begin_ns, request->end_ns);

	*shown = transport->shown;
	shown->local_port = connection->local_port;
	shown->sent_us = transport_add_us(0, packet_ns - request->begin_ns);
	if (visit->trace->owner || transport->is_connect) {
		shown->question_seq = 0;
		shown->answer_seq = 0;
	}
	if (transport->is_connect)
		request->flags |= OFFCPU_REQUEST_CONNECT;
	if (connection->turn.state != TURN_ASKED)
		return;
	if (transport->is_resending) {
		request->flags |= OFFCPU_REQUEST_RESENDING;
	} else if (transport->is_beyond_window) {
		shown->blocked_us = transport_add_us(shown->blocked_us,
						     request->end_ns - packet_ns);
		shown->sent_us = transport_add_us(0, request->end_ns - request->begin_ns);
	}
}
