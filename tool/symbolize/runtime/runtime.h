/* SPDX-License-Identifier: GPL-2.0 */
/* The interface of a language runtime. docs/design.md says how to add one. */
#ifndef SYMBOLIZE_RUNTIME_RUNTIME_H
#define SYMBOLIZE_RUNTIME_RUNTIME_H

#include "symbolize/runtime/remote.h"
#include "symbolize/runtime/task_wait.h"
#include "symbolize/runtime/walks.h"
#include "symbolize/unwind/unwind.h"
#include "symbolize/unwind/walk.h"

/* One runtime in one process. Its type's own structure starts with this. */
struct runtime {
	const struct runtime_type *type;
	void *shared; /* its type's */
	struct process *process;
	struct binary *binary; /* holds a reference */
	uint64_t bias; /* what is added to the binary's addresses */
	struct walks *walks;
	struct remote remote;
	uint64_t time_ns; /* of the record that is being unwound */
	bool is_usable;
	bool is_watched; /* the sampler of tasks sets it */
	const char *task_language; /* set while it has tasks that can be read */
	struct runtime *next_jit; /* see jit.h */
};

enum runtime_step {
	STEP_NOT_MINE,
	STEP_DONE,
	STEP_FAILED, /* walk->truncation says why */
};

/* Finds a runtime in a file, and holds what its processes share. All but is_in may be NULL. */
struct runtime_loader {
	size_t shared_size; /* the shared data starts zeroed, and lasts for one trace */
	/* Whether a file with this name is worth reading before any stack needs it. */
	bool (*is_likely)(const char *name);
	bool (*is_in)(const struct image *image);
	void (*start)(void *shared, struct walks *walks);
	void (*stop)(void *shared);
	/* Gets each record of any process that has frames outside the stack. */
	void (*take_record)(void *shared, const struct decoded *record);
};

/* A runtime in one process. Any function but init may be NULL. */
struct runtime_ops {
	size_t size; /* of its own structure */
	/* Returns false, after a warning, if its frames cannot be given. */
	bool (*init)(struct runtime *runtime);
	void (*deinit)(struct runtime *runtime);
	void (*poll)(struct runtime *runtime); /* after each round, whether or not it had records */
	/* Adds an interpreter's frames. The result lasts until the next call. */
	struct stack *(*add_frames)(struct runtime *runtime, const struct decoded *record,
				    struct stack *native);
	/* The name of the runtime's own lock that @event waits for, or NULL. May set its holder. */
	const char *(*find_lock)(struct runtime *runtime, struct event *event,
				 const struct decoded *record);
	/* Replaces task->comm if the runtime knows a longer name. */
	void (*name_thread)(struct runtime *runtime, struct task *task);
	/* Gives each task that is not running. Returns false if they could not be read this time. */
	bool (*read_tasks)(struct runtime *runtime, struct task_reading *reading);
};

/* A runtime's own numbers are below this. A call list may also hold larger ones, of other runtimes. */
#define JIT_NUMBERS (1ULL << 56)

/* Unwinds and names the code that a runtime generates. */
struct jit_ops {
	/* Moves to the caller. May replace *@call by CALL_RUNTIME and a number of its own. */
	enum runtime_step (*step)(struct runtime *runtime, struct walk *walk, uint64_t *call);
	/* Whether its numbers in @list still mean the same. If not, all its numbers are void. */
	bool (*is_current)(struct runtime *runtime, const struct call_list *list);
	void (*name_call)(struct runtime *runtime, uint64_t number, struct frames *frames);
};

/* No function of a runtime stops the target, or writes to it. */
struct runtime_type {
	struct runtime_loader loader;
	struct runtime_ops ops;
	const struct jit_ops *jit; /* NULL if it generates no code */
};

extern const struct runtime_type python_runtime, hotspot_runtime, go_runtime, php_runtime;

#endif
