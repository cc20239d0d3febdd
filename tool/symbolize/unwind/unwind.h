/* SPDX-License-Identifier: GPL-2.0 */
/* From a snapshot, or from the module's walk, to a list of calls. */
#ifndef SYMBOLIZE_UNWIND_UNWIND_H
#define SYMBOLIZE_UNWIND_UNWIND_H

#include "model/event.h"
#include "symbolize/maps/process.h"
#include "symbolize/unwind/snapshot.h"

#define MAX_FRAMES 4096

/* Marks an address that was being executed, where others are return addresses. */
#define CALL_EXACT (1ULL << 63)
/* Marks a number that the process's runtime gave in place of an address. */
#define CALL_RUNTIME (1ULL << 62)

struct runtime;

/* The address whose function, line and rules a call has. */
static inline uint64_t call_site(uint64_t call)
{
	return call & CALL_EXACT ? call & ~CALL_EXACT : call - 1;
}

/* Its first call_list_size() bytes say all about it, and serve as a key. */
struct call_list {
	uint32_t truncation; /* enum cut */
	uint32_t count;
	uint64_t calls[MAX_FRAMES]; /* leaf first */
};

static inline size_t call_list_size(const struct call_list *list)
{
	return offsetof(struct call_list, calls) + list->count * sizeof(*list->calls);
}

/*
 * The result depends on nothing but the process's mappings, the log, copy.end, and the code that
 * the runtimes in the list @jit_runtime have generated.
 */
void unwind_snapshot(struct call_list *list, struct binaries *binaries,
		     const struct process *process, struct snapshot *snapshot, bool use_tables,
		     struct runtime *jit_runtime);
/* The module's walk, which is not empty, and then as much of it as can be true. */
void call_list_from_record(struct call_list *list, const struct calls *calls);
void call_list_keep_mapped(struct call_list *list, const struct process *process);

#endif
