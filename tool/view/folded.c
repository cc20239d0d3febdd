// SPDX-License-Identifier: GPL-2.0
/* One line for each stack, with its microseconds, as flamegraph.pl reads it. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/map.h"
#include "view/text.h"
#include "view/view.h"

struct folded {
	struct view view;
	struct map weights; /* by struct key */
};

struct key {
	const char *comm;
	const struct path *user;
	const struct path *kernel;
};

static void folded_event(struct view *view, const struct event *event)
{
	struct key key = { event->task.comm, stack_path(event->user), stack_path(event->kernel) };
	struct map *weights = &((struct folded *)view)->weights;

	*(uint64_t *)map_get(weights, &key, sizeof(key), sizeof(uint64_t),
			     NULL) += event->weight_ns;
}

static void add_path(struct buffer *line, const struct path *path)
{
	size_t i;

	if (path->truncated)
		buffer_add_text(line, ";[truncated]");
	for (i = path->count; i--;) {
		buffer_add_text(line, ";");
		add_plain(line, path->names[i], ";");
	}
}

static void make_line(struct buffer *line, const struct key *key, bool delimited)
{
	size_t i;

	line->size = 0;
	add_plain(line, *key->comm ? key->comm : "[unnamed]", ";");
	add_path(line, key->user);
	if (delimited && key->user->count && key->kernel->count)
		buffer_add_text(line, ";-");
	add_path(line, key->kernel);
	/* A last frame that ends in a space and a number would make it a differential pair. */
	for (i = line->size;
	     i && (isdigit((unsigned char)line->data[i - 1]) || line->data[i - 1] == '.');)
		i--;
	if (i && line->data[i - 1] == ' ')
		line->data[i - 1] = '_';
}

static int by_line(const void *left, const void *right)
{
	return strcmp(map_key(*(void *const *)left), map_key(*(void *const *)right));
}

static void folded_end(struct view *view, const struct profile_end *end)
{
	struct map *weights = &((struct folded *)view)->weights, lines = { 0 };
	uint64_t *weight, **sorted, total = 0, printed = 0, us;
	struct buffer line = { 0 };
	size_t i = 0;

	/* Escaping can make two stacks alike. */
	while ((weight = map_next(weights, &i))) {
		make_line(&line, map_key(weight), view->options->delimited);
		*(uint64_t *)map_get(&lines, line.data, line.size, sizeof(*weight),
				     NULL) += *weight;
	}
	sorted = map_sorted(&lines, by_line);
	for (i = 0; i < lines.count; i++) {
		/* What rounding takes from one line goes to the next, so that the total holds. */
		total += *sorted[i];
		us = (total + NS_PER_US / 2) / NS_PER_US - printed;
		printed += us;
		if (us)
			buffer_printf(&view->out, "%s %llu\n", (const char *)map_key(sorted[i]),
				      (unsigned long long)us);
	}
	free(sorted);
	map_clear(&lines);
	buffer_deinit(&line);
}

static void folded_deinit(struct view *view)
{
	map_clear(&((struct folded *)view)->weights);
}

const struct view_type folded_view = {
	.name = "folded",
	.extension = ".folded",
	.help = "a line for each stack, with its microseconds",
	.size = sizeof(struct folded),
	.event = folded_event,
	.end = folded_end,
	.deinit = folded_deinit,
};
