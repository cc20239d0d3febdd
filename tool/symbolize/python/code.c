// SPDX-License-Identifier: GPL-2.0
/* The bytes come from a process that may be damaged or hostile. */
#include "model/stack.h"
#include "symbolize/python/code.h"
#include "symbolize/python/lines.h"
#include "util/text.h"

/* In the state of a str. Only a compact one has its characters behind its header. */
#define STR_COMPACT 0x20
#define STR_ASCII 0x40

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
			       intern_name((const char *)bytes) :
			       NULL;
	if (!(flags & STR_COMPACT) || (unit != 1 && unit != 2 && unit != 4))
		return NULL;
	while (in.left && (point = bytes_unsigned(&in, unit)) &&
	       point <= (flags & STR_ASCII ? 0x7f : MAX_CODE_POINT))
		add_code_point(&text, point);
	if (!point && !in.left && !in.broken)
		result = intern_name(buffer_string(&text));
	buffer_deinit(&text);
	return result;
}

static void parse(struct walked_code *code, const struct python_version *version)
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

static uint32_t line_of(struct walked_code *code, const struct python_version *version,
			int32_t position)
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

bool python_take_frame(struct walked_codes *codes, const struct python_version *version,
		       uint32_t pid, struct bytes *in, struct python_frame *out)
{
	struct walked_code *code;
	const struct offcpu_frame *frame = walked_codes_take(codes, pid, in, &code);

	*out = (struct python_frame){ .mark = frame && version->walk.frame.mark && frame->mark };
	if (!frame || !code)
		return frame;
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
	struct walked_codes codes = { 0 };

	walked_codes_add_frames(&codes, 0, in);
	python_take_frame(&codes, version, 0, &in, out);
	walked_codes_deinit(&codes);
}
