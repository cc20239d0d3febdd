/* SPDX-License-Identifier: GPL-2.0 */
/* Names the frames that a walk has copied, and gives their lines. */
#ifndef SYMBOLIZE_PYTHON_CODE_H
#define SYMBOLIZE_PYTHON_CODE_H

#include "symbolize/python/version.h"
#include "symbolize/runtime/walked_codes.h"

struct python_frame {
	const char *name; /* NULL if it has no code */
	const char *file;
	uint32_t line; /* or 0 */
	uint32_t mark;
};

/* Takes the next of a record's frames. Returns false if its code is unknown, or is no code. */
bool python_take_frame(struct walked_codes *codes, const struct python_version *version,
		       uint32_t pid, struct bytes *in, struct python_frame *out);
/* The same for a frame that has its code with it. It gets no name if that fails. */
void python_name_frame(const struct python_version *version, struct bytes in,
		       struct python_frame *out);

#endif
