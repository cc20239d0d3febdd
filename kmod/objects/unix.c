// SPDX-License-Identifier: GPL-2.0
/*
 * Finds which end of a Unix connection a socket is. The accepted end shares its listener's
 * address, and the other end mostly has none.
 */
#include <net/af_unix.h>
#include <net/tcp_states.h>

#include "core/peek.h"
#include "unix.h"

#define PATH_OFFSET offsetof(struct sockaddr_un, sun_path)
/* The kernel names an unbound socket by a NUL and five hex digits. */
#define AUTOBIND_LENGTH 6

struct end {
	const char *name; /* NULL if it has none, or only one that the kernel chose */
	u32 length;
	int users; /* sockets that share the address */
};

/* A datagram socket can drop its peer at any time, so nothing is read directly. */
static struct end read_end(const struct sock *sk)
{
	const struct unix_address *address;
	struct end none = { NULL }, end;
	int size;
	char first;

	if (!sk || !peek(&address, &((const struct unix_sock *)sk)->addr, sizeof(address)) ||
	    !address || !peek(&size, &address->len, sizeof(size)) ||
	    !peek(&end.users, &address->refcnt, sizeof(end.users)))
		return none;
	end.name = (const char *)address->name + PATH_OFFSET;
	end.length = size - PATH_OFFSET;
	if (!end.length || end.length > UNIX_PATH_MAX + 1 || !peek(&first, end.name, 1))
		return none;
	return !first && end.length == AUTOBIND_LENGTH ? none : end;
}

static u32 direction(const struct sock *sk, struct end own, struct end peer)
{
	if (sk->sk_type == SOCK_DGRAM)
		return peer.name ? OFFCPU_FD_OPENED : 0;
	if (own.name && (!peer.name || (own.users > 1 && peer.users == 1)))
		return OFFCPU_FD_ACCEPTED;
	if (peer.name && (!own.name || (peer.users > 1 && own.users == 1)))
		return OFFCPU_FD_OPENED;
	return 0;
}

u32 unix_flags(struct sock *sk)
{
	const struct sock *peer = READ_ONCE(unix_sk(sk)->peer);
	struct end own = read_end(sk);
	u32 flags = peer ? direction(sk, own, read_end(peer)) : 0;

	if (own.name && (!peer || flags == OFFCPU_FD_OPENED || sk->sk_type == SOCK_DGRAM))
		flags |= OFFCPU_FD_BOUND;
	/* What a socket has sent is charged to it until the peer has read it. */
	if (peer && sk_wmem_alloc_get(sk) > 0)
		flags |= OFFCPU_FD_SENT_LAST;
	return flags;
}

/* The end of a long path says more than its start. */
bool unix_name_endpoint(const struct sock *sk, struct offcpu_endpoint *endpoint)
{
	struct end end = read_end(sk);
	u32 length = min_t(u32, end.length, sizeof(endpoint->name));

	endpoint->name_size = length;
	endpoint->flags |= length < end.length ? OFFCPU_ENDPOINT_CUT : 0;
	return end.name && peek(endpoint->name, end.name + end.length - length, length);
}

/* sk_peer_pid is replaced only before a connection is made, so from then on the socket keeps it. */
static u32 peer_pid(const struct trace *trace, struct sock *sk)
{
	struct pid *pid;

	if (trace->owner || sk->sk_type == SOCK_DGRAM || READ_ONCE(sk->sk_state) != TCP_ESTABLISHED)
		return 0;
	pid = READ_ONCE(sk->sk_peer_pid);
	return trace->ns ? pid_nr_ns(pid, trace->ns) : pid_nr(pid);
}

void unix_describe(const struct trace *trace, struct sock *sk, struct offcpu_descriptor *out,
		   char *name, u32 room)
{
	const struct sock *peer = READ_ONCE(unix_sk(sk)->peer);
	struct end end = read_end(out->flags & OFFCPU_FD_OPENED ? peer : sk);
	u32 length = min3(end.length, room, (u32)UNIX_PATH_MAX);

	out->peer_pid = peer_pid(trace, sk);
	/*
	 * Only a stream keeps its peer for life. Another socket's peer can be freed, and a new one
	 * made at its address, and the test below would then pass the bytes of freed memory.
	 */
	if (trace->owner && out->flags & OFFCPU_FD_OPENED && sk->sk_type != SOCK_STREAM)
		return;
	if (!end.name || !peek(name, end.name, length))
		return;
	/* The socket holds its peer. So if the peer is still the same, the name was not freed. */
	smp_rmb();
	if (READ_ONCE(unix_sk(sk)->peer) == peer)
		out->name_size = *name ? strnlen(name, length) : length;
}
