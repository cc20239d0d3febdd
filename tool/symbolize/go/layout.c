// SPDX-License-Identifier: GPL-2.0
/*
 * Stripping leaves the table of functions, and the type data that reflection needs. A function that makes a
 * struct loads the address of its type. So each address that the function may load is tried, and a struct's
 * fields are found by their names. Pointers are read from the process, where they have been relocated.
 */
#include <ctype.h>

#include "symbolize/go/layout.h"
#include "symbolize/unwind/machine.h"
#include "util/bytes.h"

#define MAX_CODE 4096
#define MAX_FIELDS 128
#define MAX_OFFSET 4096

/* In a type's data. */
#define KIND_AT 23
#define KIND_MASK 31
#define KIND_POINTER 22
#define KIND_STRUCT 25
#define ELEMENT_AT 48
#define FIELDS_AT 56

struct field {
	uint64_t name, type, offset;
};

struct learner {
	struct go_layout *layout;
	struct runtime *runtime;
	struct remote *remote;
	unsigned int shift; /* up to Go 1.18, an offset has a flag below it */
	bool is_missing;
};

static bool has_kind(struct remote *remote, uint64_t type, unsigned int kind)
{
	return !(type % 8) && (remote_number(remote, type + KIND_AT, 1) & KIND_MASK) == kind;
}

/* A name has a byte of flags, its length and its text. Follows a pointer to the struct. */
static bool find_field(struct remote *remote, uint64_t type, const char *name, struct field *field)
{
	size_t size = strlen(name), i;
	uint64_t fields, count;
	char text[32];

	if (has_kind(remote, type, KIND_POINTER))
		type = remote_word(remote, type + ELEMENT_AT);
	fields = remote_word(remote, type + FIELDS_AT);
	count = has_kind(remote, type, KIND_STRUCT) ? remote_word(remote, type + FIELDS_AT + 8) : 0;
	for (i = 0; count <= MAX_FIELDS && i < count; i++)
		if (remote_read(remote, fields + i * sizeof(*field), field, sizeof(*field)) &&
		    remote_read(remote, field->name + 1, text, size + 1) && (size_t)*text == size &&
		    !memcmp(text + 1, name, size))
			return true;
	return false;
}

/* @inner gets the field's type, and may be NULL. */
static uint32_t offset_of(struct learner *learner, uint64_t type, const char *name, uint64_t *inner)
{
	struct field field = { 0 };

	if (!find_field(learner->remote, type, name, &field) ||
	    field.offset >> learner->shift > MAX_OFFSET) {
		learner->is_missing = true;
		return 0;
	}
	if (inner)
		*inner = field.type;
	return field.offset >> learner->shift;
}

static bool try_g(struct learner *learner, uint64_t type)
{
	__typeof__(learner->layout->g) *g = &learner->layout->g;
	uint64_t stack = 0, context = 0, sudog = 0, m = 0;
	uint32_t sched, *offset;
	struct field field;

	if (!has_kind(learner->remote, type, KIND_STRUCT) ||
	    !find_field(learner->remote, type, "stackguard0", &field))
		return false;
	/* That field follows the stack's two bounds. */
	learner->shift = field.offset == 32;
	learner->is_missing = false;
	g->stack_top = offset_of(learner, type, "stack", &stack);
	g->stack_top += offset_of(learner, stack, "hi", NULL);
	sched = offset_of(learner, type, "sched", &context);
	g->sp = sched + offset_of(learner, context, "sp", NULL);
	g->pc = sched + offset_of(learner, context, "pc", NULL);
	g->lr = sched + offset_of(learner, context, "lr", NULL);
	g->syscall_sp = offset_of(learner, type, "syscallsp", NULL);
	g->syscall_pc = offset_of(learner, type, "syscallpc", NULL);
	g->status = offset_of(learner, type, "atomicstatus", NULL);
	g->id = offset_of(learner, type, "goid", NULL);
	g->reason = offset_of(learner, type, "waitreason", NULL);
	g->stops = offset_of(learner, type, "trackingSeq", NULL);
	g->waiting = offset_of(learner, type, "waiting", &sudog);
	g->m = offset_of(learner, type, "m", &m);
	g->size = 0;
	for (offset = &g->stack_top; offset <= &g->m; offset++)
		g->size = max_u64(g->size, *offset + sizeof(uint64_t));
	learner->layout->sudog.g = offset_of(learner, sudog, "g", NULL);
	learner->layout->sudog.element = offset_of(learner, sudog, "elem", NULL);
	learner->layout->sudog.channel = offset_of(learner, sudog, "c", NULL);
	learner->layout->thread_id = offset_of(learner, m, "procid", NULL);
	return !learner->is_missing && g->size <= MAX_G_SIZE;
}

/* The first goroutine is that of main(). */
static bool try_allgs(struct learner *learner, uint64_t address)
{
	uint64_t slice[3];

	learner->layout->allgs = address;
	return remote_read(learner->remote, address, slice, sizeof(slice)) && slice[1] &&
	       slice[1] <= slice[2] && slice[2] <= UINT32_MAX &&
	       remote_word(learner->remote,
			   remote_word(learner->remote, slice[0]) + learner->layout->g.id) == 1;
}

static bool read_reason(struct remote *remote, uint64_t address, char *text)
{
	uint64_t string[2];
	size_t i;

	memset(text, 0, MAX_TASK_REASON);
	if (!remote_read(remote, address, string, sizeof(string)) || string[1] >= MAX_TASK_REASON ||
	    !remote_read(remote, string[0], text, string[1]))
		return false;
	for (i = 0; i < string[1]; i++)
		text[i] = isprint((unsigned char)text[i]) ? text[i] : '?';
	return true;
}

/* What follows the array is read too, but no goroutine has such a number. */
static bool try_reasons(struct learner *learner, uint64_t address)
{
	char(*reasons)[MAX_TASK_REASON] = learner->layout->reasons;
	size_t i;

	if (!read_reason(learner->remote, address + 16, reasons[1]) ||
	    strcmp(reasons[1], "GC assist marking") != 0)
		return false;
	for (i = 2; i < MAX_REASONS; i++)
		read_reason(learner->remote, address + 16 * i, reasons[i]);
	return true;
}

/* The function loads a variable that has the type. */
static bool try_poll(struct learner *learner, uint64_t address)
{
	uint64_t type = remote_word(learner->remote, address);
	struct field field;

	if (!find_field(learner->remote, type, "rg", &field))
		return false;
	learner->layout->poll.fd = offset_of(learner, type, "fd", NULL);
	learner->layout->poll.reader = offset_of(learner, type, "rg", NULL);
	learner->layout->poll.writer = offset_of(learner, type, "wg", NULL);
	learner->layout->poll.self = offset_of(learner, type, "self", NULL);
	return true;
}

/* The address that an instruction at @code may load or point to, or 0. 8 bytes can be read there. */
static uint64_t target_of(const unsigned char *code, uint64_t address)
{
	uint32_t words[2];
	int32_t distance;

	if (!IS_ARM64) {
		/* A 64-bit lea or mov, relative to the next instruction. */
		memcpy(&distance, code + 3, sizeof(distance));
		return (code[0] & 0xfb) == 0x48 && (code[1] == 0x8d || code[1] == 0x8b) &&
				       (code[2] & 0xc7) == 0x05 ?
			       address + 7 + distance :
			       0;
	}
	/* adrp, and then add or a 64-bit ldr. */
	memcpy(words, code, sizeof(words));
	if (address % 4 || (words[0] & 0x9f000000) != 0x90000000)
		return 0;
	address = (address & ~0xfffULL) +
		  (sign_extend((words[0] >> 5 & 0x7ffff) << 2 | (words[0] >> 29 & 3), 21) << 12);
	if ((words[1] & 0xffc00000) == 0x91000000)
		return address + (words[1] >> 10 & 0xfff);
	return (words[1] & 0xffc00000) == 0xf9400000 ? address + (words[1] >> 10 & 0xfff) * 8ULL :
						       0;
}

static bool search(struct learner *learner, const char *function,
		   bool (*try)(struct learner *learner, uint64_t address))
{
	const struct runtime *runtime = learner->runtime;
	uint64_t size = 0, target, i;
	uint64_t start = symbols_address(&runtime->binary->image->symbols, function, &size);
	unsigned char code[MAX_CODE];

	size = min_u64(size, sizeof(code));
	if (!start || !remote_read(learner->remote, start + runtime->bias, code, size))
		return false;
	for (i = 0; i + 8 <= size; i++) {
		target = target_of(code + i, start + i);
		if (target && !(target % 8) && try(learner, target + runtime->bias))
			return true;
	}
	return false;
}

bool go_layout_learn(struct go_layout *layout, struct runtime *runtime)
{
	struct learner learner = { layout, runtime, &runtime->remote };

	memset(layout, 0, sizeof(*layout));
	if (!search(&learner, "runtime.malg", try_g) ||
	    !search(&learner, "runtime.allgadd", try_allgs) ||
	    !search(&learner, "runtime.goroutineheader", try_reasons))
		return false;
	search(&learner, "internal/poll.runtime_pollSetDeadline", try_poll);
	return !learner.is_missing;
}
