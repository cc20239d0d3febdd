/* SPDX-License-Identifier: GPL-2.0 */
/* Named stacks, and the two lasting forms by which views add them up. */
#ifndef STACK_H
#define STACK_H

#include "util/util.h"

#define DSO_KERNEL "[kernel.kallsyms]"
#define DSO_JIT "[jit]"
#define DSO_UNKNOWN "[unknown]"

/* Its texts are interned. */
struct frame {
	uint64_t address;
	uint64_t offset; /* from the symbol */
	const char *name; /* without a symbol, "binary+0xoffset" or "[unknown]" */
	const char *dso;
	const char *build_id; /* in hex, or NULL */
	const char *file; /* the source, or NULL */
	uint32_t line;
	bool has_symbol;
	bool inlined; /* into the frame after it */
};

/* Whether it lies in the C library or a language's support library, and not in the program. */
bool frame_is_system(const struct frame *frame);

/* Why a stack ends before its thread's entry. Recordings hold these numbers. */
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

/* The names of a stack. */
struct path {
	size_t count;
	const char *const *names; /* leaf first */
	bool truncated;
};

/* The frames of a stack, without the addresses, which differ from process to process. */
struct shape {
	size_t count;
	const struct frame *frames; /* leaf first */
	bool truncated;
};

/* An event's stack lasts only while that is being handled, unless it is held. */
struct stack {
	uint64_t serial; /* no other stack has had it */
	uint64_t generation; /* of the next two */
	const struct path *path;
	const struct shape *shape;
	unsigned int holders;
	enum cut cut;
	size_t count;
	size_t first_unnamed; /* the first frame without a symbol, or count */
	struct frame frames[]; /* leaf first */
};

extern struct stack empty_stack;

/* The caller holds it. */
struct stack *stack_create(const struct frame *frames, size_t count, enum cut cut);
struct stack *stack_hold(struct stack *stack);
/* Takes NULL too. */
void stack_release(struct stack *stack);

/* Equal ones are one object, which lasts until stacks_forget(). */
const struct path *stack_path(struct stack *stack);
const struct shape *stack_shape(struct stack *stack);
/* For the moment between two profiles. */
void stacks_forget(void);

#endif
