/* SPDX-License-Identifier: GPL-2.0 */
/* A place in Java code or in one of the JVM's stubs, with all that has been read about it. */
#ifndef SYMBOLIZE_HOTSPOT_SITE_H
#define SYMBOLIZE_HOTSPOT_SITE_H

#include "symbolize/hotspot/structs.h"

#define MAX_GUARDS 6
#define NO_BCI (-2)

struct site {
	uint64_t number;
	struct frames frames; /* innermost first */
	struct stack
		*stack; /* holds those once the site is kept, so that their names outlast a sweep */
	/* Words of the JVM that change if what was read is freed and its place is used again. */
	struct {
		uint64_t address, value, mask;
	} guards[MAX_GUARDS];
	size_t nr_guards;
	uint64_t round; /* in which they were last seen */
	uint64_t since_ns; /* before this, another class may have been in its place */

	/* The rest is for compiled code and stubs. */
	enum {
		FRAME_UNKNOWN, /* only its instructions can tell */
		FRAME_SIZED,
		FRAME_DEOPTIMIZED, /* its true address lies at original_pc */
	} kind;
	uint32_t frame_size;
	int32_t original_pc;
	bool is_method;
};

/* Guards @size bytes, from 1 to 8. */
static inline void site_guard(struct site *site, const struct jvm *jvm, uint64_t address,
			      unsigned int size)
{
	site->guards[site->nr_guards].address = address;
	site->guards[site->nr_guards].value = jvm_word(jvm, address);
	site->guards[site->nr_guards++].mask = UINT64_MAX >> (64 - 8 * size);
}

#endif
