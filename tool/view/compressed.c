// SPDX-License-Identifier: GPL-2.0
/* A recording that is compressed with gzip. The format is not streamed, so it can have sums. */
#include <zlib.h>

#include "view/view.h"

#define CHUNK_SIZE 32768
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define MEMORY_LEVEL 8
/* Higher levels take several times as long, and save little on the random digits of times. */
#define LEVEL 4

struct compressed {
	struct view view;
	struct view *raw;
	z_stream stream;
};

static void compress_output(struct compressed *compressed, int flush)
{
	struct buffer *plain = &compressed->raw->out, *out = &compressed->view.out;
	z_stream *stream = &compressed->stream;

	if (flush == Z_NO_FLUSH && plain->size < CHUNK_SIZE)
		return;
	stream->next_in = (unsigned char *)plain->data;
	stream->avail_in = plain->size;
	do {
		stream->next_out = buffer_reserve(out, CHUNK_SIZE);
		stream->avail_out = CHUNK_SIZE;
		deflate(stream, flush);
		out->size += CHUNK_SIZE - stream->avail_out;
	} while (!stream->avail_out);
	plain->size = 0;
}

static void *allocate(void *unused, unsigned int count, unsigned int size)
{
	return xzalloc((size_t)count * size);
}

static void compressed_start(struct view *view, const struct profile_start *start)
{
	struct compressed *compressed = (struct compressed *)view;

	compressed->stream.zalloc = allocate;
	deflateInit2(&compressed->stream, LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
		     Z_DEFAULT_STRATEGY);
	compressed->raw = view_create(&raw_view, view->options);
	view_start(compressed->raw, view->profile);
}

static void compressed_event(struct view *view, const struct event *event)
{
	struct compressed *compressed = (struct compressed *)view;

	raw_view.event(compressed->raw, event);
	compress_output(compressed, Z_NO_FLUSH);
}

static void compressed_thread(struct view *view, const struct thread_totals *thread)
{
	struct compressed *compressed = (struct compressed *)view;

	raw_view.thread(compressed->raw, thread);
	compress_output(compressed, Z_NO_FLUSH);
}

static void compressed_end(struct view *view, const struct profile_end *end)
{
	struct compressed *compressed = (struct compressed *)view;

	raw_view.end(compressed->raw, end);
	compress_output(compressed, Z_FINISH);
}

static void compressed_deinit(struct view *view)
{
	struct compressed *compressed = (struct compressed *)view;

	deflateEnd(&compressed->stream);
	view_destroy(compressed->raw);
}

const struct view_type compressed_view = {
	.name = "raw",
	.extension = ".offcpu.gz",
	.binary = true,
	.whole_file = true,
	.unfiltered = true,
	.size = sizeof(struct compressed),
	.start = compressed_start,
	.event = compressed_event,
	.thread = compressed_thread,
	.end = compressed_end,
	.deinit = compressed_deinit,
};
