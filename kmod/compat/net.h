/* SPDX-License-Identifier: GPL-2.0 */
/* What kmod/requests/ needs of a kernel, where kernels differ. */
#ifndef OFFCPU_COMPAT_NET_H
#define OFFCPU_COMPAT_NET_H

#include <net/tcp.h>

#include "compat.h"

static inline u32 compat_network_inode(const struct sock *sk)
{
#ifdef HAS_NET_NS_COMMON
	return sock_net(sk)->ns.inum;
#else
	return sock_net(sk)->proc_inum;
#endif
}

/* Whether the peer has acknowledged no data yet. False if the kernel does not count that. */
static inline bool compat_tcp_is_new(struct sock *sk)
{
#ifdef HAS_TCP_BYTES_ACKED
	return READ_ONCE(tcp_sk(sk)->bytes_acked) <= 1; /* the SYN may count */
#else
	return false;
#endif
}

/* The connection's shortest round trip, or 0. A kernel that keeps none has only @first_us to go by. */
static inline u32 compat_tcp_least_rtt_us(const struct tcp_sock *tp, u32 first_us)
{
#ifdef HAS_TCP_MIN_RTT
	u32 us = tcp_min_rtt(tp);

	return us == U32_MAX ? 0 : us;
#else
	return min(first_us, READ_ONCE(tp->srtt_us) >> 3);
#endif
}

/* Old kernels copy a packet straight to a reader that waits. The packet then names no socket. */
#ifdef HAS_TCP_PREQUEUE
#define TCP_COPIES_DIRECTLY true
#define compat_tcp_direct_reader(sk) READ_ONCE(tcp_sk(sk)->ucopy.task)
#else
#define TCP_COPIES_DIRECTLY false
#define compat_tcp_direct_reader(sk) NULL
#endif

#ifdef HAS_SK_DATA_READY
#include <trace/events/sock.h>
#define UNIX_SHOWS_ARRIVALS true
#else
#define UNIX_SHOWS_ARRIVALS false
#endif

#endif
