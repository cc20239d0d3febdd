// SPDX-License-Identifier: GPL-2.0
/* One line for each stack, with its microseconds, as flamegraph.pl reads it. */
#include <ctype.h>
#include <stdlib.h>

#include "util/map.h"
#include "view/text.h"
#include "view/trail.h"

struct folded {
	struct view view;
	struct map weights; /* by struct trail */
};

static void folded_event(struct view *view, const struct event *event)
{
	struct map *weights = &((struct folded *)view)->weights;
	struct trail trail = trail_of(view, event);
	uint64_t *weight = map_get(weights, &trail, sizeof(trail), sizeof(*weight), NULL);

	*weight += event_weight(event, view->options->weight);
}

static void add_name(void *context, const char *name, bool in_kernel)
{
	struct buffer *line = context;

	buffer_add_text(line, line->size ? ";" : "");
	add_plain(line, name, ";");
}

static void make_line(struct buffer *line, const struct trail *trail, bool delimited)
{
	size_t i;

	line->size = 0;
	trail_walk(trail, &(struct trail_walker){ add_name, line, delimited });
	/* A last frame that ends in a space and a number would make it a differential pair. */
	for (i = line->size;
	     i && (isdigit((unsigned char)line->data[i - 1]) || line->data[i - 1] == '.');)
		i--;
	if (i && line->data[i - 1] == ' ')
		line->data[i - 1] = '_';
}

static void folded_end(struct view *view, const struct profile_end *end)
{
	struct map *weights = &((struct folded *)view)->weights, lines = { 0 };
	bool counts = view->options->weight == WEIGHT_COUNT;
	struct rounder rounder = { counts ? WEIGHT_OF_ONE : view->options->unit_ns };
	uint64_t *weight, **sorted, number;
	struct buffer line = { 0 };
	size_t i = 0;

	/* Escaping can make two stacks alike. */
	while ((weight = map_next(weights, &i))) {
		make_line(&line, map_key(weight), view->options->delimited);
		*(uint64_t *)map_get(&lines, line.data, line.size, sizeof(*weight),
				     NULL) += *weight;
	}
	sorted = map_sorted(&lines, map_by_text);
	for (i = 0; i < lines.count; i++) {
		number = round_next(&rounder, *sorted[i]);
		if (number)
			buffer_printf(&view->out, "%s %llu\n", (const char *)map_key(sorted[i]),
				      (unsigned long long)number);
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
