// SPDX-License-Identifier: GPL-2.0
/* The threads that slept through the whole profile. In a hang a few differ from the rest, so small groups come first. */
#include <stdlib.h>

#include "view/report/layout.h"
#include "view/report/report.h"
#include "model/words.h"

#define INDENT 19

struct row {
	const struct sum *sum;
	const struct dormant_group *group;
	bool is_idle;
};

static int by_interest(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int by_size = compare_u64(a->group->threads, b->group->threads);

	if (a->group->is_kernel != b->group->is_kernel || a->is_idle != b->is_idle)
		return compare_u64(a->group->is_kernel, b->group->is_kernel) ?:
			       compare_u64(a->is_idle, b->is_idle);
	return (a->is_idle ? -by_size : by_size) ?: compare_u64(a->sum->order, b->sum->order);
}

/* In an array to free. */
static struct row *sorted_rows(const struct report *report)
{
	const struct sums *sums = &report->digest->lists[LIST_DORMANT];
	struct row *rows = xzalloc(sums->rows.count * sizeof(*rows));
	size_t position = 0, count = 0;
	const struct sum *sum;

	while ((sum = map_next(&sums->rows, &position)))
		rows[count++] = (struct row){
			sum, map_find(&report->digest->dormant_groups, &sum, sizeof(void *)),
			sum_string(sums, sum, ATTRIBUTE_CAUSE) == report->digest->idle
		};
	qsort(rows, count, sizeof(*rows), by_interest);
	return rows;
}

const struct sum *report_first_dormant(const struct report *report)
{
	struct row *rows = sorted_rows(report);
	const struct sum *first = report->digest->dormant_groups.count ? rows[0].sum : NULL;

	free(rows);
	return first;
}

static void print_row(struct report *report, const struct row *row)
{
	const struct sums *sums = &report->digest->lists[LIST_DORMANT];
	struct buffer text = { 0 };

	value_describe(&text, row->group->first_thread);
	buffer_add_string(&text, row->group->threads > 1 ? " and others, " : ", ");
	add_cause_and_object(&text, sum_string(sums, row->sum, ATTRIBUTE_CAUSE),
			     sum_string(sums, row->sum, ATTRIBUTE_OBJECT),
			     sum_string(sums, row->sum, ATTRIBUTE_DEVICE));
	layout_line(&report->view, row->is_idle ? STYLE_FAINT : STYLE_PLAIN, INDENT,
		    "%8s %8s  %s, in %s", human_count(row->group->threads).text,
		    row->group->age_ns ? human_time(row->group->age_ns).text : "",
		    buffer_string(&text), sum_string(sums, row->sum, ATTRIBUTE_PLACE));
	buffer_deinit(&text);
}

/* Groups of one program in one place differ only in their object, and one of them is enough. */
static bool is_first_of_kind(const struct report *report, const struct sum *sum, struct map *kinds)
{
	const struct sums *sums = &report->digest->lists[LIST_DORMANT];
	const char *const kind[] = { sum_string(sums, sum, ATTRIBUTE_PROGRAM),
				     sum_string(sums, sum, ATTRIBUTE_PLACE) };
	bool added;

	map_get(kinds, kind, sizeof(kind), 0, &added);
	return added;
}

void report_print_dormant(struct report *report)
{
	size_t top = report->view.options->top, shown[2] = { 0 }, i;
	struct row *rows = sorted_rows(report);
	struct map kinds = { 0 };
	uint64_t more = 0;

	if (report->digest->dormant_groups.count)
		layout_line(&report->view, STYLE_HEADING, INDENT,
			    "%8s %8s  DORMANT, asleep through the whole trace", "threads",
			    "earlier");
	for (i = 0; i < report->digest->dormant_groups.count; i++) {
		if (is_first_of_kind(report, rows[i].sum, &kinds) &&
		    shown[rows[i].is_idle]++ < (top + 1) / 2)
			print_row(report, &rows[i]);
		else
			more += rows[i].group->threads;
	}
	if (more)
		layout_line(&report->view, STYLE_FAINT, INDENT, "%8s %8s  more",
			    human_count(more).text, "");
	map_clear(&kinds);
	free(rows);
}
