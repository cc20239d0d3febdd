/* SPDX-License-Identifier: GPL-2.0 */
/* From a snapshot, or from the module's walk, to a list of calls. */
#ifndef UNWIND_UNWIND_H
#define UNWIND_UNWIND_H

#include "maps/process.h"
#include "profile.h"
#include "unwind/snapshot.h"

#define MAX_FRAMES 4096

/* Marks an address that was being executed, where others are return addresses. */
#define CALL_EXACT (1ULL << 63)

/* The address whose function, line and rules a call has. */
static inline uint64_t call_site(uint64_t call)
{
	return call & CALL_EXACT ? call & ~CALL_EXACT : call - 1;
}

/* Its first chain_size() bytes say all about it, and serve as a key. */
struct chain {
	uint32_t cut; /* enum cut */
	uint32_t count;
	uint64_t calls[MAX_FRAMES]; /* leaf first */
};

static inline size_t chain_size(const struct chain *chain)
{
	return offsetof(struct chain, calls) + chain->count * sizeof(*chain->calls);
}

/* The result depends on nothing but the process's mappings, the log, and copy.end. */
void unwind_snapshot(struct chain *chain, struct binaries *binaries, const struct process *process,
		     struct snapshot *snapshot, bool use_tables);
/* The module's walk, which is not empty, and then as much of it as can be true. */
void chain_from_calls(struct chain *chain, const struct calls *calls);
void chain_keep_mapped(struct chain *chain, const struct process *process);

#endif
