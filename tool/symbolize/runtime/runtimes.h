/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the language runtimes in each process. */
#ifndef SYMBOLIZE_RUNTIME_RUNTIMES_H
#define SYMBOLIZE_RUNTIME_RUNTIMES_H

#include "symbolize/runtime/jit.h"

#define NR_RUNTIME_TYPES 4

/* The runtimes of a trace. A zeroed structure finds none. */
struct runtimes {
	struct binaries *binaries;
	struct walks walks;
	void *shared[NR_RUNTIME_TYPES];
	size_t count; /* in all processes */
	struct map polled; /* of pointers to those of them that have a poll() or a read_tasks() */
};

/* The runtimes of a process. A zeroed structure has none. */
struct process_runtimes {
	struct runtime *items[NR_RUNTIME_TYPES]; /* each is NULL or usable */
	struct runtime *refused[NR_RUNTIME_TYPES];
	struct runtime *jit_runtime; /* the first of those that generate code, or NULL */
	uint64_t seen; /* the process's changes and the images read, at the last look */
};

void runtimes_init(struct runtimes *runtimes, struct binaries *binaries, struct walk_sink sink);
/* After process_runtimes_deinit() for each process. */
void runtimes_deinit(struct runtimes *runtimes);
bool runtime_is_likely(const char *path);
void runtimes_poll(struct runtimes *runtimes, uint64_t round);
void runtimes_take_record(struct runtimes *runtimes, const struct decoded *record);

/* Returns whether a runtime that generates code has come or gone. */
bool process_runtimes_update(struct process_runtimes *own, struct runtimes *runtimes,
			     struct process *process);
/* A runtime whose frames cannot be given counts too. */
bool process_has_runtime(const struct process_runtimes *own);
void process_runtimes_deinit(struct process_runtimes *own, struct runtimes *runtimes);

#endif
