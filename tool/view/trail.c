// SPDX-License-Identifier: GPL-2.0
/* The order is that of BCC's offcputime and offwaketime. */
#include "view/trail.h"

const char *waker_name(const struct waker *waker)
{
	static const char *const kinds[] = { "[unknown]", NULL, "[softirq]", "[hardirq]" };

	return kinds[waker->kind] ?: waker->task.comm;
}

struct trail trail_of(const struct view *view, const struct event *event)
{
	struct trail trail = { event->task.comm, stack_path(event->user),
			       stack_path(event->kernel) };

	if (!view->start.has_waker_stacks || !event->has_waker)
		return trail;
	trail.waker = waker_name(&event->waker);
	if (event->waker.kernel) {
		trail.waker_user = stack_path(event->waker.user);
		trail.waker_kernel = stack_path(event->waker.kernel);
	}
	return trail;
}

static void visit_name(const struct trail_walker *walker, const char *name)
{
	walker->visit(walker->context, *name ? name : "[unnamed]", false);
}

static void visit_path(const struct trail_walker *walker, const struct path *path, bool in_kernel,
		       bool from_root)
{
	size_t i;

	if (path->truncated && from_root)
		visit_name(walker, "[truncated]");
	for (i = 0; i < path->count; i++)
		walker->visit(walker->context, path->names[from_root ? path->count - 1 - i : i],
			      in_kernel);
	if (path->truncated && !from_root)
		visit_name(walker, "[truncated]");
}

void trail_walk(const struct trail *trail, const struct trail_walker *walker)
{
	visit_name(walker, trail->comm);
	visit_path(walker, trail->user, false, true);
	if (walker->delimited && trail->user->count && trail->kernel->count)
		visit_name(walker, "-");
	visit_path(walker, trail->kernel, true, true);
	if (!trail->waker)
		return;
	visit_name(walker, "--");
	if (trail->waker_kernel) {
		visit_path(walker, trail->waker_kernel, true, false);
		if (walker->delimited && trail->waker_user->count && trail->waker_kernel->count)
			visit_name(walker, "-");
		visit_path(walker, trail->waker_user, false, false);
	} else {
		visit_name(walker, "[no stack]");
	}
	visit_name(walker, trail->waker);
}
