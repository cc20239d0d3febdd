/* SPDX-License-Identifier: GPL-2.0 */
/* Takes the numbers, strings and tasks of a record's body. One that is out of range breaks @in. */
#ifndef SOURCE_RECORDING_FIELDS_H
#define SOURCE_RECORDING_FIELDS_H

#include "source/recording/parser.h"
#include "util/bytes.h"
#include "util/map.h"

struct parser_string {
	const char *text;
	size_t size;
};

static inline uint64_t take_up_to(struct bytes *in, uint64_t most)
{
	uint64_t value = bytes_uleb(in);

	in->broken |= value > most;
	return value > most ? 0 : value;
}

static inline uint32_t take_u32(struct bytes *in)
{
	return take_up_to(in, UINT32_MAX);
}

static inline uint64_t take_ns(struct bytes *in)
{
	return take_up_to(in, MAX_NS);
}

/* Adds its size to *@sum. */
static inline const char *take_measured(const struct parser *parser, struct bytes *in, size_t *sum)
{
	uint64_t id = take_up_to(in, parser->nr_strings);

	*sum += id ? parser->strings[id - 1].size : 0;
	return id ? parser->strings[id - 1].text : NULL;
}

static inline const char *take_string_or_null(const struct parser *parser, struct bytes *in)
{
	size_t size = 0;

	return take_measured(parser, in, &size);
}

static inline const char *take_string(const struct parser *parser, struct bytes *in)
{
	return take_string_or_null(parser, in) ?: intern("");
}

static inline void take_task(const struct parser *parser, struct bytes *in, struct task *task)
{
	task->pid = take_u32(in);
	task->tid = take_u32(in);
	task->comm = take_string(parser, in);
}

/* What the records of traffic and of a service have in common. */
static inline void take_counts(struct bytes *in, struct traffic_counts *counts, uint64_t *max_ns)
{
	counts->total_ns = take_ns(in);
	counts->queued_ns = take_ns(in);
	*max_ns = take_up_to(in, counts->total_ns);
	counts->opening = take_u32(in);
	counts->irregular = take_u32(in);
	counts->abandoned = take_u32(in);
	counts->open = take_u32(in);
	counts->missed = take_u32(in);
}

#endif
