// SPDX-License-Identifier: GPL-2.0
/* Two offsets move between releases. Two short functions that PHP exports have them in their code. */
#include "symbolize/php/layout.h"
#include "symbolize/runtime/walks.h"
#include "symbolize/unwind/machine.h"

#define MAX_CODE 256
#define INTERNAL_FUNCTION 1
/* Where the two can lie. */
#define LEAST_FRAME_AT 400
#define MOST_FRAME_AT 640
#define LEAST_FILE_AT 128
#define MOST_FILE_AT 248

struct code {
	uint64_t start, size;
	unsigned char bytes[MAX_CODE];
};

static void read_code(struct code *code, struct binary *binary, const char *name)
{
	code->size = 0;
	code->start = symbols_address(&binary->image->symbols, name, &code->size);
	code->size = min_u64(code->size, MAX_CODE);
	if (!code->start || !binary_read_at(binary, code->start, code->bytes, code->size))
		code->size = 0;
}

static int32_t number_at(const struct code *code, size_t offset)
{
	int32_t number;

	memcpy(&number, code->bytes + offset, sizeof(number));
	return number;
}

static bool is_offset(uint64_t number, uint64_t least, uint64_t most)
{
	return number >= least && number <= most && !(number % sizeof(uint64_t));
}

/* The function compares current_execute_data with 0: relative to a register, or to the next instruction. */
static uint64_t find_frame_at(struct binary *binary, uint64_t globals)
{
	uint64_t offset, i;
	struct code code;

	read_code(&code, binary, "zend_is_executing");
	for (i = 0; i + 8 <= code.size; i++) {
		if (code.bytes[i] != 0x48 || code.bytes[i + 1] != 0x83)
			continue;
		offset = number_at(&code, i + 3);
		if (code.bytes[i + 2] == 0x3d)
			offset += code.start + i + 8 - globals;
		if (is_offset(offset, LEAST_FRAME_AT, MOST_FRAME_AT))
			return offset;
	}
	return 0;
}

/* The function's one load from such an offset of a register is that of the file's name. */
static uint64_t find_file_at(struct binary *binary)
{
	struct code code;
	size_t i;

	read_code(&code, binary, "zend_get_executed_filename_ex");
	for (i = 0; i + 7 <= code.size; i++)
		if (code.bytes[i] == 0x48 && code.bytes[i + 1] == 0x8b &&
		    code.bytes[i + 2] >> 6 == 2 &&
		    is_offset(number_at(&code, i + 3), LEAST_FILE_AT, MOST_FILE_AT))
			return number_at(&code, i + 3);
	return 0;
}

const char *php_walk(struct offcpu_walk *walk, struct binary *binary, uint64_t bias)
{
	uint64_t globals = symbols_address(&binary->image->symbols, "executor_globals", NULL);
	uint64_t frame_at = find_frame_at(binary, globals), file_at = find_file_at(binary);

	*walk = (struct offcpu_walk){
		.tag = PHP_WALK_TAG,
		.flags = OFFCPU_WALK_FUNCTIONS,
		.list = bias + globals + frame_at,
		.frame = { .caller = 48, .code = 24, .position = 0, .mark = 42 },
		.code = { .strings = { 8, file_at, 16 } },
		.text = { 16, 24 },
		.bytes = { 16, 24 },
		.function = { INTERNAL_FUNCTION, .class_name = 8, .line = 24 },
	};
	if (IS_ARM64 || binary->image->is_32bit)
		return "is not a build for x86-64";
	if (!globals)
		return "is a thread-safe build";
	return frame_at && file_at ? NULL : "is not a release of PHP 7.3 to 8";
}
