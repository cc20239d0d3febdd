// SPDX-License-Identifier: GPL-2.0
/* The layout of BCC's offcputime: a paragraph for each stack of each thread, the largest last. */
#include <stdlib.h>

#include "model/sums.h"
#include "util/text.h"
#include "view/view.h"

struct bcc {
	struct view view;
	struct sums sums;
};

static void bcc_start(struct view *view, const struct profile_start *start)
{
	struct sums *sums = &((struct bcc *)view)->sums;

	sums_init(sums, view->profile, view->options->weight);
	SUMS_ADD_KEYS(sums, ATTRIBUTE_KERNEL_FRAMES, ATTRIBUTE_USER_FRAMES, ATTRIBUTE_THREAD);
}

static void bcc_event(struct view *view, const struct event *event)
{
	struct share whole = event_whole(event);

	sums_add(&((struct bcc *)view)->sums, &whole);
}

static void add_stack(struct view *view, const struct frame_stack *stack)
{
	const struct frame *frame;

	for (frame = stack->frames; frame < stack->frames + stack->count; frame++) {
		buffer_add_string(&view->out, "    ");
		add_plain(&view->out, frame->name, "");
		if (view->options->offsets && frame->has_symbol && !frame->inlined &&
		    !frame->language) {
			buffer_add_string(&view->out, "+0x");
			add_hex(&view->out, frame->offset);
		}
		buffer_add_string(&view->out, "\n");
	}
	if (stack->truncated)
		buffer_add_string(&view->out, "    [truncated]\n");
}

static void add_paragraph(struct view *view, const struct sums *sums, const struct sum *sum)
{
	const struct frame_stack *kernel = sum_frames(sums, sum, ATTRIBUTE_KERNEL_FRAMES);
	const struct frame_stack *user = sum_frames(sums, sum, ATTRIBUTE_USER_FRAMES);
	struct value thread = sum_value(sums, sum, ATTRIBUTE_THREAD);

	add_stack(view, kernel);
	if (view->options->delimited && kernel->count && user->count)
		buffer_add_string(&view->out, "    --\n");
	add_stack(view, user);
	buffer_printf(&view->out, "    %-16s ", "-");
	add_plain(&view->out, thread.string, "");
	buffer_printf(&view->out, " (%u)\n        %llu\n\n", value_tid(thread),
		      (unsigned long long)sum->weight);
}

static int by_weight(const void *left, const void *right)
{
	const struct sum *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(a->weight, b->weight) ?: compare_u64(a->order, b->order);
}

static void bcc_end(struct view *view, const struct profile_end *end)
{
	const struct sums *sums = &((struct bcc *)view)->sums;
	struct sum **sorted = sums_oldest_first(sums);
	struct rounder rounder = { view->options->weight == WEIGHT_COUNT ? WEIGHT_OF_ONE :
									   NS_PER_US };
	size_t i;

	/* Rounding can change the order, and must itself go in a fixed one. */
	qsort(sorted, sums->rows.count, sizeof(void *), by_weight);
	for (i = 0; i < sums->rows.count; i++)
		sorted[i]->weight = round_next(&rounder, sorted[i]->weight);
	qsort(sorted, sums->rows.count, sizeof(void *), by_weight);
	for (i = 0; i < sums->rows.count; i++)
		if (sorted[i]->weight)
			add_paragraph(view, sums, sorted[i]);
	free(sorted);
}

static void bcc_deinit(struct view *view)
{
	sums_deinit(&((struct bcc *)view)->sums);
}

const struct view_type bcc_view = {
	.name = "bcc",
	.help = "the layout of BCC's offcputime",
	.size = sizeof(struct bcc),
	.start = bcc_start,
	.event = bcc_event,
	.end = bcc_end,
	.deinit = bcc_deinit,
};
