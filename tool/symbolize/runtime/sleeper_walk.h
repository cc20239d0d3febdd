/* SPDX-License-Identifier: GPL-2.0 */
/* Does the module's walk of an interpreter's frames, for a thread that is asleep. */
#ifndef SYMBOLIZE_RUNTIME_SLEEPER_WALK_H
#define SYMBOLIZE_RUNTIME_SLEEPER_WALK_H

#include "offcpu.h"
#include "util/util.h"

/* Reads all of @size bytes, or fails. */
typedef bool read_memory(void *context, void *to, uint64_t address, size_t size);

/* Adds an OFFCPU_FIELD_FRAMES to @out, if the thread has frames. May run in any thread. */
void sleeper_walk(const struct offcpu_needs_walk *needs, read_memory *read, void *context,
		  struct buffer *out);
/* Adds the one struct offcpu_frame of the frame at @address, with its code; or nothing. */
void walk_one_frame(const struct offcpu_walk *walk, uint64_t address, read_memory *read,
		    void *context, struct buffer *out);

#endif
