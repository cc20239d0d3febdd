/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of connections, keyed by the address of their socket. The table has a fixed size. An address
 * belongs to one set of a few entries, and each set has its own lock, which is taken with interrupts off.
 */
#ifndef OFFCPU_REQUESTS_CONNECTIONS_H
#define OFFCPU_REQUESTS_CONNECTIONS_H

#include "connection.h"

#define SET_SIZE 8
#define RECENT_CALL_BITS 10
#define BUDGET_BITS 9

struct connection_set {
	const struct sock *keys[SET_SIZE]; /* only compared, or read with peek() */
	raw_spinlock_t lock;
	struct connection entries[SET_SIZE];
} ____cacheline_aligned;

/* A process's last call of about one length, or a listener's last answer. */
struct recent_call {
	raw_spinlock_t lock; /* only ever tried */
	u32 key; /* the PID, or an address_key */
	struct offcpu_call call;
};

struct connections {
	u64 salt;
	u32 mask;
	/* These have no lock. A race costs one request's time in the queue, or one record. */
	s64 real_offset_ns; /* of the time of day */
	u64 stepped_ns; /* when that offset last jumped */
	u64 all_due_ns ____cacheline_aligned; /* the two limit the records of single requests */
	u64 due_ns[1 << BUDGET_BITS];
	struct recent_call recent_calls[1 << RECENT_CALL_BITS];
	struct connection_set sets[];
};

/* Where and when a probe or a sweep runs. Interrupts are off. */
struct visit {
	struct trace *trace;
	struct connections *table;
	struct thread *
		thread; /* the current one; NULL in an interrupt, or if the reader may not see it */
	u64 now;
};

static inline u64 connections_mix(const struct connections *table, u64 value)
{
	return (value + table->salt) * 0x9e3779b97f4a7c15ULL;
}

static inline struct connection_set *connections_set_of(struct connections *table,
							const struct sock *sk)
{
	return &table->sets[connections_mix(table, (unsigned long)sk) >> 40 & table->mask];
}

/* Without the set's lock, the answer is only a hint. */
static __always_inline struct connection *connections_find(struct connection_set *set,
							   const struct sock *sk)
{
	unsigned int i;

	for (i = 0; i < SET_SIZE; i++)
		if (READ_ONCE(set->keys[i]) == sk)
			return &set->entries[i];
	return NULL;
}

/* Whether a user without root may know of the socket. */
bool connections_is_owners(const struct cred *owner, const struct sock *sk);

enum socket_state {
	SOCKET_GONE,
	SOCKET_QUIET,
	SOCKET_IN_FLIGHT, /* all its data has left, and some is not acknowledged */
	SOCKET_SENDING, /* it has data that has not left yet */
};

/* Under the set's lock. */
enum socket_state connections_check(const struct connection_set *set, unsigned int index);

#endif
