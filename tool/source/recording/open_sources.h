/* SPDX-License-Identifier: GPL-2.0 */
/* The open recordings, in a heap by the time of their next record. A fleet has many open at once. */
#ifndef SOURCE_RECORDING_OPEN_SOURCES_H
#define SOURCE_RECORDING_OPEN_SOURCES_H

#include "source/recording/clocks.h"

/* A zeroed one is empty. Its owner frees the items. */
struct open_sources {
	struct source **items; /* the first is the earliest */
	size_t count;
};

/* A thread's totals and the end keep their places after the last event. */
static inline uint64_t source_next_ns(const struct source *source)
{
	const struct parser *parser = &source->input->parser;

	/* A disk's event has a time of its own, and does not move the parser's. */
	return (source->next == RECORD_EVENT ? parser->event.time_ns : parser->time_ns) +
	       source->shift_ns;
}

void open_sources_add(struct open_sources *open, struct source *source);
/* Call this when the first has moved on, or has been closed. */
void open_sources_update(struct open_sources *open);

#endif
