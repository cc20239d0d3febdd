/* SPDX-License-Identifier: GPL-2.0 */
/* What the module saw of requests and calls. Times count back from the event's, so they move with it. */
#ifndef MODEL_REQUEST_H
#define MODEL_REQUEST_H

#include "util/util.h"

#define MAX_TRAFFIC_LENGTHS 64

/* The name of an accept queue that overflowed, if nothing shows which one it was. */
#define SOME_LISTENER "some tcp listener"

/* A listener, or the peer of calls. */
struct endpoint {
	const char *name; /* "tcp :80", "tcp 10.0.0.5:5432" or "unix /run/app.sock" */
	uint32_t network; /* tells equal names in two containers apart */
	bool is_peer;
	bool hides_queue; /* the kernel does not show when a request arrives */
};

/* As in struct offcpu_traffic. */
struct traffic_counts {
	uint64_t answered;
	uint64_t total_ns;
	uint64_t queued_ns;
	uint64_t opening;
	uint64_t irregular;
	uint64_t abandoned;
	uint64_t open;
	uint64_t missed;
	uint64_t overflows; /* attempts to connect that a full accept queue dropped */
};

/* The requests or calls of one process and endpoint within about a second. */
struct traffic {
	struct endpoint endpoint;
	uint64_t ago_ns; /* from the middle of that time */
	uint64_t max_ns;
	struct traffic_counts counts;
	uint16_t lengths[MAX_TRAFFIC_LENGTHS]; /* of the answered ones, by histogram_code_of() */
};

/* Recordings hold these numbers. */
enum request_outcome {
	REQUEST_ANSWERED,
	REQUEST_ABANDONED, /* its connection was closed without an answer */
	REQUEST_OPEN, /* it had no answer when the trace or interval ended */
	REQUEST_OVERDUE, /* only under --trigger: an early notice of a request, which comes again */
};

/* What TCP showed of a request or a call. See struct offcpu_transport. */
struct transport {
	uint64_t key; /* the same for a call and its request on the other host; or 0 */
	const char *address; /* of a request: its service as a peer's name; or NULL */
	uint16_t local_port;
	uint16_t retransmits;
	uint32_t resent_us;
	uint32_t blocked_us;
	uint32_t sent_us;
	uint32_t ack_us;
	uint32_t least_rtt_us;
	bool is_connect;
	bool is_resending;
};

/*
 * One request. The event's task has read it, unless that task's TID is 0. If its listener is a peer, it is
 * a call, and the task has made it.
 */
struct request {
	struct endpoint listener;
	enum request_outcome outcome;
	uint64_t ago_ns; /* from its end */
	uint64_t duration_ns;
	/* These count from its arrival, and are in order. See struct offcpu_request. */
	uint64_t read_ns;
	uint64_t shared_ns;
	uint64_t answer_ns;
	uint32_t writer_pid;
	uint32_t writer_tid;
	bool is_sent_alone; /* the writer sent all of the answer, and served nothing else meanwhile */
	/* A call that was probably made for it. Its times count from the request's arrival too. */
	const char *peer; /* or NULL */
	uint64_t call_begin_ns;
	uint64_t call_end_ns;
	uint32_t callee_pid; /* these three are as in struct offcpu_call */
	uint32_t callee_tid;
	bool is_callee_shared;
	struct transport transport;
};

#endif
