// SPDX-License-Identifier: GPL-2.0
/* Turns the history into the rows of the live screen. */
#include <stdlib.h>

#include "view/live/screen.h"
#include "view/report/report.h"

/* A row counts as planned waiting unless another cause has this part of it. */
#define PLANNED_PART 10

static bool passes(const struct filter *filter, const struct sums *sums, const struct sum *sum)
{
	struct value value;
	size_t i;

	for (i = 0; i < filter->grouping.count; i++) {
		value = sum_value(sums, sum, filter->grouping.keys[i]);
		if (value.string != filter->values[i].string ||
		    value.number != filter->values[i].number)
			return false;
	}
	return true;
}

bool screen_keeps(const struct screen *screen, const struct sums *sums, const struct sum *sum)
{
	const char *cause = sum_string(sums, sum, ATTRIBUTE_CAUSE);
	size_t i;

	if (!screen->shows_idle && cause_has(cause, TRAIT_IDLE))
		return false;
	for (i = 0; i < screen->nr_filters; i++)
		if (!passes(&screen->filters[i], sums, sum))
			return false;
	return true;
}

static void get_values(const struct sums *to, const struct sums *from, const struct sum *sum,
		       struct value *values)
{
	size_t i;

	for (i = 0; i < to->nr_keys; i++)
		values[i] = sum_value(from, sum, to->keys[i]);
}

uint64_t screen_add_up(const struct screen *screen, struct sums *sums,
		       const enum attribute_id *keys, size_t count, const struct filter *only)
{
	size_t left = screen->shown.count, position;
	struct value values[MAX_SUM_KEYS];
	const struct interval *interval;
	const struct sum *sum;
	uint64_t ns = 0;

	sums_init(sums, (struct profile *)&screen->history.profile, screen->view.options->weight);
	sums_add_keys(sums, keys, count);
	while (left && ns + NS_PER_S / 2 < screen->window * NS_PER_S) {
		interval = screen->shown.items[--left];
		ns += interval->end.duration_ns;
		for (position = 0; (sum = map_next(&interval->sums.rows, &position));) {
			if (!screen_keeps(screen, &interval->sums, sum) ||
			    (only && !passes(only, &interval->sums, sum)))
				continue;
			get_values(sums, &interval->sums, sum, values);
			sums_merge(sums, values, sum);
		}
	}
	return ns;
}

static void add_blocked(struct screen *screen)
{
	const struct interval *last = screen->shown.items[screen->shown.count - 1];
	struct sums *groups = &screen->rows.groups;
	struct value values[MAX_SUM_KEYS];
	const struct sum *sum, *group;
	const struct blocked *blocked;
	size_t position = 0;
	struct row *row;

	while ((blocked = map_next(&last->blocked, &position))) {
		sum = *(const struct sum *const *)map_key(blocked);
		if (!screen_keeps(screen, &last->sums, sum))
			continue;
		get_values(groups, &last->sums, sum, values);
		group = map_find(&groups->rows, values, groups->nr_keys * sizeof(*values));
		row = &screen->rows.items[group->order - 1];
		row->blocked.threads += blocked->threads;
		row->blocked.longest_ns = max_u64(row->blocked.longest_ns, blocked->longest_ns);
	}
}

static uint64_t order_key(const struct row *row, enum order order)
{
	const uint64_t keys[NR_ORDERS] = { row->sum->weight, (uint64_t)(row->sum->count + 0.5),
					   row->sum->lengths.max_ns, row->blocked.longest_ns };

	return keys[order];
}

static int in_order(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return a->is_planned - b->is_planned		       ?:
		       compare_u64(b->order_key, a->order_key) ?:
		       compare_u64(a->sum->order, b->sum->order);
}

static void find_cursor(struct screen *screen)
{
	const struct rows *rows = &screen->rows;
	size_t i;

	screen->cursor = min_u64(screen->cursor, rows->count ? rows->count - 1 : 0);
	for (i = 0; screen->chosen.grouping.count && i < rows->count; i++)
		if (passes(&screen->chosen, &rows->groups, rows->items[i].sum))
			screen->cursor = i;
}

/* The heaviest part that is no planned wait, or else the heaviest, says what a row waits for. */
static void find_main_parts(struct rows *rows)
{
	struct sum **parts = sums_heaviest_first(&rows->details), *group;
	struct value values[MAX_SUM_KEYS];
	struct row *row;
	size_t i;

	for (i = 0; i < rows->details.rows.count; i++) {
		if (cause_has(sum_string(&rows->details, parts[i], ATTRIBUTE_CAUSE), TRAIT_PLANNED))
			continue;
		get_values(&rows->groups, &rows->details, parts[i], values);
		group = map_find(&rows->groups.rows, values,
				 rows->groups.nr_keys * sizeof(*values));
		row = &rows->items[group->order - 1];
		if (row->is_planned && parts[i]->weight >= group->weight / PLANNED_PART) {
			row->is_planned = false;
			group->heaviest_part = parts[i];
		}
	}
	free(parts);
}

void screen_make_rows(struct screen *screen)
{
	static const enum attribute_id more[] = { ATTRIBUTE_CAUSE, ATTRIBUTE_OBJECT,
						  ATTRIBUTE_PLACE, ATTRIBUTE_PROGRAM };
	enum attribute_id keys[NR_ATTRIBUTES + ARRAY_SIZE(more)];
	const struct grouping *grouping = &screen->grouping;
	struct rows *rows = &screen->rows;
	const struct sum *sum;
	size_t i = 0;

	screen_free_rows(screen);
	memcpy(keys, grouping->keys, grouping->count * sizeof(*keys));
	memcpy(keys + grouping->count, more, sizeof(more));
	rows->ns = screen_add_up(screen, &rows->details, keys, grouping->count + ARRAY_SIZE(more),
				 NULL);
	sums_regroup(&rows->groups, &rows->details, grouping->keys, grouping->count);
	rows->count = rows->groups.rows.count;
	if (!rows->count)
		return;
	rows->items = xzalloc(rows->count * sizeof(*rows->items));
	while ((sum = map_next(&rows->groups.rows, &i))) {
		rows->items[sum->order - 1] = (struct row){ sum, .is_planned = true };
		rows->weight += sum->weight;
	}
	add_blocked(screen);
	find_main_parts(rows);
	for (i = 0; i < rows->count; i++)
		rows->items[i].order_key = order_key(&rows->items[i], screen->order);
	qsort(rows->items, rows->count, sizeof(*rows->items), in_order);
	find_cursor(screen);
}

void screen_free_rows(struct screen *screen)
{
	sums_deinit(&screen->rows.groups);
	sums_deinit(&screen->rows.details);
	free(screen->rows.items);
	memset(&screen->rows, 0, sizeof(screen->rows));
}

void screen_choose_row(struct screen *screen, size_t index)
{
	const struct rows *rows = &screen->rows;

	if (!rows->count)
		return;
	screen->cursor = min_u64(index, rows->count - 1);
	screen->chosen.grouping = screen->grouping;
	get_values(&rows->groups, &rows->groups, rows->items[screen->cursor].sum,
		   screen->chosen.values);
}
