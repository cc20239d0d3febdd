/* SPDX-License-Identifier: GPL-2.0 */
/* What the writer of reduced recordings uses of the writer of recordings. */
#ifndef VIEW_RAW_WRITER_H
#define VIEW_RAW_WRITER_H

#include "source/recording/format.h"
#include "util/bytes.h"
#include "util/map.h"
#include "view/view.h"

#define PUT(out, ...)                                   \
	put_all(out, (const uint64_t[]){ __VA_ARGS__ }, \
		sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

struct writer {
	struct view view;
	struct map strings; /* by address */
	struct map stacks; /* by their bytes */
	struct map serials; /* the same IDs, by stack->serial */
	struct map links; /* of a reduced recording: their IDs, by event, part and cause */
	size_t table_bytes;
	struct buffer body;
	uint64_t time_ns; /* of the last event */
	uint64_t chain_time_ns; /* of the last that is not of requests */
	uint64_t plain_time_ns; /* of the last that is not only for chains */
	uint32_t host; /* of the last event or thread */
	uint32_t crc;
	size_t unchecked;
};

static inline void put_all(struct buffer *out, const uint64_t *values, size_t count)
{
	while (count--)
		buffer_add_uleb(out, *values++);
}

/* A reduced recording says how long it is at its start, so it needs @end. Otherwise that is NULL. */
void writer_start(struct writer *writer, const struct profile_start *start,
		  const struct profile_end *end);
/* These add to a body. A string or a stack that is new gets its record at once. */
void writer_put_string(struct writer *writer, struct buffer *out, const char *text);
void writer_put_task(struct writer *writer, const struct task *task);
void writer_put_event(struct writer *writer, const struct event *event, uint64_t step);
/* Writes the body as a record, and empties it. */
void writer_finish_record(struct writer *writer, enum record_type type);
/* May forget all IDs, so call it before a record's first use of one. */
void writer_bound_tables(struct writer *writer);

#endif
