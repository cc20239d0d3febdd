/* SPDX-License-Identifier: GPL-2.0 */
/* The stage before the views: gives events their causes, and passes on what is wanted. */
#ifndef FILTER_FILTER_H
#define FILTER_FILTER_H

#include "cause/classify.h"
#include "filter/selection.h"

struct filter {
	struct sink sink;
	struct sink *next;
	const struct selection *selection;
	const struct labels *labels;
	bool replays; /* no module has seen to the first half of the selection */
	struct classifier classifier;
	struct map by_path; /* what the patterns say */
	struct map by_tid;
	const char *idle;
	uint64_t records;
	uint64_t from_ns;
	uint64_t to_ns; /* 0 before the first start */
};

void filter_init(struct filter *filter, struct sink *next, const struct selection *selection,
		 const struct cause_table *causes, const struct labels *labels, bool replays);
void filter_deinit(struct filter *filter);

#endif
