// SPDX-License-Identifier: GPL-2.0
/* Each call of the evaluator runs a group of Python frames, and both lists go from the leaf out. */
#include <stdlib.h>

#include "symbolize/python/evaluator.h"
#include "symbolize/unwind/machine.h"

#define MAX_EVALUATOR_SIZE (1U << 20)
#define JUMP_SIZE 6
#define MIN_JUMPS 8

uint64_t evaluator_address(const struct image *image, uint64_t *size)
{
	if (!symbols_address(&image->symbols, "PyEval_EvalFrameEx", NULL))
		return 0;
	return symbols_address(&image->symbols, "_PyEval_EvalFrameDefault", size) ?:
		       symbols_address(&image->symbols, "PyEval_EvalFrameEx", size);
}

static void add_part(struct evaluator *evaluator, uint64_t start, uint64_t size)
{
	if (evaluator->count == MAX_EVALUATOR_PARTS)
		return;
	evaluator->parts[evaluator->count].start = start;
	evaluator->parts[evaluator->count++].size = size;
}

/*
 * An optimized build keeps the rare paths apart, where stripping leaves them no name. They are the
 * only other code that many of the evaluator's conditional jumps lead into the middle of.
 */
static void find_cold_parts(struct evaluator *evaluator, const struct image *image,
			    const unsigned char *code)
{
	uint64_t start = evaluator->parts[0].start, size = evaluator->parts[0].size, target, i;
	struct map jumps = { 0 };
	unsigned int *count;
	int32_t distance;
	struct fde fde;

	for (i = 0; i + JUMP_SIZE <= size; i++) {
		if (code[i] != 0x0f || code[i + 1] >> 4 != 8)
			continue;
		memcpy(&distance, code + i + 2, sizeof(distance));
		target = start + i + JUMP_SIZE + distance;
		if (target - start < size || !image_find_fde(image, target, &fde) ||
		    target == fde.start)
			continue;
		count = map_get(&jumps, &fde.start, sizeof(fde.start), sizeof(*count), NULL);
		if (++*count == MIN_JUMPS)
			add_part(evaluator, fde.start, fde.size);
	}
	map_clear(&jumps);
}

void evaluator_find(struct evaluator *evaluator, struct binary *binary)
{
	uint64_t size = 0, start = evaluator_address(binary->image, &size);
	unsigned char *code;

	add_part(evaluator, start, size);
	if (IS_ARM64 || size > MAX_EVALUATOR_SIZE)
		return;
	code = xzalloc(size);
	if (binary_read_at(binary, start, code, size))
		find_cold_parts(evaluator, binary->image, code);
	free(code);
}

bool evaluator_has(const struct evaluator *evaluator, uint64_t address)
{
	size_t i;

	for (i = 0; i < evaluator->count; i++)
		if (address - evaluator->parts[i].start < evaluator->parts[i].size)
			return true;
	return false;
}

static bool ends_group(const struct python_frames *python, size_t index)
{
	if (python->version->calls == CALLS_UP_TO_CODELESS)
		return !python->items[index].name;
	return python->version->calls == CALLS_ONE_FRAME || python->items[index].mark;
}

/* From 3.13 a call of a class has a frame that only checks the result, and tracebacks hide it. */
static bool is_shown(const struct python_frame *frame)
{
	return frame->name && (frame->name != frame->file || strcmp(frame->name, "__init__") != 0);
}

/* Adds the group that starts at *@next. Returns whether it had a frame to show. */
static bool add_group(struct frames *out, const struct python_frames *python, size_t *next)
{
	const struct python_frame *frame;
	size_t before = out->count;

	while (*next < python->count) {
		frame = &python->items[*next];
		if (is_shown(frame))
			*APPEND(out->items, out->count) = (struct frame){
				.name = frame->name,
				.dso = intern(DSO_PYTHON),
				.file = frame->file,
				.line = frame->line,
				.language = LANGUAGE_PYTHON,
				.has_symbol = true,
			};
		if (ends_group(python, (*next)++))
			break;
	}
	return out->count > before;
}

static bool is_evaluator(const struct evaluator *evaluator, uint64_t bias,
			 const struct stack *stack, size_t index)
{
	return !stack->frames[index].inlined && !stack->frames[index].language &&
	       evaluator_has(evaluator, stack->frames[index].address - bias - !!index);
}

static size_t count_groups(const struct python_frames *python)
{
	size_t groups = 0, i;

	for (i = 0; i < python->count; i++)
		groups += ends_group(python, i);
	return groups;
}

/*
 * All greenlets of a thread share its stack. Beyond the frame that started this one lies what is left of
 * other greenlets, which did not call it. Returns how many frames are its own, or 0 outside a greenlet.
 */
static size_t greenlet_depth(const struct evaluator *evaluator, uint64_t bias,
			     const struct stack *native, const struct python_frames *python)
{
	size_t groups = count_groups(python), calls = 0, i;
	const char *file;

	for (i = 0; python->is_whole && groups && i < native->count; i++) {
		calls += is_evaluator(evaluator, bias, native, i);
		file = base_name(native->frames[i].dso);
		if (calls >= groups && !native->frames[i].inlined &&
		    starts_with(file + (*file == '_'), "greenlet."))
			return i + 1;
	}
	return 0;
}

/* A thread that was stopped in the evaluator's first or last instructions has a call with no group. */
static bool leaf_has_no_group(const struct evaluator *evaluator, uint64_t bias,
			      const struct stack *native, size_t count,
			      const struct python_frames *python)
{
	size_t calls = 0, i;

	for (i = 0; i < count; i++)
		calls += is_evaluator(evaluator, bias, native, i);
	return python->is_whole && calls == count_groups(python) + 1 &&
	       is_evaluator(evaluator, bias, native, 0);
}

struct stack *evaluator_merge(const struct evaluator *evaluator, uint64_t bias,
			      const struct stack *native, const struct python_frames *python)
{
	size_t in_greenlet = greenlet_depth(evaluator, bias, native, python);
	size_t count = in_greenlet ?: native->count, next = 0, last = count, i;
	bool skips_leaf = leaf_has_no_group(evaluator, bias, native, count, python);
	enum truncation truncation = in_greenlet ? NOT_TRUNCATED : native->truncation;
	struct frames out = { 0 };
	struct stack *stack;

	/* Frames that are left over go to the last call, or if the stack ends early, after its end. */
	for (i = 0; !truncation && i < count; i++)
		last = is_evaluator(evaluator, bias, native, i) ? i : last;
	for (i = 0; i < count; i++) {
		if (!is_evaluator(evaluator, bias, native, i) || (skips_leaf && !i) ||
		    !add_group(&out, python, &next))
			*APPEND(out.items, out.count) = native->frames[i];
		while (i == last && next < python->count)
			add_group(&out, python, &next);
		/* Whatever follows would seem to have called the last frame that is known. */
		if (!python->is_whole && next == python->count)
			break;
	}
	while (next < python->count)
		add_group(&out, python, &next);
	stack = stack_create(out.items, out.count,
			     python->is_whole ? truncation : TRUNCATED_RUNTIME);
	free(out.items);
	return stack;
}
