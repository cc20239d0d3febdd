/* SPDX-License-Identifier: GPL-2.0 */
/* The optional facts about a CPU that a wait can carry. */
#ifndef OFFCPU_CORE_CONTEXT_H
#define OFFCPU_CORE_CONTEXT_H

#include <linux/types.h>

#include "offcpu.h"

struct context {
	u32 known; /* a bit for each enum offcpu_context_id */
	u32 values[OFFCPU_NR_CONTEXTS];
};

/* The @wanted values may be read between these two calls, which the caller serializes. */
void context_get(u32 wanted);
void context_put(u32 wanted);

/* Reads this CPU's. Takes no lock. */
void context_read(struct context *context, u32 wanted);
/* Returns how many entries it wrote. */
unsigned int context_export(const struct context *context, bool at_switch_in,
			    struct offcpu_context *entries);

#endif
