/* SPDX-License-Identifier: GPL-2.0 */
/* The code objects that walks have copied: their names, and their tables of lines. */
#ifndef SYMBOLIZE_PYTHON_CODE_H
#define SYMBOLIZE_PYTHON_CODE_H

#include "model/record.h"
#include "symbolize/python/version.h"
#include "util/bytes.h"

/* A zeroed one is empty. */
struct python_codes {
	struct map generations[2]; /* by PID and key; the newer one first */
	uint64_t since_ns;
	size_t held;
};

struct python_frame {
	const char *name; /* NULL if it has no code */
	const char *file;
	uint32_t line; /* or 0 */
	uint32_t mark;
};

/* Keeps the code that a record has. Every record must come here, in order. */
void python_codes_add(struct python_codes *codes, const struct decoded *record);
void python_codes_deinit(struct python_codes *codes);

/* Takes the next of a record's frames. Returns false if its code is unknown, or is no code. */
bool python_take_frame(struct python_codes *codes, const struct python_version *version,
		       uint32_t pid, struct bytes *in, struct python_frame *out);
/* The same for a frame that has its code with it. It gets no name if that fails. */
void python_name_frame(const struct python_version *version, struct bytes in,
		       struct python_frame *out);

#endif
