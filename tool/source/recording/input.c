// SPDX-License-Identifier: GPL-2.0
/* Cuts a file into records, and tells a foreign, newer, short or damaged one apart. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "source/recording/input.h"
#include "util/bytes.h"
#include "util/stamp.h"

#define MAX_NUMBER_SIZE 10

/* Besides the types of records. */
enum {
	NO_MORE = 0,
	DAMAGED = -1,
	UNKNOWN = -2,
};

/* Leaves its bytes in the record. Returns false at the end of the file. */
static bool read_number(struct input *input, uint64_t *value)
{
	size_t start = input->record.size;
	unsigned char *bytes = buffer_reserve(&input->record, MAX_NUMBER_SIZE);
	struct bytes in;
	size_t size = 0;
	int byte;

	do {
		byte = getc_unlocked(input->file);
		if (byte < 0)
			return false;
		bytes[size++] = byte;
	} while (byte & 0x80 && size < MAX_NUMBER_SIZE);
	input->record.size = start + size;
	in = bytes_at(bytes, size, 0);
	*value = bytes_uleb(&in);
	*value = in.broken ? UINT64_MAX : *value;
	return true;
}

/* A crash can leave a file its length, and zeros for its last blocks. */
static bool only_zeros_follow(struct input *input)
{
	int byte;

	do
		byte = getc_unlocked(input->file);
	while (!byte);
	return byte < 0;
}

static bool is_complete(const struct input *input)
{
	return input->has_end && input->checked == input->done;
}

static int read_record(struct input *input)
{
	uint64_t type, size;
	struct bytes check;
	void *body;

	input->record.size = 0;
	if (is_complete(input))
		return getc_unlocked(input->file) < 0 ? NO_MORE : DAMAGED;
	if (!read_number(input, &type) || !read_number(input, &size))
		return NO_MORE;
	if (!type)
		return only_zeros_follow(input) ? NO_MORE : DAMAGED;
	if (size > MAX_RECORD_SIZE) {
		input->parser.excess = "a record of over 16 MB";
		return DAMAGED;
	}
	body = buffer_reserve(&input->record, size);
	if (fread_unlocked(body, 1, size, input->file) != size)
		return NO_MORE;
	check = bytes_at(body, size, 0);
	if (type == RECORD_CHECK && bytes_uleb(&check) != input->crc)
		return DAMAGED;
	if ((type == RECORD_START && input->parser.start.host) ||
	    !parser_take(&input->parser, type, body, size))
		return DAMAGED;
	input->crc = crc32(input->crc, (const unsigned char *)input->record.data,
			   input->record.size + size);
	input->done += input->record.size + size;
	input->checked = type == RECORD_CHECK ? input->done : input->checked;
	return type >= NR_RECORD_TYPES ? UNKNOWN : (int)type;
}

static int check_header(struct input *input)
{
	unsigned char header[RECORDING_MAGIC_SIZE + 1];
	size_t size = fread(header, 1, sizeof(header), input->file);
	uint64_t stamp_ns;

	input->done = size;
	if (ferror(input->file))
		return fail("cannot read %s: %s", input->path, strerror(errno));
	if (memcmp(header, RECORDING_MAGIC, min_u64(size, RECORDING_MAGIC_SIZE)) != 0) {
		/*
		 * A file whose name came from --interval was a recording once, so it is damaged and
		 * not foreign.
		 */
		input->is_broken = stamp_find(input->path, &stamp_ns) || !header[0];
		return fail("%s is not a recording; -i reads what -o FILE.offcpu has written",
			    input->path);
	}
	if (size == sizeof(header) && header[RECORDING_MAGIC_SIZE] != RECORDING_VERSION)
		return fail(
			"%s has version %u of the format, and this offcpu-read knows only %u; use a newer one",
			input->path, header[RECORDING_MAGIC_SIZE], RECORDING_VERSION);
	return 0;
}

static const char *before_excess(const struct input *input)
{
	return input->parser.excess ? ", where it claims " : "";
}

static FILE *open_file(struct input *input)
{
	int fd = strcmp(input->path, "-") != 0 ? open(input->path, O_RDONLY | O_CLOEXEC) :
						 fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	struct stat status;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		input->size = status.st_size;
	return unpacker_open(&input->unpacker, fd);
}

uint64_t input_position(const struct input *input)
{
	return input->size ? (uint64_t)gzoffset(input->unpacker.file) : input->done;
}

int input_open(struct input *input, const char *path, const struct buffer *memory)
{
	int type;

	*input = (struct input){ .path = path };
	input->file = memory ? fmemopen(memory->data, memory->size, "r") : open_file(input);
	if (!input->file)
		return fail("cannot read %s: %s", path, strerror(errno));
	if (check_header(input))
		return -1;
	do
		type = read_record(input);
	while (type == RECORD_STRING || type == UNKNOWN);
	input->is_broken = type != RECORD_START;
	if (type == NO_MORE && !input->unpacker.is_damaged)
		return fail("%s is %s, and holds no record", path,
			    input->done ? "cut short" : "empty");
	if (type != RECORD_START)
		return fail("%s is damaged at its start%s%s", path, before_excess(input),
			    input->parser.excess ?: "");
	return 0;
}

void input_close(struct input *input)
{
	if (input->file)
		fclose(input->file);
	buffer_deinit(&input->record);
	parser_deinit(&input->parser);
	*input = (struct input){ 0 };
}

static int explain_end(struct input *input, bool damaged)
{
	if (ferror(input->file))
		return fail("cannot read %s: %s", input->path, strerror(errno));
	if (input->unpacker.is_too_large)
		input->parser.excess = "over 200 times its size when it is unpacked";
	if (damaged && is_complete(input))
		return fail("%s goes on after its end; to read several recordings, repeat -i",
			    input->path);
	if (damaged || input->unpacker.is_damaged || input->unpacker.is_too_large)
		return fail(
			"%s is damaged between bytes %s and %s%s%s; the output ends there, and its last records may be wrong",
			input->path, human_count(input->checked).text,
			human_count(input->done).text, before_excess(input),
			input->parser.excess ?: "");
	if (!is_complete(input))
		warn_later("%s is cut short; its %s whole record%s read", input->path,
			   human_count(input->events).text, input->events == 1 ? " was" : "s were");
	return 0;
}

enum record_type input_next(struct input *input, int *result)
{
	struct parser *parser = &input->parser;
	int type;

	for (;;) {
		type = read_record(input);
		if (type == NO_MORE || type == DAMAGED || (input->has_end && type != RECORD_CHECK))
			break;
		input->has_end |= type == RECORD_END;
		input->events += type == RECORD_EVENT;
		if (type == RECORD_THREAD || record_is_result(type))
			return type;
		if (record_is_event(type))
			return RECORD_EVENT;
	}
	*result = explain_end(input, type != NO_MORE) ?: *result;
	if (!input->has_end)
		parser->end = (struct profile_end){ .cut_short = true };
	parser->end.duration_ns = max_u64(parser->end.duration_ns,
					  parser->time_ns - parser->start.time_ns);
	return RECORD_END;
}
