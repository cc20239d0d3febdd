/* SPDX-License-Identifier: GPL-2.0 */
/* The first step: gives each event its causes, from a table of causes. */
#ifndef ANALYSIS_CLASSIFY_H
#define ANALYSIS_CLASSIFY_H

#include "analysis/cause_table.h"
#include "analysis/step.h"

struct classifier {
	struct step step;
	const struct cause_table *table;
	enum attribute_id fields[NR_ATTRIBUTES]; /* those of the event that the table looks at */
	size_t nr_fields;
	struct map by_string[NR_ATTRIBUTES]; /* the conditions that each string matches */
	struct map by_values; /* the causes, by the values of the fields */
};

struct sink *classifier_init(struct classifier *classifier, struct sink *next,
			     const struct cause_table *table);
/* The classifier can take another profile afterwards. */
void classifier_deinit(struct classifier *classifier);

#endif
