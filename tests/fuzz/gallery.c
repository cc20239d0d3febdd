// SPDX-License-Identifier: GPL-2.0
/* Does what the reader's outputs do, without the files. */
#include "gallery.h"
#include "target.h"

#define TELL_VIEWS(sink, method, what)                                          \
	do {                                                                    \
		struct gallery *all = (struct gallery *)(sink);                 \
		struct view **view;                                             \
                                                                                \
		for (view = all->views; view < all->views + all->count; view++) \
			if ((*view)->type->method)                              \
				(*view)->type->method(*view, what);             \
	} while (0)

static void on_start(struct sink *sink, const struct profile_start *start)
{
	struct gallery *gallery = (struct gallery *)sink;
	size_t i;

	for (i = 0; i < gallery->count; i++)
		gallery->views[i]->start = *start;
	TELL_VIEWS(sink, start, start);
}

static void on_event(struct sink *sink, const struct event *event)
{
	TELL_VIEWS(sink, event, event);
}

static void on_thread(struct sink *sink, const struct thread_totals *thread)
{
	TELL_VIEWS(sink, thread, thread);
}

static void on_end(struct sink *sink, const struct profile_end *end)
{
	TELL_VIEWS(sink, end, end);
}

static bool on_flush(struct sink *sink)
{
	return true;
}

void gallery_init(struct gallery *gallery)
{
	*gallery = (struct gallery){ .sink = { on_start, on_event, on_thread, on_end, on_flush } };
}

struct buffer *gallery_add(struct gallery *gallery, const struct view_type *type,
			   const struct view_options *options)
{
	expect(gallery->count < MAX_VIEWS);
	gallery->views[gallery->count] = view_create(type, options);
	return &gallery->views[gallery->count++]->out;
}

void gallery_deinit(struct gallery *gallery)
{
	while (gallery->count)
		view_destroy(gallery->views[--gallery->count]);
}
