// SPDX-License-Identifier: GPL-2.0
/* The bytes come from a process that may be damaged or hostile. */
#include "model/stack.h"
#include "symbolize/python/code.h"
#include "symbolize/python/lines.h"
#include "util/text.h"

#define GENERATION_NS (OFFCPU_CODE_LIFE_NS + NS_PER_S)
#define MAX_HELD (64U << 20)
#define ENTRY_COST 128

/* In the state of a str. Only a compact one has its characters behind its header. */
#define STR_COMPACT 0x20
#define STR_ASCII 0x40

struct code {
	bool is_parsed;
	const char *name; /* NULL if it is damaged */
	const char *file;
	int32_t last_position;
	uint32_t last_line;
	struct offcpu_code header;
	unsigned char strings[];
};

static const struct offcpu_frame *take_raw(struct bytes *in, struct bytes *code)
{
	const struct offcpu_frame *frame = bytes_take(in, sizeof(*frame));

	if (!frame || frame->code_size % 8)
		return NULL;
	*code = bytes_part(in, frame->code_size);
	return code->broken ? NULL : frame;
}

static void add_code(struct python_codes *codes, const uint64_t key[2], struct bytes in)
{
	const struct offcpu_code *header = bytes_take(&in, sizeof(*header));
	size_t size = 0, i;
	struct code *code;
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

void python_codes_add(struct python_codes *codes, const struct decoded *record)
{
	struct bytes in = bytes_at(record->walked.header + 1, record->walked.size, 0), code;
	uint64_t key[] = { record->header->task.pid, 0 }, now = record->header->time_ns;
	const struct offcpu_frame *frame;

	if (now > codes->since_ns + GENERATION_NS || codes->held > MAX_HELD) {
		map_clear(&codes->generations[1]);
		*codes = (struct python_codes){ { { 0 }, codes->generations[0] }, now };
	}
	while ((frame = take_raw(&in, &code))) {
		key[1] = frame->key;
		add_code(codes, key, code);
	}
}

void python_codes_deinit(struct python_codes *codes)
{
	map_clear(&codes->generations[0]);
	map_clear(&codes->generations[1]);
}

/* Returns NULL unless it is a string with exactly one zero, at its end. */
static const char *parse_text(const struct python_version *version, const unsigned char *bytes,
			      size_t size, unsigned int flags)
{
	struct bytes in = bytes_at(bytes, size, 0);
	unsigned int unit = flags >> 2 & 7;
	struct buffer text = { 0 };
	const char *result = NULL;
	uint32_t point = 1;

	if (!version->walk.text.wide_data)
		return size && strnlen((const char *)bytes, size) == size - 1 ?
			       intern((const char *)bytes) :
			       NULL;
	if (!(flags & STR_COMPACT) || (unit != 1 && unit != 2 && unit != 4))
		return NULL;
	while (in.left && (point = bytes_unsigned(&in, unit)) &&
	       point <= (flags & STR_ASCII ? 0x7f : MAX_CODE_POINT))
		add_code_point(&text, point);
	if (!point && !in.left && !in.broken)
		result = intern(buffer_string(&text));
	buffer_deinit(&text);
	return result;
}

static void parse(struct code *code, const struct python_version *version)
{
	const struct offcpu_code *header = &code->header;

	code->is_parsed = true;
	code->last_position = INT32_MIN;
	code->name = parse_text(version, code->strings, header->sizes[OFFCPU_CODE_NAME],
				header->flags[OFFCPU_CODE_NAME]);
	if (code->name && !*code->name)
		code->name = intern(DSO_UNKNOWN);
	/* A file's name may be of a subclass of str, or be very long. */
	code->file =
		parse_text(version, code->strings + header->sizes[OFFCPU_CODE_NAME], header->sizes[OFFCPU_CODE_FILE], header->flags[OFFCPU_CODE_FILE]) ?:
			intern(DSO_UNKNOWN);
}

static uint32_t line_of(struct code *code, const struct python_version *version, int32_t position)
{
	const uint16_t *sizes = code->header.sizes;
	size_t start = sizes[OFFCPU_CODE_NAME] + sizes[OFFCPU_CODE_FILE];

	if (code->last_position != position)
		code->last_line = python_line(
			version, bytes_at(code->strings, start + sizes[OFFCPU_CODE_LINES], start),
			code->header.first_line, position);
	code->last_position = position;
	return code->last_line;
}

bool python_take_frame(struct python_codes *codes, const struct python_version *version,
		       uint32_t pid, struct bytes *in, struct python_frame *out)
{
	struct bytes unused;
	const struct offcpu_frame *frame = take_raw(in, &unused);
	const uint64_t key[] = { pid, frame ? frame->key : 0 };
	struct code *code;

	*out = (struct python_frame){ .mark = frame && version->walk.frame.mark && frame->mark };
	if (!key[1])
		return frame;
	code = map_find(&codes->generations[0], key, sizeof(key)) ?:
		       map_find(&codes->generations[1], key, sizeof(key));
	if (!code)
		return false;
	if (!code->is_parsed)
		parse(code, version);
	out->name = code->name;
	out->file = code->file;
	out->line = line_of(code, version, frame->position);
	return code->name;
}

void python_name_frame(const struct python_version *version, struct bytes in,
		       struct python_frame *out)
{
	struct python_codes codes = { 0 };
	struct bytes again = in, code;
	const struct offcpu_frame *frame = take_raw(&again, &code);

	if (frame)
		add_code(&codes, (const uint64_t[]){ 0, frame->key }, code);
	if (!python_take_frame(&codes, version, 0, &in, out))
		out->name = NULL;
	python_codes_deinit(&codes);
}
