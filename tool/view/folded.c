// SPDX-License-Identifier: GPL-2.0
/* One line for each stack, with its microseconds, as flamegraph.pl reads it. */
#include <ctype.h>
#include <stdlib.h>

#include "analysis/comparison.h"
#include "model/chain.h"
#include "util/map.h"
#include "util/text.h"
#include "view/folded_key.h"

struct folded {
	struct view view;
	struct sums sums;
};

static void folded_start(struct view *view, const struct profile_start *start)
{
	folded_sums_init(&((struct folded *)view)->sums, view);
}

static void folded_add(struct view *view, const struct event *event)
{
	struct share shares[2] = { event_whole(event) };
	/* Only the keys of --by can differ between a sleep and the run-queue wait after it. */
	size_t count = view->options->nr_keys ? event_shares(event, view->options->weight, shares) :
						1;

	while (count--)
		sums_add(&((struct folded *)view)->sums, &shares[count]);
}

static void folded_event(struct view *view, const struct event *event)
{
	if (!view->start.has_chains)
		folded_add(view, event);
}

static void add_name(void *context, const char *name, bool in_kernel)
{
	struct buffer *line = context;

	buffer_add_string(line, line->size ? ";" : "");
	add_plain(line, name, ";");
}

static void make_line(struct buffer *line, const struct view *view, const struct sums *sums,
		      const struct sum *sum)
{
	size_t i;

	line->size = 0;
	folded_sum_visit(view, sums, sum,
			 &(struct frame_visitor){ add_name, line, view->options->delimited });
	/* A last frame that ends in a space and a number would make it a differential pair. */
	for (i = line->size;
	     i && (isdigit((unsigned char)line->data[i - 1]) || line->data[i - 1] == '.');)
		i--;
	if (i && line->data[i - 1] == ' ')
		line->data[i - 1] = '_';
}

/* Escaping can make two stacks alike. A line has a weight for each side of a comparison. */
static void add_lines(struct map *lines, const struct view *view, const struct sums *sums,
		      size_t side)
{
	struct buffer line = { 0 };
	const struct sum *sum;
	size_t position = 0;
	uint64_t *weights;

	while ((sum = map_next(&sums->rows, &position))) {
		make_line(&line, view, sums, sum);
		weights = map_get(lines, line.data, line.size, NR_SIDES * sizeof(*weights), NULL);
		weights[side] += sum->weight;
	}
	buffer_deinit(&line);
}

/* Their time is no thread's, so they have a root of their own. */
static void add_task_lines(struct map *lines, const struct view *view)
{
	const struct explanation *explanation = view->profile->explanation;
	const struct task_place *place;
	struct buffer line = { 0 };
	size_t i, depth;

	for (i = 0; view->start.has_chains && i < explanation->nr_task_places; i++) {
		place = &explanation->task_places[i];
		if (!strcmp(place->cause, CAUSE_IDLE) && !view->options->wants_idle)
			continue;
		line.size = 0;
		add_name(&line, "[tasks]", false);
		add_name(&line, event_program(place->event), false);
		for (depth = place->event->user->count; depth--;)
			add_name(&line, place->event->user->frames[depth].name, false);
		((uint64_t *)map_get(lines, line.data, line.size, NR_SIDES * sizeof(uint64_t),
				     NULL))[AFTER] += place->weight_ns;
	}
	buffer_deinit(&line);
}

/* The baseline is scaled to the profile's own length. */
static void write_lines(struct view *view, const struct map *lines)
{
	const struct comparison *comparison = view->options->comparison;
	bool counts = view->options->weight == WEIGHT_COUNT;
	struct rounder rounder = { counts ? WEIGHT_OF_ONE : view->options->unit_ns };
	uint64_t **sorted = map_sorted(lines, map_by_string), before = 0, after;
	struct rounder baseline_rounder = rounder;
	size_t i;

	for (i = 0; i < lines->count; i++) {
		after = round_next(&rounder, sorted[i][AFTER]);
		if (comparison)
			before = round_next(&baseline_rounder,
					    scale(sorted[i][BEFORE],
						  comparison->sides[AFTER].traced_ns,
						  comparison->sides[BEFORE].traced_ns));
		if (!before && !after)
			continue;
		buffer_add_string(&view->out, map_key(sorted[i]));
		if (comparison)
			buffer_printf(&view->out, " %llu", (unsigned long long)before);
		buffer_printf(&view->out, " %llu\n", (unsigned long long)after);
	}
	free(sorted);
}

static void folded_end(struct view *view, const struct profile_end *end)
{
	const struct comparison *comparison = view->options->comparison;
	struct folded *folded = (struct folded *)view;
	struct map lines = { 0 };

	if (comparison) {
		add_lines(&lines, view, &comparison->sides[BEFORE].details.sums, BEFORE);
		add_lines(&lines, view, &comparison->sides[AFTER].details.sums, AFTER);
	} else {
		sums_limit_objects(&folded->sums, MAX_OBJECTS_SHOWN);
		add_lines(&lines, view, &folded->sums, AFTER);
		add_task_lines(&lines, view);
	}
	write_lines(view, &lines);
	map_clear(&lines);
}

static void folded_deinit(struct view *view)
{
	sums_deinit(&((struct folded *)view)->sums);
}

const struct view_type folded_view = {
	.name = "folded",
	.extension = ".folded",
	.help = "a line for each stack, with its microseconds",
	.compares = true,
	.size = sizeof(struct folded),
	.start = folded_start,
	.event = folded_event,
	.piece = folded_add,
	.end = folded_end,
	.deinit = folded_deinit,
};
