/* SPDX-License-Identifier: GPL-2.0 */
/* Hands a profile to each view, and each view's bytes to its file. */
#ifndef VIEW_OUTPUTS_H
#define VIEW_OUTPUTS_H

#include "view/view.h"

struct outputs {
	struct sink sink;
	struct output *items;
	size_t count;
	struct view *summary;
	bool failed;
};

/*
 * Opens @paths, or without any, standard output. An existing file stays as it is
 * until the profile starts. Either way, outputs_close() follows.
 */
int outputs_open(struct outputs *outputs, const char *const *paths, size_t count,
		 const struct view_type *format, const struct view_options *options);
int outputs_close(struct outputs *outputs);

/* Writes what the views have so far. Returns whether any output still takes more. */
bool outputs_flush(struct outputs *outputs);

bool outputs_use_stdout(const struct outputs *outputs);
/* Whether lines keep appearing on a terminal. */
bool outputs_stream_to_terminal(const struct outputs *outputs);

#endif
