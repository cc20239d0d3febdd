/* SPDX-License-Identifier: GPL-2.0 */
/* A sink that keeps what its views make of a profile in memory. */
#ifndef FUZZ_GALLERY_H
#define FUZZ_GALLERY_H

#include "view/view.h"

#define MAX_VIEWS 16

struct gallery {
	struct sink sink;
	struct view *views[MAX_VIEWS];
	size_t count;
};

void gallery_init(struct gallery *gallery);
/* Returns what the view has written so far. */
struct buffer *gallery_add(struct gallery *gallery, const struct view_type *type,
			   const struct view_options *options);
void gallery_deinit(struct gallery *gallery);

/* Writes every field that a recording keeps, a line for each part, to compare profiles by. */
extern const struct view_type transcript_view;

#endif
