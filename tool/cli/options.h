/* SPDX-License-Identifier: GPL-2.0 */
/* What the user asked for. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdio.h>

#include "view/view.h"

#define DEFAULT_THRESHOLD_NS (10 * NS_PER_MS)
#define DEFAULT_MAX_RATE 5000
#define DEFAULT_STACK_SIZE (64U << 10)

enum action {
	ACTION_TRACE,
	ACTION_HELP,
	ACTION_VERSION
};

struct ids {
	uint32_t *items;
	size_t count;
};

struct options {
	enum action action;
	uint64_t duration_ns; /* 0 for no limit */
	char **command; /* or NULL */
	struct ids pids;
	struct ids tids;
	/* Whole but for the targets, the table's size, and ring_size if that is 0. */
	struct offcpu_config config;
	bool lines;

	const struct view_type *format; /* or NULL */
	const char **paths;
	size_t nr_paths;
	struct view_options view;
};

/* Fails on wrong usage. Either way, options_deinit() follows. */
int options_parse(struct options *options, int argc, char **argv);
void options_deinit(struct options *options);

void print_help(FILE *out);
void print_version(FILE *out);

#endif
