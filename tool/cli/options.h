/* SPDX-License-Identifier: GPL-2.0 */
/* What the user asked for. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdio.h>

#include "analysis/comparison.h"
#include "output/outputs.h"
#include "output/trigger.h"
#include "source/live/config.h"

#define DEFAULT_THRESHOLD_NS (10 * NS_PER_MS)
#define DEFAULT_MAX_RATE 5000
#define DEFAULT_STACK_SIZE (64U << 10)
#define DEFAULT_HZ 99
#define DEFAULT_TOP 5
#define DEFAULT_WINDOW_NS (10 * NS_PER_S)

enum action {
	ACTION_TRACE,
	ACTION_REPLAY,
	ACTION_REDUCE,
	ACTION_LIST_CAUSES,
	ACTION_LIST_OPTIONS,
	ACTION_CHECK,
	ACTION_HELP,
	ACTION_VERSION
};

struct options {
	enum action action;
	struct live_config live;
	struct strings inputs;
	bool reads_many; /* a folder, or several names in a row */
	const char *obstacle; /* these two are as in struct replay_options */
	bool lists_waits;
	struct trigger_config trigger;
	struct analysis_config analysis;
	struct comparison_config baseline;
	struct output_options output;
	bool shows_live;
};

/* Fails on wrong usage. Either way, options_deinit() follows. */
int options_parse(struct options *options, int argc, char **argv);
void options_deinit(struct options *options);

void print_help(FILE *out);
/* A line for each spelling of each option, followed by what a shell can offer as its value. */
void print_options(FILE *out);
void print_version(FILE *out);

#endif
