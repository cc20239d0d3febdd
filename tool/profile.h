/* SPDX-License-Identifier: GPL-2.0 */
/* A profile as the views get it: named, in time order, and free of rings and ELF. */
#ifndef PROFILE_H
#define PROFILE_H

#include "offcpu.h"
#include "util/util.h"

#define DSO_KERNEL "[kernel.kallsyms]"
#define DSO_JIT "[jit]"
#define DSO_UNKNOWN "[unknown]"

/* Every text in a profile is interned, and may hold any bytes but NUL. */
struct frame {
	uint64_t address;
	uint64_t offset; /* from the symbol */
	const char *name; /* without a symbol, "binary+0xoffset" or "[unknown]" */
	const char *dso;
	const char *file; /* the source, or NULL */
	uint32_t line;
	bool has_symbol;
	bool inlined; /* into the frame after it */
};

/* Why a stack ends before its thread's entry. */
enum cut {
	CUT_NONE,
	CUT_STACK_SIZE, /* the copy was too short */
	CUT_DEPTH, /* too many frames */
	CUT_RING, /* the ring could not spare the room */
	CUT_MEMORY, /* the stack was not readable */
	CUT_UNWIND, /* the last frame has no unwind table and no frame pointer */
	CUT_UNMAPPED, /* the next address lies in no known mapping */
	CUT_MOVED, /* the thread ran on before its stack was copied */
	NR_CUTS
};

/* The names of a stack, without its addresses. Equal paths are one object, and last. */
struct path {
	size_t count;
	const char *const *names; /* leaf first */
	bool truncated;
};

/* Lasts only while its event is being handled. */
struct stack {
	const struct path *path; /* NULL until stack_path() */
	enum cut cut;
	size_t count;
	struct frame frames[]; /* leaf first */
};

extern struct stack empty_stack;

struct stack *stack_create(const struct frame *frames, size_t count, enum cut cut);
const struct path *stack_path(struct stack *stack);

struct task {
	uint32_t pid;
	uint32_t tid;
	const char *comm;
};

void task_from_record(struct task *task, const struct offcpu_task *raw);

struct waker {
	enum offcpu_waker_kind kind;
	struct task task;
};

struct event {
	uint64_t time_ns; /* its end */
	struct task task;
	uint32_t cpu;
	enum offcpu_state state;
	uint64_t duration_ns;
	uint64_t weight_ns;
	uint64_t sleep_ns; /* of the weight; the rest is runq */
	bool sampled;
	bool open_start;
	bool open_end;
	bool has_waker;
	struct waker waker;
	struct task preemptor; /* tid 0 for none */
	struct stack *kernel; /* never NULL */
	struct stack *user;
};

static inline bool event_is_open(const struct event *event)
{
	return event->open_start || event->open_end;
}

const char *state_name(enum offcpu_state state);
const char *waker_kind_name(enum offcpu_waker_kind kind);

struct thread_totals {
	struct task task;
	struct offcpu_totals totals;
};

void totals_add(struct offcpu_totals *sum, const struct offcpu_totals *more);

struct profile_start {
	uint64_t time_ns;
	uint64_t realtime_ns; /* the same moment */
	const char *host;
	const char *kernel;
	const char *user_walk; /* who follows frame pointers: "kernel" or "own" */
};

struct profile_end {
	uint64_t duration_ns;
	uint64_t records;
	uint64_t lost;
	uint64_t lost_ns;
	uint64_t threshold_ns; /* as it was set */
	uint64_t max_threshold_ns;
	uint64_t untracked_threads;
};

/* Takes a profile: start, then events and threads, then end. */
struct sink {
	void (*start)(struct sink *sink, const struct profile_start *start);
	void (*event)(struct sink *sink, const struct event *event);
	void (*thread)(struct sink *sink, const struct thread_totals *thread);
	void (*end)(struct sink *sink, const struct profile_end *end);
};

#endif
