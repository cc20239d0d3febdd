/* SPDX-License-Identifier: GPL-2.0 */
/* One table of the report. Numbers stand left, because names have any width. */
#ifndef VIEW_REPORT_TABLE_H
#define VIEW_REPORT_TABLE_H

#include "view/report/report.h"

/* Where a row's text goes on, if it takes more than one line. */
/* A table of --by has this many times the rows of --top. */
#define BY_ROWS_FACTOR 4UL
/* Follows "in 2 more", which can outweigh the rows above it. */
#define PLANNED_WORDS ", mostly sleeps and waits for a child, which come last"
#define TABLE_INDENT 16

struct table {
	const char *heading;
	const struct sums *sums;
	size_t most; /* rows; the others are added up in one more */
	/* Adds the row's label, and perhaps a second line. */
	void (*describe)(struct buffer *label, struct buffer *second_line,
			 const struct report *report, const struct sums *sums,
			 const struct sum *sum);
	bool has_percentiles; /* in place of the typical length */
	bool planned_last;
	bool hides_small; /* rows of under a hundredth of the first */
};

void report_print_table(struct report *report, const struct table *table);

#endif
