// SPDX-License-Identifier: GPL-2.0
/*
 * Reads sockets that may have been freed. No probe sees every end of a connection: a reset, for one,
 * sends nothing. So before a turn is reported as waiting, its socket's memory must still show the same
 * open connection. No value that is read here reaches a record.
 */
#include <net/af_unix.h>
#include <net/tcp.h>

#include "connections.h"
#include "core/peek.h"
#include "objects/socket.h"

#define PEEK(to, from) peek(&(to), (const void *)&(from), sizeof(to))

bool connections_is_owners(const struct cred *owner, const struct sock *sk)
{
	const struct inode *inode = socket_inode(sk);
	kuid_t uid;

	return inode && PEEK(uid, inode->i_uid) && uid_eq(uid, owner->fsuid);
}

static enum socket_state check_tcp(const struct sock *sk, u32 tag)
{
	const struct tcp_sock *tp = (const struct tcp_sock *)sk;
	u32 hash, written, sent, acknowledged;
	u8 state;

	if (!PEEK(hash, sk->sk_hash) || hash != tag || !PEEK(state, sk->sk_state) ||
	    !PEEK(written, tp->write_seq) || !PEEK(sent, tp->snd_nxt) ||
	    !PEEK(acknowledged, tp->snd_una) || state > TCP_CLOSING ||
	    !(1 << state & (TCPF_ESTABLISHED | TCPF_CLOSE_WAIT | TCPF_FIN_WAIT1 | TCPF_FIN_WAIT2 |
			    TCPF_LAST_ACK | TCPF_SYN_SENT)))
		return SOCKET_GONE;
	if (written != sent)
		return SOCKET_SENDING;
	return acknowledged == sent ? SOCKET_QUIET : SOCKET_IN_FLIGHT;
}

/* The end that was accepted has no file until accept() has returned, and its peer is dropped at its close. */
static enum socket_state check_unix(const struct connection *connection)
{
	const struct sock *server, *back;

	return socket_inode_number(connection->client) == connection->tag &&
			       PEEK(server, ((const struct unix_sock *)connection->client)->peer) &&
			       server && PEEK(back, ((const struct unix_sock *)server)->peer) &&
			       back == connection->client ?
		       SOCKET_QUIET :
		       SOCKET_GONE;
}

enum socket_state connections_check(const struct connection_set *set, unsigned int index)
{
	const struct connection *connection = &set->entries[index];

	return connection->client ? check_unix(connection) :
				    check_tcp(set->keys[index], connection->tag);
}
