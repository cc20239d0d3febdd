/* SPDX-License-Identifier: GPL-2.0 */
/* Parses the records that only a reduced recording has. */
#ifndef SOURCE_RECORDING_RESULTS_H
#define SOURCE_RECORDING_RESULTS_H

#include "source/recording/parser.h"
#include "util/bytes.h"

/* Fills in parser->result, but for what only the replay knows. */
void take_result(struct parser *parser, enum record_type type, struct bytes *in);

#endif
