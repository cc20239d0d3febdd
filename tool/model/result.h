/* SPDX-License-Identifier: GPL-2.0 */
/* A reduced recording holds no events. It holds results: what the analysis found in those events. */
#ifndef MODEL_RESULT_H
#define MODEL_RESULT_H

#include "model/finding.h"
#include "model/service.h"

/* The reduced copy of FILE is named FILE.reduced. */
#define REDUCED_SUFFIX ".reduced"
#define MAX_RESULT_PARTS 16

/* As in struct link. The event has no actor and no times. */
struct stored_link {
	struct event *event;
	enum part part;
	const char *unknown;
};

struct stored_chain {
	const struct stored_link *links[MAX_LINKS];
	size_t count; /* may be 0 */
};

struct stored_service {
	struct traffic_counts counts;
	uint64_t max_ns;
	struct histogram lengths;
};

/* The parts add up to the duration, and each has a chain. */
struct stored_request {
	uint64_t ago_ns; /* from its end to the recording's */
	uint64_t duration_ns;
	uint64_t queued_ns;
	struct task task;
	enum request_outcome outcome;
	struct {
		struct stored_chain chain;
		enum stage stage;
		uint64_t ns;
	} parts[MAX_RESULT_PARTS];
	size_t nr_parts;
};

/* As in struct long_wait. */
struct stored_wait {
	uint64_t offset_ns; /* from the recording's start to its own */
	uint64_t ns;
	uint64_t age_ns;
	struct task task;
	const char *program, *cause, *object, *device, *place;
	bool open_start, open_end, has_others;
	struct stored_chain chain;
	uint64_t chain_ns;
};

/* All the waiting of one program for one cause. */
struct cause_total {
	uint64_t ns;
	const char *program;
	const char *cause;
	bool is_dormant; /* of threads that slept through a whole recording */
};

/* In the order of their types of record. */
enum result_kind {
	RESULT_SERVICE,
	RESULT_REQUEST,
	RESULT_WAIT,
	RESULT_TOTAL,
	RESULT_FINDING,
};

/* Only the member that the kind names is valid. */
struct result {
	enum result_kind kind;
	uint32_t host;
	struct span span; /* of its recording, on the profile's clock */
	bool is_continued; /* another recording begins where that one ends */

	/* A service's owner, or a finding's victim. Only a finding may lack it. */
	const struct stored_link *subject;
	struct endpoint endpoint; /* of that service; it has no name if there is none */

	struct stored_service service;
	struct stored_request request;
	struct stored_wait wait;
	struct cause_total total;
	struct finding finding; /* without its text and its pointers to the analysis */
	const char *text; /* of the finding */
	struct stored_chain chain; /* of the finding */
};

#endif
