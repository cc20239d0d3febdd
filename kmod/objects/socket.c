// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a socket without its lock, which a capture may not take. The file keeps the socket
 * itself, but nothing that it points to, and each value may be just out of date.
 */
#include <linux/magic.h>
#include <net/af_unix.h>
#include <net/tcp.h>

#include "core/peek.h"
#include "socket.h"
#include "unix.h"

struct sock *socket_of(const struct file *file)
{
	const struct inode *inode = file->f_path.dentry->d_inode;
	const struct socket *socket = READ_ONCE(file->private_data);

	if (!S_ISSOCK(inode->i_mode) || inode->i_sb->s_magic != SOCKFS_MAGIC || !socket)
		return NULL;
	return READ_ONCE(socket->sk);
}

const struct inode *socket_inode(const struct sock *sk)
{
	struct socket *socket;

	return sk && peek(&socket, &sk->sk_socket, sizeof(socket)) && socket ? SOCK_INODE(socket) :
									       NULL;
}

u32 socket_inode_number(const struct sock *sk)
{
	const struct inode *inode = socket_inode(sk);
	typeof(inode->i_ino + 0) number;

	return inode && peek(&number, &inode->i_ino, sizeof(number)) ? number : 0;
}

/* connect() marks the port's bucket in this way when it chooses the port itself. */
static bool has_port_from_connect(struct sock *sk)
{
	const struct inet_bind_bucket *bucket = READ_ONCE(inet_csk(sk)->icsk_bind_hash);
	signed char low_byte;

	if (!bucket || !peek(&low_byte, &bucket->fastreuse, 1))
		return false;
	return low_byte < 0 && READ_ONCE(inet_csk(sk)->icsk_bind_hash) == bucket;
}

/* An accepted socket inherits its listener's backlog, and never the lock on its port. */
u32 socket_tcp_direction(struct sock *sk)
{
	if (READ_ONCE(sk->sk_max_ack_backlog))
		return OFFCPU_FD_ACCEPTED;
	if (sk->sk_userlocks & SOCK_BINDPORT_LOCK || has_port_from_connect(sk))
		return OFFCPU_FD_OPENED;
	return 0;
}

/*
 * The times are in jiffies, and a request often follows the last answer within one. Sequence
 * numbers then decide. An answer would have acknowledged all that was sent. And snd_wl1 is where
 * the peer's stream stood at its last acknowledgement, so rcv_nxt has passed it if data came since.
 */
static bool tcp_sent_last(struct sock *sk, u32 direction)
{
	const struct inet_connection_sock *icsk = inet_csk(sk);
	const struct tcp_sock *tp = tcp_sk(sk);
	bool unacknowledged = READ_ONCE(tp->snd_una) != READ_ONCE(tp->write_seq);
	bool only_acknowledged = READ_ONCE(tp->snd_wl1) == READ_ONCE(tp->rcv_nxt);
	s32 later = READ_ONCE(tp->lsndtime) - READ_ONCE(icsk->icsk_ack.lrcvtime);

	/*
	 * Until data has been received, the times are the handshake's. An accepted socket's
	 * handshake also ends with an acknowledgement.
	 */
	if (!icsk->icsk_ack.ato)
		return unacknowledged || (direction == OFFCPU_FD_OPENED && only_acknowledged);
	return later ? later > 0 : unacknowledged || only_acknowledged;
}

static u32 tcp_flags(struct sock *sk, u32 wanted)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	u8 state = READ_ONCE(sk->sk_state);
	u32 flags;

	if (state == TCP_LISTEN)
		return wanted & OFFCPU_FD_READ && READ_ONCE(sk->sk_ack_backlog) ? OFFCPU_FD_READY :
										  0;
	if (state == TCP_SYN_SENT)
		return OFFCPU_FD_OPENED | OFFCPU_FD_CONNECTING;
	if (!READ_ONCE(inet_sk(sk)->inet_dport))
		return 0;
	flags = socket_tcp_direction(sk);
	if (state != TCP_CLOSE && tcp_sent_last(sk, flags))
		flags |= OFFCPU_FD_SENT_LAST;
	if (wanted & OFFCPU_FD_READ && READ_ONCE(tp->rcv_nxt) != READ_ONCE(tp->copied_seq))
		flags |= OFFCPU_FD_READY;
	if (wanted & OFFCPU_FD_WRITE && sk_stream_wspace(sk) >= sk_stream_min_wspace(sk))
		flags |= OFFCPU_FD_READY;
	return flags;
}

/* Protocols that have queues of their own are never taken for ready. */
static bool is_ready_by_queues(struct sock *sk, u32 wanted)
{
	int parts = sk->sk_family == AF_UNIX ? 4 : 2;

	if (wanted & OFFCPU_FD_READ && READ_ONCE(sk->sk_receive_queue.qlen))
		return true;
	/* A Unix datagram socket can also be held up by its peer's queue. */
	if ((sk->sk_family == AF_UNIX) == (sk->sk_type == SOCK_DGRAM))
		return false;
	return wanted & OFFCPU_FD_WRITE && sk_wmem_alloc_get(sk) < READ_ONCE(sk->sk_sndbuf) / parts;
}

u32 socket_flags(struct sock *sk, u32 wanted)
{
	u32 flags = 0;

	if (socket_is_tcp(sk))
		flags = tcp_flags(sk, wanted);
	else if (is_ready_by_queues(sk, wanted))
		flags = OFFCPU_FD_READY;

	if ((wanted & OFFCPU_FD_READ && READ_ONCE(sk->sk_rcvtimeo) != MAX_SCHEDULE_TIMEOUT) ||
	    (wanted & OFFCPU_FD_WRITE && READ_ONCE(sk->sk_sndtimeo) != MAX_SCHEDULE_TIMEOUT))
		flags |= OFFCPU_FD_TIMEOUT;
	if (sk->sk_family == AF_UNIX)
		flags |= unix_flags(sk);
	else if (!socket_is_inet(sk))
		return flags;
	else if (sk->sk_userlocks & SOCK_BINDPORT_LOCK)
		flags |= OFFCPU_FD_BOUND;
	else if (sk->sk_type == SOCK_DGRAM && READ_ONCE(inet_sk(sk)->inet_dport))
		flags |= OFFCPU_FD_OPENED;

	if (READ_ONCE(sk->sk_state) == TCP_LISTEN)
		flags |= OFFCPU_FD_LISTENING;
	/* Old kernels have a bit-field here, which READ_ONCE() cannot take. */
	if (sk->sk_shutdown & RCV_SHUTDOWN)
		flags |= OFFCPU_FD_EOF | (wanted & OFFCPU_FD_READ ? OFFCPU_FD_READY : 0);
	return READ_ONCE(sk->sk_err) ? flags | OFFCPU_FD_READY : flags;
}

/* One retransmit can be a probe for a late acknowledgement. A SYN has no such probes. */
static u32 tcp_stall_flags(struct sock *sk)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	u8 state = READ_ONCE(sk->sk_state);

	if (state == TCP_LISTEN || state == TCP_CLOSE)
		return 0;
	if (READ_ONCE(tp->snd_una) == READ_ONCE(tp->snd_nxt))
		return after(READ_ONCE(tp->write_seq), tcp_wnd_end(tp)) ? OFFCPU_FD_NO_WINDOW : 0;
	if (state == TCP_SYN_SENT)
		return READ_ONCE(tp->total_retrans) ? OFFCPU_FD_RESENDING : 0;
	if (!READ_ONCE(tp->snd_wnd))
		return OFFCPU_FD_NO_WINDOW;
	return READ_ONCE(inet_csk(sk)->icsk_retransmits) > 1 ? OFFCPU_FD_RESENDING : 0;
}

static void describe_inet(struct sock *sk, struct offcpu_descriptor *out)
{
	const struct inet_sock *inet = inet_sk(sk);

	out->local_port = ntohs(READ_ONCE(inet->inet_sport));
	out->peer_port = ntohs(READ_ONCE(inet->inet_dport));
	if (out->family == AF_INET) {
		memcpy(out->local_address, &inet->inet_rcv_saddr, sizeof(inet->inet_rcv_saddr));
		memcpy(out->peer_address, &inet->inet_daddr, sizeof(inet->inet_daddr));
		return;
	}
#if IS_ENABLED(CONFIG_IPV6)
	memcpy(out->local_address, &sk->sk_v6_rcv_saddr, sizeof(out->local_address));
	memcpy(out->peer_address, &sk->sk_v6_daddr, sizeof(out->peer_address));
#endif
}

void socket_describe(const struct collector *collector, struct sock *sk,
		     struct offcpu_descriptor *out, char *name, u32 room)
{
	out->family = sk->sk_family;
	out->type = sk->sk_type;
	out->protocol = sk->sk_protocol;
	if (socket_is_inet(sk))
		describe_inet(sk, out);
	else if (out->family == AF_UNIX)
		unix_describe(collector->trace, sk, out, name, room);
	if (socket_is_tcp(sk) && !collector->is_capture)
		out->flags |= tcp_stall_flags(sk);
	if (out->family == AF_UNIX && !collector->is_capture && !collector->trace->owner)
		out->peer_inode = socket_inode_number(READ_ONCE(unix_sk(sk)->peer));
}
