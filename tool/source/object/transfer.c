// SPDX-License-Identifier: GPL-2.0
/* The kernel reads and writes in separate functions, so the innermost of those shows the side. */
#include <fnmatch.h>
#include <sys/stat.h>

#include "source/object/transfer.h"

enum side {
	SIDE_SOURCE,
	SIDE_DESTINATION,
	SIDE_PIPE, /* whichever is a pipe */
	SIDE_PAGE, /* a page of a file, which the source has passed on before it was read */
};

static const struct {
	const char *glob;
	enum side side;
} functions[] = {
	{ "pipe_wait_readable*", SIDE_SOURCE },
	{ "pipe_wait_writable*", SIDE_DESTINATION },
	{ "ipipe_prep*", SIDE_SOURCE },
	{ "opipe_prep*", SIDE_DESTINATION },
	{ "pipe_wait*", SIDE_PIPE },
	{ "pipe_*lock*", SIDE_PIPE },
	{ "page_cache_pipe_buf_confirm*", SIDE_PAGE },
	{ "*splice_read*", SIDE_SOURCE },
	{ "do_splice_to*", SIDE_SOURCE },
	{ "*splice_write*", SIDE_DESTINATION },
	{ "*splice_from*", SIDE_DESTINATION },
	{ "splice_to_socket*", SIDE_DESTINATION },
	{ "*splice_sendpage*", SIDE_DESTINATION },
	{ "*_splice_actor*", SIDE_DESTINATION },
};

/* Returns false if @side does not tell the two apart, so that a function further out decides. */
static bool choose(const struct descriptor *pair, enum side side, const struct descriptor **chosen)
{
	bool from_pipe = S_ISFIFO(pair[0].info->mode), to_pipe = S_ISFIFO(pair[1].info->mode);

	if (side == SIDE_PAGE)
		*chosen = from_pipe ? NULL : &pair[0];
	else if (side != SIDE_PIPE)
		*chosen = &pair[side == SIDE_DESTINATION];
	else if (from_pipe != to_pipe)
		*chosen = &pair[to_pipe];
	else
		return false;
	return true;
}

const struct descriptor *transfer_side(const struct descriptor *pair, const struct stack *kernel)
{
	const struct descriptor *chosen;
	size_t frame, i;

	for (frame = 0; kernel && frame < kernel->count; frame++) {
		if (!strstr(kernel->frames[frame].name, "pipe") &&
		    !strstr(kernel->frames[frame].name, "splice"))
			continue;
		for (i = 0; i < ARRAY_SIZE(functions); i++)
			if (!fnmatch(functions[i].glob, kernel->frames[frame].name, 0) &&
			    choose(pair, functions[i].side, &chosen))
				return chosen;
	}
	return NULL;
}
