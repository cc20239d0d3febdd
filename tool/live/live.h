/* SPDX-License-Identifier: GPL-2.0 */
/* A live trace, from its start to its last record. */
#ifndef LIVE_LIVE_H
#define LIVE_LIVE_H

#include "cli/options.h"

/* What the trace must know of its surroundings. */
struct live_hooks {
	bool stdout_is_taken;
	bool terminal_is_free;
	void (*between_intervals)(void);
};

/* Returns COMMAND's status, 0 without one, or -1. */
int live_trace(const struct options *options, struct sink *sink, const struct live_hooks *hooks);

#endif
