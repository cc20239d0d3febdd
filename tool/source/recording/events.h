/* SPDX-License-Identifier: GPL-2.0 */
/* Parses the records that hold an event. Each function fills in parser->event. */
#ifndef SOURCE_RECORDING_EVENTS_H
#define SOURCE_RECORDING_EVENTS_H

#include "source/recording/parser.h"
#include "util/bytes.h"

/* The event's time is stored as a difference from @before_ns. */
void take_event(struct parser *parser, struct bytes *in, uint64_t before_ns);
void take_chain_event(struct parser *parser, struct bytes *in);
void take_tasks(struct parser *parser, struct bytes *in);
/* @kind is KIND_TRAFFIC or KIND_REQUEST. */
void take_requests(struct parser *parser, struct bytes *in, enum event_kind kind);
void take_disk(struct parser *parser, struct bytes *in);

#endif
