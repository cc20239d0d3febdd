/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks with named frames, as a source of events gives them. */
#ifndef MODEL_STACK_H
#define MODEL_STACK_H

#include "util/util.h"

#define DSO_KERNEL "[kernel.kallsyms]"
#define DSO_JIT "[jit]"
#define DSO_UNKNOWN "[unknown]"
#define DSO_PYTHON "[python]"
#define DSO_JAVA "[java]"
#define DSO_PHP "[php]"

/* Recordings hold these numbers. */
enum language {
	LANGUAGE_NATIVE,
	LANGUAGE_PYTHON,
	LANGUAGE_JAVA,
	LANGUAGE_PHP,
	NR_LANGUAGES
};

/* NULL for native code. */
const char *language_name(enum language language);

/* Its strings are interned. */
struct frame {
	uint64_t address;
	uint64_t offset; /* from the symbol */
	const char *name; /* without a symbol, "binary+0xoffset" or "[unknown]" */
	const char *dso;
	const char *build_id; /* in hex, or NULL */
	const char *file; /* the source, or NULL */
	uint32_t line; /* or 0 */
	uint8_t language; /* enum language */
	bool has_symbol;
	bool inlined; /* into the frame after it */
};

struct frames {
	struct frame *items;
	size_t count;
};

/* Whether it lies in the C library or a language's standard library, and not in the program. */
bool frame_is_system(const struct frame *frame);
/* Whether it is Python or PHP code of a package that was installed. */
bool frame_is_package(const struct frame *frame);

/* Why a stack ends before its thread's entry. Recordings hold these numbers. */
enum truncation {
	NOT_TRUNCATED,
	TRUNCATED_STACK_SIZE, /* the copy was too short */
	TRUNCATED_DEPTH, /* too many frames */
	TRUNCATED_RING, /* the ring could not spare the room */
	TRUNCATED_MEMORY, /* the stack was not readable */
	TRUNCATED_UNWIND, /* the last frame has no unwind table and no frame pointer */
	TRUNCATED_UNMAPPED, /* the next address lies in no known mapping */
	TRUNCATED_MOVED, /* the thread woke before its stack was copied */
	TRUNCATED_RUNTIME, /* a runtime's own records of its frames could not be read */
	TRUNCATED_TRANSITION, /* the thread was between two of a runtime's frames */
	TRUNCATED_REGISTER, /* the kernel had not saved a register that the unwind needs */
	TRUNCATED_SWITCH, /* the stack goes on in other memory */
	NR_TRUNCATIONS
};

/* An event's stack lasts only while that event is being handled. stack_get() keeps it longer. */
struct stack {
	uint64_t serial; /* no other stack has had it */
	/* Its IDs in the stack store that was asked last, or 0 if they are not known yet. */
	uint64_t store_serial;
	uint32_t names_id;
	uint32_t frames_id;
	struct stack *next, **link_to_it; /* for stacks_keep_names() */
	unsigned int references;
	enum truncation truncation;
	size_t count;
	size_t first_unnamed; /* the first frame without a symbol, or count */
	struct frame frames[]; /* leaf first */
};

extern struct stack empty_stack;

/* The caller has the first reference. */
struct stack *stack_create(const struct frame *frames, size_t count, enum truncation truncation);
bool stack_equals(const struct stack *one, const struct stack *other);
/* Whether the name of one of its frames starts with @prefix. */
bool stack_has_frame(const struct stack *stack, const char *prefix);
bool stack_has_frame_like(const struct stack *stack, const char *const *globs);
struct stack *stack_get(struct stack *stack);
/* Takes NULL too. */
void stack_put(struct stack *stack);
/* Lets the names of every stack that exists outlast names_sweep(). */
void stacks_keep_names(void);

#endif
