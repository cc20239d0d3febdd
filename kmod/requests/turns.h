/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a connection's traffic into turns of question and answer. All of this runs under its set's lock. */
#ifndef OFFCPU_REQUESTS_TURNS_H
#define OFFCPU_REQUESTS_TURNS_H

#include "connections.h"

/* An answer is over once it has been silent this long. What follows is no part of it. */
#define ANSWER_SILENCE_NS NSEC_PER_SEC

/*
 * Finds room in @set for @sk, and returns an entry that is a copy of @initial. A turn that has its answer
 * gives way, and is counted first. If every entry waits for an answer, this counts a missed turn and returns NULL.
 */
struct connection *turns_add(const struct visit *visit, struct connection_set *set,
			     const struct sock *sk, struct connection *initial);

/* TCP's handshake gets a record as a call does, but counts only if it never ends. The first needs a thread. */
void turns_begin_connect(const struct visit *visit, struct connection *connection);
void turns_end_connect(const struct visit *visit, struct connection *connection);
/* Data has arrived that no thread has read yet. */
void turns_arrive(const struct visit *visit, struct connection *connection);
/* The current thread reads data that arrived at @arrival_ns. */
void turns_read(const struct visit *visit, struct connection *connection, u64 arrival_ns);
/* Data leaves. @is_fresh says that nothing older was still waiting to leave. */
void turns_send(const struct visit *visit, struct connection *connection, bool is_fresh);
/* Data was read where no probe saw it. */
void turns_miss(const struct visit *visit, struct connection *connection);
/* Data came in the middle of an answer. */
void turns_overlap(struct connection *connection);

/* Counts the turn, if there is one. One without an answer is taken to have lasted until its end_ns. */
void turns_finish(const struct visit *visit, struct connection *connection);
/* Whether its question never ends, as on a connection that only carries data one way. */
bool turns_is_stream(const struct turn *turn);

#endif
