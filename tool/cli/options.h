/* SPDX-License-Identifier: GPL-2.0 */
/* What the user asked for. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdio.h>

#include "output/outputs.h"

#define DEFAULT_THRESHOLD_NS (10 * NS_PER_MS)
#define DEFAULT_MAX_RATE 5000
#define DEFAULT_STACK_SIZE (64U << 10)
#define DEFAULT_HZ 99
#define DEFAULT_TOP 5

enum action {
	ACTION_TRACE,
	ACTION_REPLAY,
	ACTION_LIST_CAUSES,
	ACTION_HELP,
	ACTION_VERSION
};

struct options {
	enum action action;
	uint64_t duration_ns; /* 0 for no limit */
	char **command; /* or NULL */
	struct texts inputs;

	/* Whole but for what the selection lists, and ring_size and max_threads if they are 0. */
	struct offcpu_config config;
	uint64_t period_ns; /* of the on-CPU samples; 0 for none */
	uint32_t cgroup_pid; /* or 0 */
	bool lines;

	struct selection selection;
	struct cause_table causes;
	struct labels labels;
	struct output_options output;
};

/* Fails on wrong usage. Either way, options_deinit() follows. */
int options_parse(struct options *options, int argc, char **argv);
void options_deinit(struct options *options);

void print_help(FILE *out);
void print_version(FILE *out);

#endif
