// SPDX-License-Identifier: GPL-2.0
/*
 * Each probe is given a socket that cannot be freed while the probe runs. The probes read that socket
 * without its lock, and read no byte of a packet. They run with interrupts off, which keeps each trace alive.
 */
#include <linux/jhash.h>
#include <linux/netdevice.h>
#include <net/af_unix.h>

#include "arch/probe_clock.h"
#include "arch/user.h"
#include "compat/net.h"
#include "compat/tracepoint.h"
#include "core/end_time.h"
#include "core/peek.h"
#include "core/trace_list.h"
#include "objects/files.h"
#include "objects/socket.h"
#include "objects/unix.h"
#include "socket_probes.h"
#include "tally.h"
#include "transport.h"
#include "turns.h"
#include "unprivileged/identity.h"

#include <trace/events/net.h>
#include <trace/events/skb.h>

/* A stamp that seems older is of another clock. */
#define MAX_AGE_NS (3600 * NSEC_PER_SEC)
#define CLOCK_STEP_NS (500 * NSEC_PER_MSEC)

#define FIN_SENT_STATES (TCPF_FIN_WAIT1 | TCPF_FIN_WAIT2 | TCPF_CLOSING | TCPF_LAST_ACK)

/* Traces that share a table follow each other in time, so only one of them takes each event. */
static __always_inline bool begin_visit(struct visit *visit, struct trace *trace)
{
	struct thread *thread = NULL;

	if (!trace->requests.connections || !this_cpu_ptr(trace->cpus)->batches)
		return false;
	if (!hardirq_count() && !in_serving_softirq())
		thread = threads_find(&trace->threads, current);
	if (thread && (thread->is_kernel || !identity_check_access(trace, thread, current)))
		thread = NULL;
	*visit = (struct visit){ trace, trace->requests.connections, thread, probe_clock_now() };
	return visit->now > trace->start_ns && visit->now <= trace_end(trace);
}

/* Returns NULL if the socket is not the reader's to see, or if there is no room. */
static struct connection *add(const struct visit *visit, struct connection_set *set,
			      const struct sock *sk, struct connection *initial)
{
	const struct trace *trace = visit->trace;

	/* Without a thread, nothing shows that the socket belongs to the trace's user and namespace. */
	if (!trace->uses_global_ids &&
	    (!visit->thread || (trace->owner && !connections_is_owners(trace->owner, sk))))
		return NULL;
	initial->endpoint_hash =
		(u64)jhash(&initial->endpoint,
			   offsetof(struct offcpu_endpoint, name) + initial->endpoint.name_size,
			   visit->table->salt)
		<< 32;
	/* No PID has the highest bit. */
	initial->address_key = BIT(31) | (initial->client ? jhash(initial->endpoint.name,
								  initial->endpoint.name_size, 0) :
							    initial->endpoint.port);
	return turns_add(visit, set, sk, initial);
}

static void name_tcp_endpoint(struct sock *sk, u32 direction, struct offcpu_endpoint *endpoint)
{
	bool is_peer = direction == OFFCPU_FD_OPENED;
	const struct inet_sock *inet = inet_sk(sk);
	size_t size = sizeof(inet->inet_daddr);

	endpoint->network = compat_network_inode(sk);
	endpoint->family = AF_INET;
	endpoint->port = ntohs(is_peer ? inet->inet_dport : inet->inet_sport);
	endpoint->flags = is_peer ? OFFCPU_ENDPOINT_PEER : 0;
	memcpy(endpoint->name, is_peer ? &inet->inet_daddr : &inet->inet_rcv_saddr, size);
#if IS_ENABLED(CONFIG_IPV6)
	if (sk->sk_family == AF_INET6) {
		endpoint->family = AF_INET6;
		size = sizeof(sk->sk_v6_daddr);
		memcpy(endpoint->name, is_peer ? &sk->sk_v6_daddr : &sk->sk_v6_rcv_saddr, size);
	}
#endif
	endpoint->name_size = is_peer ? size : 0;
}

/* An IPv6 socket has a mark in inet_daddr that is a loopback address itself. */
static bool is_over_loopback(struct sock *sk)
{
#if IS_ENABLED(CONFIG_IPV6)
	if (sk->sk_family == AF_INET6 && !ipv6_addr_v4mapped(&sk->sk_v6_daddr))
		return ipv6_addr_loopback(&sk->sk_v6_daddr);
#endif
	return ipv4_is_loopback(inet_sk(sk)->inet_daddr);
}

/* Only a question makes an entry, so @direction is that of the sockets on which this data is one. */
static noinline struct connection *add_tcp(const struct visit *visit, struct connection_set *set,
					   struct sock *sk, u32 direction)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	struct connection initial;

	if (socket_tcp_direction(sk) != direction)
		return NULL;
	memset(&initial, 0, offsetof(struct connection, call));
	initial.turn.transport.is_connect = sk->sk_state == TCP_SYN_SENT;
	initial.tag = sk->sk_hash;
	initial.sent_seq = READ_ONCE(tp->snd_nxt);
	initial.received_seq = READ_ONCE(tp->copied_seq);
	initial.was_new = compat_tcp_is_new(sk) && READ_ONCE(tp->snd_una) == initial.sent_seq;
	initial.first_rtt_us = initial.was_new ? READ_ONCE(tp->srtt_us) >> 3 : 0;
	initial.is_loopback = is_over_loopback(sk);
	initial.local_port = ntohs(inet_sk(sk)->inet_sport);
	name_tcp_endpoint(sk, direction, &initial.endpoint);
	return add(visit, set, sk, &initial);
}

static __always_inline struct connection *find(struct connection_set *set, const struct sock *sk,
					       u32 tag)
{
	struct connection *connection = connections_find(set, sk);

	return connection && connection->tag == tag ? connection : NULL;
}

/* For data without a stamp, such as that which came before the trace: TCP's own note, in jiffies. */
static noinline u64 coarse_arrival(const struct visit *visit, struct sock *sk)
{
	u32 age = (u32)jiffies - READ_ONCE(inet_csk(sk)->icsk_ack.lrcvtime);
	u64 age_ns = age > 1 ? (u64)(age - 1) * (NSEC_PER_SEC / HZ) : 0;

	return age_ns < min_t(u64, visit->now, MAX_AGE_NS) ? visit->now - age_ns : visit->now;
}

/* A packet's stamp is the time of day, so it is useless once that clock has been set. */
static __always_inline u64 arrival_of(const struct visit *visit, struct sock *sk,
				      const struct sk_buff *skb)
{
	s64 real_ns = ktime_to_ns(ktime_get_real()), offset_ns = real_ns - visit->now;
	u64 age_ns = real_ns - ktime_to_ns(skb->tstamp);
	struct connections *table = visit->table;

	if (unlikely((u64)(offset_ns - READ_ONCE(table->real_offset_ns) + CLOCK_STEP_NS) >
		     2 * CLOCK_STEP_NS)) {
		WRITE_ONCE(table->real_offset_ns, offset_ns);
		WRITE_ONCE(table->stepped_ns, visit->now);
	}
	if (likely(age_ns < MAX_AGE_NS && READ_ONCE(table->stepped_ns) + age_ns < visit->now))
		return visit->now - age_ns;
	return coarse_arrival(visit, sk);
}

static void forget(struct connection_set *set, const struct connection *connection)
{
	if (connection)
		WRITE_ONCE(set->keys[connection - set->entries], NULL);
}

/* The entry goes, because only a question may make one for turns: a server can speak first. */
static noinline void end_connect(const struct visit *visit, struct connection_set *set,
				 struct connection *connection, struct sock *sk)
{
	transport_answer(connection, sk);
	turns_end_connect(visit, connection);
	forget(set, connection);
}

/* For a socket whose handshake is over. */
static __always_inline struct connection *find_tcp(const struct visit *visit,
						   struct connection_set *set, struct sock *sk)
{
	struct connection *connection = find(set, sk, sk->sk_hash);

	if (likely(!connection || !connection->turn.transport.is_connect))
		return connection;
	end_connect(visit, set, connection, sk);
	return NULL;
}

/* The socket has not yet counted the data as read. */
static __always_inline void begin_request(struct connection *connection, struct sock *sk)
{
	transport_begin(connection, sk, READ_ONCE(tcp_sk(sk)->copied_seq),
			READ_ONCE(tcp_sk(sk)->write_seq));
}

static __always_inline void read_tcp_data(const struct visit *visit, struct connection *connection,
					  struct sock *sk, u64 arrival_ns)
{
	if (connection_is_for_calls(connection) && connection->turn.state == TURN_ASKED &&
	    (!connection->is_loopback || connection->turn.transport.shown.resent_us))
		transport_answer(connection, sk);
	turns_read(visit, connection, arrival_ns);
	begin_request(connection, sk);
}

static __always_inline void read_tcp(const struct visit *visit, struct sock *sk,
				     const struct sk_buff *skb)
{
	struct connection_set *set = connections_set_of(visit->table, sk);
	u64 arrival_ns = arrival_of(visit, sk, skb);
	struct connection *connection;

	raw_spin_lock(&set->lock);
	connection = find_tcp(visit, set, sk);
	/* The requests of a reader that is not traced would otherwise seem to wait for ever. */
	if (unlikely(!visit->thread)) {
		forget(set, connection);
	} else {
		connection = connection ?: add_tcp(visit, set, sk, OFFCPU_FD_ACCEPTED);
		if (connection)
			read_tcp_data(visit, connection, sk, arrival_ns);
	}
	raw_spin_unlock(&set->lock);
}

/* Where a TCP socket's two streams stand. A FIN takes a sequence number, and is no data. */
struct streams {
	u32 written;
	u32 sent;
	u32 received;
	bool has_unread;
};

static __always_inline struct streams streams_of(struct sock *sk, u32 states)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	struct streams streams = {
		.written = READ_ONCE(tp->write_seq) - !!(states & FIN_SENT_STATES),
		.sent = READ_ONCE(tp->snd_nxt),
		.received = READ_ONCE(tp->rcv_nxt) - sock_flag(sk, SOCK_DONE),
	};

	streams.has_unread = before(READ_ONCE(tp->copied_seq), streams.received);
	return streams;
}

/* snd_nxt moves on only after its packet has passed the probe. */
static __always_inline void send_tcp_data(const struct visit *visit, struct connection *connection,
					  const struct streams *streams)
{
	bool is_fresh = streams->written != connection->sent_seq &&
			!before(streams->sent, connection->sent_seq);
	u8 state = connection->turn.state;

	/* A question came with no read that a probe saw, as with splice(). */
	if (unlikely(streams->received != connection->received_seq && state != TURN_ASKED &&
		     !connection_is_for_calls(connection) && !streams->has_unread)) {
		turns_miss(visit, connection);
	} else {
		if (unlikely(streams->has_unread && streams->received != connection->received_seq))
			turns_overlap(connection);
		turns_send(visit, connection, is_fresh);
	}
	connection->sent_seq = streams->written;
	connection->received_seq = streams->received;
}

/* A packet without data acknowledges a question that waits to be read, or closes the connection. */
static noinline void send_tcp_control(const struct visit *visit, struct connection_set *set,
				      struct sock *sk, const struct streams *streams, u32 states)
{
	struct connection *connection = find(set, sk, sk->sk_hash);

	if (states & FIN_SENT_STATES && sk->sk_shutdown == SHUTDOWN_MASK && !streams->has_unread) {
		if (!connection)
			return;
		if (connection->turn.state != TURN_ANSWERED)
			connection->turn.end_ns = visit->now;
		if (!before(READ_ONCE(tcp_sk(sk)->snd_una), streams->written))
			transport_check(connection, SOCKET_QUIET);
		turns_finish(visit, connection);
		forget(set, connection);
	} else if (streams->has_unread) {
		connection = connection ?: add_tcp(visit, set, sk, OFFCPU_FD_ACCEPTED);
		if (connection && connection->received_seq != streams->received) {
			turns_arrive(visit, connection);
			begin_request(connection, sk);
		}
	}
}

static __always_inline void send_tcp(struct visit *visit, struct sock *sk, u32 states)
{
	struct connection_set *set = connections_set_of(visit->table, sk);
	const struct streams streams = streams_of(sk, states);
	bool has_data = before(streams.sent, streams.written);
	struct connection *connection;

	/* Most packets of a bulk transfer are of no turn. */
	if (!(has_data && visit->thread) && !streams.has_unread && !connections_find(set, sk))
		return;
	raw_spin_lock(&set->lock);
	connection = find_tcp(visit, set, sk);
	if (!connection && has_data && visit->thread)
		connection = add_tcp(visit, set, sk, OFFCPU_FD_OPENED);
	if (connection && (has_data || after(streams.written, connection->sent_seq))) {
		send_tcp_data(visit, connection, &streams);
		/* This is new only for a call: a request has begun at its read. */
		transport_begin(connection, sk, streams.sent, streams.received);
		transport_send(connection, sk, visit->now, has_data);
	} else if (!has_data) {
		if (connection && !(states & FIN_SENT_STATES))
			transport_send(connection, sk, visit->now, false);
		/* An acknowledgement says nothing about the thread on which it is sent. */
		visit->thread = NULL;
		send_tcp_control(visit, set, sk, &streams, states);
	}
	raw_spin_unlock(&set->lock);
}

/* The first SYN leaves in connect(), and a timer sends the others. */
static noinline void send_syn(const struct visit *visit, struct sock *sk)
{
	struct connection_set *set = connections_set_of(visit->table, sk);
	u32 first_seq = READ_ONCE(tcp_sk(sk)->snd_una);
	struct connection *connection;

	raw_spin_lock(&set->lock);
	connection = find(set, sk, sk->sk_hash);
	if (connection && connection->turn.transport.is_connect &&
	    connection->turn.transport.shown.question_seq == first_seq) {
		connection->turn.end_ns = max(connection->turn.end_ns, visit->now);
		transport_send(connection, sk, visit->now, false);
	} else if (visit->thread) {
		connection = add_tcp(visit, set, sk, OFFCPU_FD_OPENED);
		if (connection) {
			turns_begin_connect(visit, connection);
			transport_begin(connection, sk, first_seq, 0);
			transport_send(connection, sk, visit->now, true);
			connection->turn.transport.is_beyond_window = false;
		}
	}
	raw_spin_unlock(&set->lock);
}

/* The two ends of a Unix stream. Either may have been freed, so both are only keys, or read with peek(). */
struct unix_ends {
	const struct sock *server;
	const struct sock *client;
	u32 tag;
};

/* The end that was accepted shares its listener's address, and the other mostly has none. */
static bool find_unix_ends(struct sock *sk, struct unix_ends *ends)
{
	const struct sock *peer = READ_ONCE(unix_sk(sk)->peer);
	bool is_server = READ_ONCE(unix_sk(sk)->addr);
	const void *peer_address;
	u32 direction;

	if (sk->sk_type != SOCK_STREAM || !peer ||
	    !peek(&peer_address, &((const struct unix_sock *)peer)->addr, sizeof(peer_address)) ||
	    (!is_server && !peer_address))
		return false;
	if (is_server && peer_address) {
		direction = unix_flags(sk) & (OFFCPU_FD_ACCEPTED | OFFCPU_FD_OPENED);
		if (!direction)
			return false;
		is_server = direction == OFFCPU_FD_ACCEPTED;
	}
	ends->server = is_server ? sk : peer;
	ends->client = is_server ? peer : sk;
	/* The inode tells one connection from a later one at the same addresses. */
	ends->tag = socket_inode_number(ends->client);
	return ends->tag;
}

static noinline struct connection *add_unix(const struct visit *visit, struct connection_set *set,
					    const struct unix_ends *ends, const struct sock *sk)
{
	struct connection initial;

	memset(&initial, 0, offsetof(struct connection, call));
	initial.tag = ends->tag;
	initial.client = ends->client;
	initial.endpoint.family = AF_UNIX;
	initial.endpoint.flags = (sk == ends->client ? OFFCPU_ENDPOINT_PEER : 0) |
				 (UNIX_SHOWS_ARRIVALS ? 0 : OFFCPU_ENDPOINT_NO_QUEUE);
	return unix_name_endpoint(ends->server, &initial.endpoint) ? add(visit, set, sk, &initial) :
								     NULL;
}

enum unix_event {
	UNIX_SEND,
	UNIX_ARRIVE,
	UNIX_READ,
};

static void tell_unix_end(const struct visit *visit, const struct unix_ends *ends,
			  const struct sock *sk, enum unix_event event)
{
	struct connection_set *set = connections_set_of(visit->table, sk);
	bool is_question = (sk == ends->client) == (event == UNIX_SEND);
	struct connection *connection;

	/* Without arrivals, the start of a call is not known. */
	if (!UNIX_SHOWS_ARRIVALS && sk == ends->client)
		return;
	raw_spin_lock(&set->lock);
	connection = find(set, sk, ends->tag);
	if (!connection && is_question && (visit->thread || event == UNIX_ARRIVE))
		connection = add_unix(visit, set, ends, sk);
	if (connection && event == UNIX_SEND)
		turns_send(visit, connection, true);
	else if (connection && event == UNIX_ARRIVE)
		turns_arrive(visit, connection);
	else if (connection && visit->thread)
		turns_read(visit, connection, visit->now);
	else
		forget(set, connection);
	raw_spin_unlock(&set->lock);
}

static const struct sock *other_end(const struct unix_ends *ends, const struct sock *sk)
{
	return sk == ends->client ? ends->server : ends->client;
}

/* A Unix socket's data belongs to its sender. Where no probe sees it being sent, the read stands for that. */
static noinline void read_unix(const struct visit *visit, struct sock *sender)
{
	struct unix_ends ends;

	if (!find_unix_ends(sender, &ends))
		return;
	if (!UNIX_SHOWS_ARRIVALS)
		tell_unix_end(visit, &ends, sender, UNIX_SEND);
	tell_unix_end(visit, &ends, other_end(&ends, sender), UNIX_READ);
}

/* The socket outlives the look at its file, because the current thread is inside a read of it. */
static void *socket_if_read_directly(const struct file *file)
{
	struct sock *sk = socket_of(file);

	return sk && socket_is_tcp(sk) && compat_tcp_direct_reader(sk) == current ? sk : NULL;
}

/* The socket from which the current thread is being given data directly, or NULL. */
static struct sock *directly_read_socket(void)
{
	if (!TCP_COPIES_DIRECTLY || !current->mm || in_interrupt())
		return NULL;
	return files_look_at_own(arch_user_first_argument(current), socket_if_read_directly);
}

/* In the reader's system call. A packet has a destructor for as long as it keeps its socket. */
static void on_copy(void *unused, const struct sk_buff *skb, int length)
{
	struct sock *sk = skb->destructor ? skb->sk : NULL;
	bool is_unix = sk && sk->sk_family == AF_UNIX;
	struct trace *trace;
	unsigned long flags;
	struct visit visit;

	if (!sk)
		sk = directly_read_socket();
	else if (!is_unix && (skb->destructor != sock_rfree || !socket_is_tcp(sk)))
		return;
	if (!sk)
		return;
	local_irq_save(flags);
	for_each_trace(trace) {
		if (!begin_visit(&visit, trace))
			continue;
		if (is_unix)
			read_unix(&visit, sk);
		else
			read_tcp(&visit, sk, skb);
	}
	local_irq_restore(flags);
}

/* A packet can pass several devices, and each step here can be repeated without harm. */
static void on_transmit(void *unused, struct sk_buff *skb)
{
	struct sock *sk = skb->destructor ? skb->sk : NULL;
	struct trace *trace;
	unsigned long flags;
	struct visit visit;
	u32 states;

	/* The state comes first: sockets of a server's handshake and of TIME_WAIT have little else. */
	states = sk ? 1U << (READ_ONCE(sk->sk_state) & 31) : 0;
	if (!(states & (TCPF_ESTABLISHED | TCPF_CLOSE_WAIT | TCPF_SYN_SENT | FIN_SENT_STATES)) ||
	    !socket_is_tcp(sk))
		return;
	local_irq_save(flags);
	for_each_trace(trace) {
		if (!begin_visit(&visit, trace))
			continue;
		if (unlikely(states == TCPF_SYN_SENT))
			send_syn(&visit, sk);
		else
			send_tcp(&visit, sk, states);
	}
	local_irq_restore(flags);
}

#ifdef HAS_SK_DATA_READY
/* In the sender's system call, before the receiver is woken. A receiver that polls can be ahead of it. */
static noinline void deliver_unix(const struct sock *receiver)
{
	struct unix_ends ends;
	struct trace *trace;
	unsigned long flags;
	struct visit visit;

	if (!find_unix_ends((struct sock *)receiver, &ends))
		return;
	local_irq_save(flags);
	for_each_trace(trace) {
		if (!begin_visit(&visit, trace))
			continue;
		tell_unix_end(&visit, &ends, other_end(&ends, receiver), UNIX_SEND);
		visit.thread = NULL;
		if (READ_ONCE(receiver->sk_receive_queue.qlen))
			tell_unix_end(&visit, &ends, receiver, UNIX_ARRIVE);
	}
	local_irq_restore(flags);
}

static void on_data_ready(void *unused, const struct sock *receiver)
{
	if (receiver->sk_family == AF_UNIX)
		deliver_unix(receiver);
}
#endif

static const struct probe probes[] = {
	{ "skb_copy_datagram_iovec", on_copy },
	{ "net_dev_queue", on_transmit },
#ifdef HAS_SK_DATA_READY
	{ "sk_data_ready", on_data_ready },
#endif
};

static DEFINE_MUTEX(socket_probes_mutex);
static unsigned int users;

/* A kernel without TCP has no requests to find. */
int socket_probes_get(void)
{
	int err = 0;

	CHECK_PROBE(skb_copy_datagram_iovec, on_copy);
	CHECK_PROBE(net_dev_queue, on_transmit);

	mutex_lock(&socket_probes_mutex);
	if (!users && IS_ENABLED(CONFIG_INET)) {
		err = compat_probes_register(probes, ARRAY_SIZE(probes));
		if (!err)
			net_enable_timestamp();
	}
	users += !err;
	mutex_unlock(&socket_probes_mutex);
	return err;
}

void socket_probes_put(void)
{
	mutex_lock(&socket_probes_mutex);
	if (!--users && IS_ENABLED(CONFIG_INET)) {
		net_disable_timestamp();
		compat_probes_unregister(probes, ARRAY_SIZE(probes));
	}
	mutex_unlock(&socket_probes_mutex);
}
