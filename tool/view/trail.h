/* SPDX-License-Identifier: GPL-2.0 */
/* An event's frames as one line, from its thread's name to the leaf, and on to its waker. */
#ifndef VIEW_TRAIL_H
#define VIEW_TRAIL_H

#include "view/view.h"

/* It has no padding, and so serves as a key. */
struct trail {
	const char *comm;
	const struct path *user;
	const struct path *kernel;
	const char *waker; /* NULL unless the profile has wakers' stacks */
	const struct path *waker_user; /* both are NULL if this wakeup has none */
	const struct path *waker_kernel;
};

struct trail trail_of(const struct view *view, const struct event *event);

struct trail_walker {
	/* @name stays at its address. */
	void (*visit)(void *context, const char *name, bool in_kernel);
	void *context;
	bool delimited;
};

void trail_walk(const struct trail *trail, const struct trail_walker *walker);

/* A task's name, or the kind of any other waker in brackets. */
const char *waker_name(const struct waker *waker);

#endif
