// SPDX-License-Identifier: GPL-2.0
/* Writes protobuf fields. */
#include <zlib.h>

#include "view/protobuf.h"

#define WIRE_NUMBER 0
#define WIRE_BYTES 2
#define GZIP_WINDOW_BITS (15 + 16)
#define CHUNK_SIZE (1U << 20)

void protobuf_number(struct buffer *out, unsigned int field, uint64_t value)
{
	if (!value)
		return;
	buffer_add_uleb(out, field << 3 | WIRE_NUMBER);
	buffer_add_uleb(out, value);
}

void protobuf_message(struct buffer *out, unsigned int field, struct buffer *message)
{
	buffer_add_uleb(out, field << 3 | WIRE_BYTES);
	buffer_add_uleb(out, message->size);
	buffer_add(out, message->data, message->size);
	buffer_deinit(message);
}

static void *allocate(void *unused, unsigned int count, unsigned int size)
{
	return xzalloc((size_t)count * size);
}

/* With an allocator that cannot fail, neither can zlib. */
void add_gzipped(struct buffer *out, const struct buffer *data)
{
	z_stream stream = { .next_in = (unsigned char *)data->data, .zalloc = allocate };
	int result = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, 8,
				  Z_DEFAULT_STRATEGY);
	size_t left;

	while (result == Z_OK) {
		left = data->size - stream.total_in;
		stream.avail_in = min_u64(left, CHUNK_SIZE);
		stream.next_out = buffer_reserve(out, CHUNK_SIZE);
		stream.avail_out = CHUNK_SIZE;
		result = deflate(&stream, left > CHUNK_SIZE ? Z_NO_FLUSH : Z_FINISH);
		out->size += CHUNK_SIZE - stream.avail_out;
	}
	deflateEnd(&stream);
}
