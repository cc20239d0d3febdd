/* SPDX-License-Identifier: GPL-2.0 */
/* The frames of one folded line: from the thread's name to the leaf, and on to its waker. */
#ifndef VIEW_FOLDED_KEY_H
#define VIEW_FOLDED_KEY_H

#include "model/sums.h"
#include "view/view.h"

struct folded_key {
	const char *comm;
	const struct name_stack *user;
	const struct name_stack *kernel;
	const char *waker; /* NULL unless the profile has wakers' stacks */
	const struct name_stack *waker_user; /* both are NULL if this wakeup has none */
	const struct name_stack *waker_kernel;
};

struct frame_visitor {
	/* @name stays at its address. */
	void (*visit)(void *context, const char *name, bool in_kernel);
	void *context;
	bool delimited;
};

/* The frame that separates the links of a chain. */
extern const char *const waits_for_frame;

void folded_key_visit(const struct folded_key *key, const struct frame_visitor *visitor);

/* Starts sums that have a row for each folded line. Under --why they take pieces, and not events. */
void folded_sums_init(struct sums *sums, const struct view *view);
/* NULL if the row has none. */
const struct chain *folded_sum_chain(const struct view *view, const struct sums *sums,
				     const struct sum *sum);
/* Visits the values of --by, and then the frames. */
void folded_sum_visit(const struct view *view, const struct sums *sums, const struct sum *sum,
		      const struct frame_visitor *visitor);

#endif
