/* SPDX-License-Identifier: GPL-2.0 */
/* Hands a profile to each view, and each view's bytes to its file. */
#ifndef OUTPUT_OUTPUTS_H
#define OUTPUT_OUTPUTS_H

#include "output/exec.h"
#include "util/list.h"
#include "view/view.h"

struct output_options {
	struct strings paths; /* without any, standard output */
	const struct view_type *format; /* or NULL */
	struct view_options view;
	bool compares; /* the default is then the report */
	uint64_t interval_ns; /* or 0 */
	uint64_t keep; /* in bytes, or 0 */
	bool reduces; /* its recordings get reduced copies, which outlast them */
	const char *exec; /* or NULL */
};

struct outputs {
	struct sink sink;
	const struct output_options *options;
	struct output *items;
	size_t count;
	size_t nr_lost_files; /* of intervals */
	struct view *summary;
	struct exec_queue exec;
	struct exec_queue reducer;
};

/* The format of output @index, which is 0 for standard output alone. */
const struct view_type *output_format(const struct output_options *options, size_t index);

/*
 * An existing file stays as it is until the profile starts, and none of @inputs may be
 * one. Either way, outputs_close() follows.
 */
int outputs_open(struct outputs *outputs, const struct output_options *options,
		 const struct strings *inputs);
int outputs_close(struct outputs *outputs);

bool outputs_use_stdout(const struct outputs *outputs);
/* Whether lines keep appearing on a terminal. */
bool outputs_stream_to_terminal(const struct outputs *outputs);

#endif
