// SPDX-License-Identifier: GPL-2.0
/* A line of bars for each cause, from the start to the end. Each line has a scale of its own. */
#include <stdlib.h>

#include "view/report/layout.h"
#include "view/report/report.h"
#include "view/spark.h"

#define MOST_COLUMNS 60
#define LEAST_COLUMNS 10
/* For the peak, the frame and the name of a cause. */
#define MARGIN 28
#define SMALL_PART 100

static void print_line(struct report *report, const struct sum *cause, struct span window,
		       size_t count)
{
	const struct time_sums *over_time = &report->digest->over_time;
	uint64_t length_ns = window.end_ns - window.begin_ns;
	double columns[MOST_COLUMNS] = { 0 }, peak, rate;
	struct buffer bars = { 0 };
	const struct cell *cell;
	struct span column;
	size_t i;

	for (i = 0; (cell = map_next(&over_time->cells, &i));)
		if (cell->key.sum == cause)
			cell_spread(over_time, cell, window.end_ns, columns, count);
	peak = spark_peak(columns, count);
	for (i = 0; i < count; i++) {
		column = (struct span){ window.begin_ns + scale(length_ns, i, count),
					window.begin_ns + scale(length_ns, i + 1, count) };
		buffer_add_string(&bars, profile_traced_ns(report->view.profile, column) ?
						 spark_bar(columns[i], peak) :
						 "?");
	}
	rate = peak * (double)count / (double)length_ns;
	if (over_time->sums.weight == WEIGHT_COUNT)
		rate *= (double)NS_PER_S / WEIGHT_OF_ONE;
	layout_line(&report->view, STYLE_PLAIN, 10, "%8.*f  |%s| %s",
		    rate >= 100 ? 0 :
		    rate >= 0.1 ? 2 :
				  4,
		    rate, buffer_string(&bars),
		    sum_string(&over_time->sums, cause, ATTRIBUTE_CAUSE));
	buffer_deinit(&bars);
}

static void print_heading(struct report *report, struct span window, size_t count)
{
	const struct profile_start *start = &report->view.start;
	uint64_t length_ns = window.end_ns - window.begin_ns;

	layout_line(&report->view, STYLE_HEADING, 10, "%8s  OVER TIME: %s, from %s, %s a column%s",
		    "peak", report->view.options->weight == WEIGHT_COUNT ? "waits/s" : "threads",
		    human_timestamp(profile_realtime(start, window.begin_ns), "%T", false).text,
		    human_time(length_ns / count).text,
		    length_ns - profile_traced_ns(report->view.profile, window) >
				    length_ns / count ?
			    "; ? was not traced" :
			    "");
}

void report_print_over_time(struct report *report, const struct profile_end *end)
{
	size_t count = min_u64(max_u64(report->view.width, MARGIN) - MARGIN, MOST_COLUMNS), i;
	struct span window = profile_window(&report->view.start, end);
	const struct sums *causes = &report->digest->over_time.sums;
	struct sum **sorted;

	count = min_u64(count,
			(window.end_ns - window.begin_ns) / report->digest->over_time.bin_ns);
	if (!causes->rows.count || count < LEAST_COLUMNS)
		return;
	print_heading(report, window, count);
	sorted = sums_heaviest_first(causes);
	/* A short stall beside much planned sleeping is worth its line. */
	for (i = 0; i < causes->rows.count; i++)
		if (i < report->view.options->top ||
		    sorted[i]->weight >= sorted[0]->weight / SMALL_PART)
			print_line(report, sorted[i], window, count);
	free(sorted);
}
