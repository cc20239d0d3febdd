/* SPDX-License-Identifier: GPL-2.0 */
/* Caches what the kernel's ORC unwinder does at each return address. Any context. */
#ifndef OFFCPU_ARCH_X86_ORC_CACHE_H
#define OFFCPU_ARCH_X86_ORC_CACHE_H

#include <asm/unwind.h>

#ifdef CONFIG_UNWINDER_ORC
/*
 * Stores the current thread's return addresses, from the one in the frame record at @frame,
 * and returns their number. That is 0 unless every frame has a cached rule.
 */
unsigned int orc_cache_walk(const unsigned long *frame, unsigned long *calls, unsigned int max);

/* The low end of the frame that lies just below the registers of user mode, or NULL as above. */
const unsigned long *orc_cache_entry_frame(const unsigned long *frame);

/* Does unwind_next_frame() on the current thread, and caches the rule. */
void orc_cache_step(struct unwind_state *state);
#else
static inline unsigned int orc_cache_walk(const unsigned long *frame, unsigned long *calls,
					  unsigned int max)
{
	return 0;
}

static inline const unsigned long *orc_cache_entry_frame(const unsigned long *frame)
{
	return NULL;
}

static inline void orc_cache_step(struct unwind_state *state)
{
	unwind_next_frame(state);
}
#endif

#endif
