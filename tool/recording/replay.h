/* SPDX-License-Identifier: GPL-2.0 */
/* Plays recordings to a sink, as one profile. */
#ifndef RECORDING_REPLAY_H
#define RECORDING_REPLAY_H

#include "filter/selection.h"

struct replay_options {
	const struct texts *paths;
	bool needs_parallelism;
	bool shows_progress;
};

/* Nothing reaches the sink unless every file starts well. */
int replay(const struct replay_options *options, struct sink *sink);

#endif
