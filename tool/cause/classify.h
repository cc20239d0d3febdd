/* SPDX-License-Identifier: GPL-2.0 */
/* Looks events up in a table of causes. */
#ifndef CAUSE_CLASSIFY_H
#define CAUSE_CLASSIFY_H

#include "cause/table.h"
#include "profile.h"
#include "util/map.h"

struct classifier {
	const struct cause_table *table;
	struct map by_text[NR_FIELDS]; /* the conditions that each name meets */
	struct map by_event;
};

/* Sets the event's causes. */
void classify(struct classifier *classifier, struct event *event);
/* It remembers paths, so this goes with stacks_forget(). It stays usable. */
void classifier_forget(struct classifier *classifier);

#endif
