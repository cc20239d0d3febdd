// SPDX-License-Identifier: GPL-2.0
/* Does what the reader's outputs do, without the files. */
#include "target.h"
#include "view_set.h"

#define TELL_VIEWS(sink, method, what)                                          \
	do {                                                                    \
		struct view_set *all = (struct view_set *)(sink);               \
		struct view **view;                                             \
                                                                                \
		for (view = all->views; view < all->views + all->count; view++) \
			if ((*view)->type->method)                              \
				(*view)->type->method(*view, what);             \
	} while (0)

static void on_start(struct sink *sink, struct profile *profile)
{
	struct view_set *view_set = (struct view_set *)sink;
	size_t i;

	for (i = 0; i < view_set->count; i++)
		view_start(view_set->views[i], profile);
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

static void on_piece(struct sink *sink, const struct event *piece)
{
	TELL_VIEWS(sink, piece, piece);
}

/* Here recordings get the selected events, like the other views. */
static void skip_event(struct sink *sink, const struct event *event)
{
}

static void skip_thread(struct sink *sink, const struct thread_totals *thread)
{
}

static bool on_flush(struct sink *sink)
{
	return true;
}

void view_set_init(struct view_set *view_set)
{
	*view_set = (struct view_set){ .sink = { on_start, on_event, on_thread, on_end, on_flush,
						 on_piece, skip_event, skip_thread } };
}

struct buffer *view_set_add(struct view_set *view_set, const struct view_type *type,
			    const struct view_options *options)
{
	static const struct view_options defaults;

	expect(view_set->count < MAX_VIEWS);
	view_set->views[view_set->count] = view_create(type, options ?: &defaults);
	return &view_set->views[view_set->count++]->out;
}

void view_set_deinit(struct view_set *view_set)
{
	while (view_set->count)
		view_destroy(view_set->views[--view_set->count]);
}
