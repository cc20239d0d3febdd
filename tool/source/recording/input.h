/* SPDX-License-Identifier: GPL-2.0 */
/* One recording that is being read. */
#ifndef SOURCE_RECORDING_INPUT_H
#define SOURCE_RECORDING_INPUT_H

#include <stdio.h>

#include "source/recording/parser.h"
#include "source/recording/unpack.h"

struct input {
	const char *path;
	FILE *file; /* NULL while it is closed */
	struct unpacker unpacker; /* unless it is in memory */
	uint64_t size; /* 0 if it is no regular file */
	uint64_t done;
	uint64_t checked;
	uint64_t events;
	uint32_t crc;
	bool has_end;
	bool is_broken; /* it could not be opened because it is empty or damaged */
	struct buffer record;
	struct parser parser;
};

/*
 * Reads up to parser.start. "-" is standard input. With @memory, @path is only its name in messages.
 * Either way, input_close() follows.
 */
int input_open(struct input *input, const char *path, const struct buffer *memory);
/* How many bytes of the file have been read. */
uint64_t input_position(const struct input *input);
void input_close(struct input *input);

/*
 * Reads up to the next RECORD_EVENT, RECORD_THREAD, result or RECORD_END, and returns which. A
 * file that is cut short gets its end, with a warning. So does a damaged one, with a failure
 * in *@result.
 */
enum record_type input_next(struct input *input, int *result);

#endif
