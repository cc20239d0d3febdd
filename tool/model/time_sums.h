/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sums that also know when their weight fell, in bounded memory. Time is cut into bins, which get
 * wider as the profile gets longer. thin.h says what happens when there is too much.
 */
#ifndef MODEL_TIME_SUMS_H
#define MODEL_TIME_SUMS_H

#include "model/sums.h"

#define MAX_BINS 1500

#define CELL_ESTIMATE (1U << 0) /* see event_is_estimate() */
/* Each of its waits sleeps through all of its bins, and is dormant in a span that lies within them. */
#define CELL_QUIET (1U << 1)
/* Of such a cell: the trace lacks the start, or the end, of its waits. */
#define CELL_OPEN_START (1U << 2)
#define CELL_OPEN_END (1U << 3)

struct cell_key {
	const struct sum *sum;
	uint16_t first; /* the weight is spread evenly over the bins from first to last */
	uint16_t last;
	/* These two are 0 unless has_details. */
	uint16_t length_class; /* see length_class() */
	uint16_t flags;
};

struct cell {
	struct cell_key key;
	uint64_t weight;
	double count; /* of the waits that end here, spread like the weight */
	float passing; /* how many waits go on past the end of each of its bins */
	float longest_ns; /* the whole length of its longest wait */
};

/* See cell_sampler.h. A zeroed one takes no cells. */
struct cell_sampler {
	struct map rates; /* by cause */
	struct map pending;
	bool by_program;
	uint64_t noise;
};

struct time_sums {
	struct sums sums;
	bool has_details; /* all that is needed to add up any span as --from and --to would */
	uint64_t begin_ns;
	uint64_t bin_ns;
	struct map cells; /* of struct cell, by its key */
	uint64_t sample_ns; /* the weight of the heaviest event that is an estimate */

	/* What has been thinned. */
	uint64_t kept_keys; /* a bit for each attribute that must not be dropped */
	uint64_t dropped_keys;
	bool has_sampled_cells;
	struct cell_sampler sampler; /* only if has_details; flush it before the cells are read */
};

/* Keys are then added to time_sums->sums. */
void time_sums_init(struct time_sums *time_sums, struct profile *profile, enum weight weight,
		    const struct profile_start *start);
/* Takes a zeroed one too. */
void time_sums_deinit(struct time_sums *time_sums);

void time_sums_add(struct time_sums *time_sums, const struct share *share);
/* Adds its shares, those of a dormant thread under CAUSE_DORMANT. */
void time_sums_add_event(struct time_sums *time_sums, const struct event *event);
void time_sums_add_cell(struct time_sums *time_sums, const struct cell *cell);
/* Adds a cell that stands for @weight of cells like it. */
void time_sums_add_sample(struct time_sums *time_sums, const struct cell *cell, uint64_t weight);
/* Makes the bins as wide as they must be to reach this time. */
void time_sums_extend(struct time_sums *time_sums, uint64_t end_ns);
void time_sums_widen_bins(struct time_sums *time_sums);

/*
 * Cuts the time until @end_ns into @count equal columns, and adds the cell's weight to them. That
 * is exact to one bin.
 */
void cell_spread(const struct time_sums *time_sums, const struct cell *cell, uint64_t end_ns,
		 double *columns, size_t count);

/* Whether it would be dormant in a span that it lasts through. */
bool share_is_quiet(const struct share *share);
/* When the share was. A sample stands for more than its own time, and gets an instant. */
struct span share_span(const struct share *share);

#endif
