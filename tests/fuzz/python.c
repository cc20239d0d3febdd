// SPDX-License-Identifier: GPL-2.0
/* An interpreter's memory, through the module's own walk to a stack. Or the walk's result itself. */
#include <stdlib.h>

#include "symbolize/python/evaluator.h"
#include "symbolize/runtime/sleeper_walk.h"
#include "target.h"

/* The walk takes a lower value for no state. */
#define BASE 0x10000
#define EVALUATOR 0x1000

/* Where a seed has each object. The input starts with the version's index, and whether it is raw. */
enum {
	LIST = 8,
	INNER = 24,
	STATE = 48,
	FRAME = 240,
	CALLER = 376,
	CODE = 512,
	TEXT = 664,
	TABLE = 744,
	END = 1200,
};

static void put(char *memory, size_t offset, uint64_t value)
{
	memcpy(memory + offset, &value, sizeof(value));
}

static void add_code(char *memory, const struct offcpu_walk *walk)
{
	memory[CODE + walk->code.first_line] = 7;
	put(memory, CODE + walk->code.strings[OFFCPU_CODE_NAME], BASE + TEXT);
	put(memory, CODE + walk->code.strings[OFFCPU_CODE_FILE], BASE + TEXT);
	put(memory, CODE + walk->code.strings[OFFCPU_CODE_LINES], BASE + TABLE);
	put(memory, TEXT + walk->text.length, 3);
	put(memory, TEXT + 32, 0x64);
	memcpy(memory + TEXT + walk->text.data, "run", 4);
	put(memory, TABLE + walk->bytes.length, 6);
	memcpy(memory + TABLE + walk->bytes.data, "\xe8\x02\xf1\x42\x01\x00", 7);
}

static bool seed(size_t index, struct buffer *input)
{
	char memory[END] = { (char)index };
	struct offcpu_walk walk;
	size_t frame;

	if (index >= nr_python_versions)
		return false;
	walk = python_walk(&python_versions[index]);
	put(memory, LIST, BASE + LIST);
	put(memory, LIST + walk.state.first, BASE + LIST);
	put(memory, walk.thread.specific, BASE + STATE);
	put(memory, STATE + walk.state.thread, BASE);
	put(memory, STATE + walk.state.frame, BASE + FRAME);
	if (walk.flags & OFFCPU_WALK_INDIRECT) {
		put(memory, STATE + walk.state.frame, BASE + INNER);
		put(memory, INNER + walk.state.inner, BASE + FRAME);
	}
	if (walk.state.first)
		put(memory, LIST + walk.state.first, BASE + STATE);
	put(memory, FRAME + walk.frame.caller, BASE + CALLER);
	for (frame = FRAME; frame <= CALLER; frame += CALLER - FRAME) {
		put(memory, frame + walk.frame.code, BASE + CODE);
		put(memory, frame + walk.frame.position,
		    walk.flags & OFFCPU_WALK_POINTER ?
			    BASE + CODE + python_versions[index].instructions + 2 :
			    2);
	}
	add_code(memory, &walk);
	buffer_add(input, memory, sizeof(memory));
	return true;
}

static bool read_input(void *context, void *to, uint64_t address, size_t size)
{
	const struct buffer *memory = context;

	address -= BASE;
	if (address > memory->size || size > memory->size - address)
		return false;
	memcpy(to, memory->data + address, size);
	return true;
}

static void merge(const struct python_frames *frames)
{
	const struct evaluator evaluator = { { { EVALUATOR, 16 } }, 1 };
	struct frame calls[4];
	struct stack *native, *merged;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(calls); i++)
		calls[i] = (struct frame){ .address = i % 2 * EVALUATOR + 8,
					   .name = intern("f"),
					   .dso = intern("f"),
					   .has_symbol = true };
	native = stack_create(calls, ARRAY_SIZE(calls), NOT_TRUNCATED);
	merged = evaluator_merge(&evaluator, 0, native, frames);
	expect(merged->count <= native->count + frames->count);
	expect(frames->is_whole == !merged->truncation);
	for (i = 0; i < merged->count; i++)
		expect(*merged->frames[i].name);
	stack_put(merged);
	stack_put(native);
}

static bool name_frames(const struct python_version *version, const struct buffer *field)
{
	const struct offcpu_field *header = (const void *)field->data;
	const struct offcpu_record head = { 0 };
	struct decoded record = { .header = &head };
	struct python_frames frames = { version, .is_whole = !header->detail };
	struct python_frame *items = NULL;
	struct walked_codes codes = { 0 };
	bool is_sound = true;
	struct bytes in;

	record.walked.header = (const void *)(header + 1);
	record.walked.size = field->size - sizeof(*header) - sizeof(*record.walked.header);
	walked_codes_add(&codes, &record);
	for (in = bytes_at(record.walked.header + 1, record.walked.size, 0); is_sound && in.left;)
		is_sound = python_take_frame(&codes, version, 0, &in, APPEND(items, frames.count));
	frames.items = items;
	if (is_sound)
		merge(&frames);
	walked_codes_deinit(&codes);
	free(items);
	return is_sound && frames.is_whole;
}

static bool run(const char *input, size_t size)
{
	struct buffer memory = { .data = (char *)input, .size = size }, field = { 0 };
	struct offcpu_needs_walk needs = { BASE };
	const struct python_version *version;
	bool is_sound;

	if (size < INNER)
		return false;
	version = &python_versions[(unsigned char)input[0] % nr_python_versions];
	needs.walk = python_walk(version);
	needs.walk.list = needs.walk.state.first ? BASE + LIST : 0;
	if (input[1])
		buffer_add(&field, input, size & ~7UL);
	else
		sleeper_walk(&needs, read_input, &memory, &field);
	is_sound = field.size && name_frames(version, &field);
	buffer_deinit(&field);
	return is_sound;
}

const struct target python_target = { "python", seed, run };
