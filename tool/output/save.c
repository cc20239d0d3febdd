// SPDX-License-Identifier: GPL-2.0
/* This does what `-i PART... -o FILE.offcpu` does, with the parts in memory. */
#include <stdlib.h>

#include "output/outputs.h"
#include "output/save.h"
#include "output/series.h"

char *save_recordings(const struct intervals *intervals)
{
	struct output_options options = { 0 };
	struct outputs outputs;
	struct series series;
	char *name;
	int result;

	series_init(&series, "live.offcpu", raw_view.extension);
	name = series_name(&series, clock_ns(CLOCK_REALTIME));
	options.paths = (struct strings){ (const char **)&name, 1 };
	result = outputs_open(&outputs, &options, &(struct strings){ 0 });
	/* A recording with chains takes its events from before the filters. */
	if (intervals->items[0]->start.has_chains) {
		outputs.sink.event = outputs.sink.unfiltered_event;
		outputs.sink.thread = outputs.sink.unfiltered_thread;
	}
	result = result ?: intervals_replay(intervals, 0, &outputs.sink);
	if (outputs_close(&outputs) || result) {
		free(name);
		name = NULL;
	}
	series_deinit(&series);
	return name;
}
