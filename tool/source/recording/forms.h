/* SPDX-License-Identifier: GPL-2.0 */
/* Decides whether a query reads its recordings in full or in their reduced form. */
#ifndef SOURCE_RECORDING_FORMS_H
#define SOURCE_RECORDING_FORMS_H

#include "source/recording/choose.h"

/* A reduced recording, on the disk or in memory. */
struct reduced_copy {
	char *path; /* NULL if there is none */
	struct buffer memory; /* if it has data, the path is only for messages */
};

static inline const struct buffer *reduced_copy_memory(const struct reduced_copy *copy)
{
	return copy->memory.data ? &copy->memory : NULL;
}

/* A zeroed one means that all are read in full. */
struct forms {
	bool is_reduced; /* the copies are read in place of the files */
	bool has_incidents; /* the findings come from the copies, whatever is read besides */
	struct reduced_copy *copies; /* one for each of the paths */
	size_t count;
};

/*
 * Clears wanted[] for more files, and widens @window to whole files if they are read reduced. Fails if the
 * query needs more than is left of its span. Either way, forms_deinit() follows.
 */
int forms_choose(struct forms *forms, const struct replay_options *options, bool *wanted,
		 struct window *window);
void forms_deinit(struct forms *forms);

/* Drops each FILE.reduced whose FILE is listed too. */
void drop_reduced_copies(struct strings *paths);

#endif
