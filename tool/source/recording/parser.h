/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the records of a recording, which anyone may have made, into a profile's parts. */
#ifndef SOURCE_RECORDING_PARSER_H
#define SOURCE_RECORDING_PARSER_H

#include "model/result.h"
#include "source/recording/format.h"

/* A zeroed one is at the start of a recording. */
struct parser {
	struct parser_string *strings;
	size_t nr_strings;
	struct stack **stacks;
	size_t nr_stacks;
	struct stored_link *links;
	size_t nr_links;
	size_t held; /* by those three, roughly in bytes */
	uint64_t time_ns; /* of the last event */
	uint64_t chain_time_ns; /* of the last that is not of requests */
	uint64_t plain_time_ns; /* of the last that is not only for chains */
	const char *excess; /* the limit that a refused record went past, or NULL */
	uint32_t boot; /* of the events and threads that follow, as the file numbers them */
	struct span *gaps; /* in order, as offsets from the start */
	size_t nr_gaps;
	struct host *hosts; /* those of the start */
	uint64_t reduced_ns; /* the duration that a reduced recording's start gives */

	/* The last of each type. An event lasts until the next record. */
	struct profile_start start;
	struct event event;
	struct traffic traffic; /* these two are for the event */
	struct request request;
	struct disk_turn disk;
	struct thread_totals thread;
	struct profile_end end;
	struct result *result; /* NULL before the first */
};

/* Returns false for a record that makes no sense. One of an unknown type is skipped. */
bool parser_take(struct parser *parser, uint64_t type, const void *body, size_t size);
void parser_deinit(struct parser *parser);

#endif
