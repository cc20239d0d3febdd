// SPDX-License-Identifier: GPL-2.0
/* Lays out a table of sums. */
#include <stdio.h>
#include <stdlib.h>

#include "view/report/layout.h"
#include "view/report/table.h"

#define SMALL_PART 100

static struct short_string length_text(const struct sum *sum, uint64_t ns)
{
	return sum->count > 0 ? human_time(ns) : (struct short_string){ "" };
}

static struct short_string count_text(double count)
{
	struct short_string result = { "" };

	if (count >= 999999.5)
		snprintf(result.text, sizeof(result.text), "%.1f M", count / 1e6);
	else if (count > 0)
		result = human_count((uint64_t)(count + 0.5));
	return result;
}

static void print_row(struct report *report, const struct table *table, const struct sum *sum)
{
	struct buffer line = { 0 }, second_line = { 0 };
	const struct histogram *lengths = &sum->lengths;

	buffer_printf(&line, "%8s %5s %8s ", human_time(sum->weights[WEIGHT_TOTAL]).text,
		      percent(sum->weight, report->digest->weight).text,
		      count_text(sum->count).text);
	if (table->has_percentiles)
		buffer_printf(&line, "%7s %7s ",
			      length_text(sum, histogram_percentile(lengths, 50)).text,
			      length_text(sum, histogram_percentile(lengths, 99)).text);
	else
		buffer_printf(&line, "%7s ", length_text(sum, histogram_typical(lengths)).text);
	buffer_printf(&line, "%7s  ", length_text(sum, lengths->max_ns).text);
	table->describe(&line, &second_line, report, table->sums, sum);
	layout_line(&report->view, STYLE_PLAIN, TABLE_INDENT, "%s", buffer_string(&line));
	if (second_line.size)
		layout_line(&report->view, STYLE_PLAIN, TABLE_INDENT + 2, "%*s%s", TABLE_INDENT, "",
			    buffer_string(&second_line));
	buffer_deinit(&line);
	buffer_deinit(&second_line);
}

static bool is_planned(const struct sums *sums, const struct sum *sum)
{
	return cause_has(sum_string(sums, sum, ATTRIBUTE_CAUSE), TRAIT_PLANNED);
}

/* Keeps the order within each of the two kinds. */
static void move_planned_last(const struct sums *sums, struct sum **sorted)
{
	struct sum **planned = xzalloc(sums->rows.count * sizeof(void *));
	size_t nr_planned = 0, kept = 0, i;

	for (i = 0; i < sums->rows.count; i++) {
		if (is_planned(sums, sorted[i]))
			planned[nr_planned++] = sorted[i];
		else
			sorted[kept++] = sorted[i];
	}
	memcpy(sorted + kept, planned, nr_planned * sizeof(void *));
	free(planned);
}

void report_print_table(struct report *report, const struct table *table)
{
	size_t count = table->sums->rows.count, shown = 0, i;
	uint64_t rest_ns = 0, rest_weight = 0, planned_weight = 0;
	struct sum **sorted;

	if (!count)
		return;
	sorted = sums_heaviest_first(table->sums);
	if (table->planned_last)
		move_planned_last(table->sums, sorted);
	layout_line(&report->view, STYLE_HEADING, TABLE_INDENT, "%8s %5s %8s %s %7s  %s", "total",
		    "share", "waits", table->has_percentiles ? "    p50     p99" : "typical", "max",
		    table->heading);
	for (i = 0; i < count; i++) {
		if (shown < table->most &&
		    (!table->hides_small || sorted[i]->weight >= sorted[0]->weight / SMALL_PART)) {
			print_row(report, table, sorted[i]);
			shown++;
		} else {
			rest_ns += sorted[i]->weights[WEIGHT_TOTAL];
			rest_weight += sorted[i]->weight;
			if (table->planned_last && is_planned(table->sums, sorted[i]))
				planned_weight += sorted[i]->weight;
		}
	}
	if (shown < count)
		layout_line(&report->view, STYLE_FAINT, TABLE_INDENT, "%8s %5s  in %s more%s",
			    human_time(rest_ns).text,
			    percent(rest_weight, report->digest->weight).text,
			    human_count(count - shown).text,
			    planned_weight > rest_weight / 2 ? PLANNED_WORDS : "");
	free(sorted);
}
