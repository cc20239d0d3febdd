/* SPDX-License-Identifier: GPL-2.0 */
/* The code objects that the module's walks have copied. */
#ifndef SYMBOLIZE_RUNTIME_WALKED_CODES_H
#define SYMBOLIZE_RUNTIME_WALKED_CODES_H

#include "model/record.h"
#include "util/bytes.h"
#include "util/map.h"

/* A zeroed one is empty. */
struct walked_codes {
	struct map generations[2]; /* by PID and key; the newer one first */
	uint64_t since_ns;
	size_t held;
};

struct walked_code {
	/* These are its runtime's. The first three start as 0, and again after each sweep of names. */
	bool is_parsed;
	const char *name; /* NULL if it is damaged */
	const char *file;
	int32_t last_position;
	uint32_t last_line;

	unsigned int sweeps;
	struct offcpu_code header;
	unsigned char strings[];
};

/* Keeps the code that a record has. Every record of its runtime must come here, in order. */
void walked_codes_add(struct walked_codes *codes, const struct decoded *record);
/* The same for frames that are in no record. */
void walked_codes_add_frames(struct walked_codes *codes, uint32_t pid, struct bytes in);
void walked_codes_deinit(struct walked_codes *codes);

/* Takes the next of a record's frames. NULL if it is broken, or has a key whose code is unknown. */
const struct offcpu_frame *walked_codes_take(struct walked_codes *codes, uint32_t pid,
					     struct bytes *in, struct walked_code **code);

#endif
