// SPDX-License-Identifier: GPL-2.0
/* The bytes come from a process that may be damaged or hostile. */
#include "symbolize/runtime/walked_codes.h"

#define GENERATION_NS (OFFCPU_CODE_LIFE_NS + NS_PER_S)
#define MAX_HELD (64U << 20)
#define ENTRY_COST 128

static const struct offcpu_frame *take_raw(struct bytes *in, struct bytes *code)
{
	const struct offcpu_frame *frame = bytes_take(in, sizeof(*frame));

	if (!frame || frame->code_size % 8)
		return NULL;
	*code = bytes_part(in, frame->code_size);
	return code->broken ? NULL : frame;
}

static void add_code(struct walked_codes *codes, const uint64_t key[2], struct bytes in)
{
	const struct offcpu_code *header = bytes_take(&in, sizeof(*header));
	size_t size = 0, i;
	struct walked_code *code;
	bool added;

	for (i = 0; header && i < OFFCPU_CODE_STRINGS; i++)
		size += header->sizes[i];
	if (!header || size > in.left)
		return;
	code = map_get(codes->generations, key, 2 * sizeof(*key), sizeof(*code) + size, &added);
	if (!added)
		return;
	code->header = *header;
	memcpy(code->strings, in.next, size);
	codes->held += size + ENTRY_COST;
}

void walked_codes_add_frames(struct walked_codes *codes, uint32_t pid, struct bytes in)
{
	const struct offcpu_frame *frame;
	struct bytes code;

	while ((frame = take_raw(&in, &code)))
		add_code(codes, (const uint64_t[]){ pid, frame->key }, code);
}

void walked_codes_add(struct walked_codes *codes, const struct decoded *record)
{
	uint64_t now = record->header->time_ns;

	if (now > codes->since_ns + GENERATION_NS || codes->held > MAX_HELD) {
		map_clear(&codes->generations[1]);
		*codes = (struct walked_codes){ { { 0 }, codes->generations[0] }, now };
	}
	walked_codes_add_frames(codes, record->header->task.pid,
				bytes_at(record->walked.header + 1, record->walked.size, 0));
}

const struct offcpu_frame *walked_codes_take(struct walked_codes *codes, uint32_t pid,
					     struct bytes *in, struct walked_code **code)
{
	struct bytes unused;
	const struct offcpu_frame *frame = take_raw(in, &unused);
	const uint64_t key[] = { pid, frame ? frame->key : 0 };

	*code = NULL;
	if (!key[1])
		return frame;
	*code = map_find(&codes->generations[0], key, sizeof(key)) ?:
			map_find(&codes->generations[1], key, sizeof(key));
	if (*code && (*code)->sweeps != names_sweeps) {
		(*code)->sweeps = names_sweeps;
		(*code)->is_parsed = false;
		(*code)->name = (*code)->file = NULL;
	}
	return *code ? frame : NULL;
}

void walked_codes_deinit(struct walked_codes *codes)
{
	map_clear(&codes->generations[0]);
	map_clear(&codes->generations[1]);
}
