// SPDX-License-Identifier: GPL-2.0
/* A wait of any length makes at most three cells: its first bin, its last, and those between. */
#include "model/cell_sampler.h"
#include "model/thin.h"

/* Rows and cells are thinned to these numbers, and may then grow by half. A row takes 500 bytes. */
#define MAX_ROWS 110000
#define MAX_CELLS 250000

void time_sums_init(struct time_sums *time_sums, struct profile *profile, enum weight weight,
		    const struct profile_start *start)
{
	*time_sums = (struct time_sums){ .begin_ns = max_u64(start->time_ns, start->from_ns),
					 .bin_ns = NS_PER_MS };
	sums_init(&time_sums->sums, profile, weight);
}

void time_sums_deinit(struct time_sums *time_sums)
{
	sums_deinit(&time_sums->sums);
	map_clear(&time_sums->cells);
	map_clear(&time_sums->sampler.rates);
	map_clear(&time_sums->sampler.pending);
}

void time_sums_add_cell(struct time_sums *time_sums, const struct cell *cell)
{
	struct cell *kept;

	if (!cell->weight && cell->count <= 0)
		return;
	kept = map_get(&time_sums->cells, &cell->key, sizeof(cell->key), sizeof(*kept), NULL);
	kept->key = cell->key;
	kept->weight += cell->weight;
	kept->count += cell->count;
	kept->passing += cell->passing;
	if (cell->longest_ns > kept->longest_ns)
		kept->longest_ns = cell->longest_ns;
}

void time_sums_add_sample(struct time_sums *time_sums, const struct cell *cell, uint64_t weight)
{
	double factor = (double)weight / (double)cell->weight;
	struct cell sample = *cell;

	sample.weight = weight;
	sample.count *= factor;
	sample.passing *= (float)factor;
	time_sums_add_cell(time_sums, &sample);
	time_sums->has_sampled_cells = true;
}

/*
 * @span counts from the beginning, and is not empty. A single wait is counted where it ends, and passes
 * the bins before that. Anything else has its waits spread over the span.
 */
static void add_span(struct time_sums *time_sums, const struct cell *whole, struct span span,
		     bool is_one_wait)
{
	uint64_t bin_ns = time_sums->bin_ns, ns = span.end_ns - span.begin_ns, given = 0;
	/* The middle part has whole bins. A single wait begins before them, and ends after them. */
	uint64_t from_ns = min_u64((span.begin_ns + bin_ns - !is_one_wait) / bin_ns * bin_ns,
				   span.end_ns);
	uint64_t to_ns = max_u64((span.end_ns - is_one_wait) / bin_ns * bin_ns, from_ns);
	const uint64_t edges[] = { span.begin_ns, from_ns, to_ns, span.end_ns };
	struct cell part;
	size_t i;

	for (i = 0; i + 1 < ARRAY_SIZE(edges); i++) {
		if (edges[i] == edges[i + 1])
			continue;
		part = *whole;
		part.key.first = edges[i] / bin_ns;
		part.key.last = (edges[i + 1] - 1) / bin_ns;
		part.key.flags &= i == 1 ? UINT16_MAX : CELL_ESTIMATE;
		part.weight = scale(whole->weight, edges[i + 1] - span.begin_ns, ns) - given;
		given += part.weight;
		if (!is_one_wait) {
			part.count *= (double)(edges[i + 1] - edges[i]) / (double)ns;
			part.passing = edges[i + 1] % bin_ns ? 0 : whole->passing;
		} else if (edges[i + 1] < span.end_ns) {
			part.passing = (float)whole->count;
			part.count = 0;
		}
		if (!is_one_wait || !cell_sampler_take(time_sums, &part))
			time_sums_add_cell(time_sums, &part);
	}
}

static struct span span_of(const struct cell *cell, uint64_t bin_ns)
{
	return (struct span){ cell->key.first * bin_ns, (cell->key.last + 1) * bin_ns };
}

/* Widths are round numbers, and each is a multiple of the one before. */
static uint64_t next_width(uint64_t ns)
{
	static const uint32_t widths_ms[] = {
		5, 10, 50, 100, 500, 1000, 5000, 10000, 30000, 60000
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(widths_ms); i++)
		if (widths_ms[i] * NS_PER_MS > ns)
			return widths_ms[i] * NS_PER_MS;
	return 2 * ns;
}

struct widening {
	struct time_sums *time_sums;
	uint64_t old_ns;
};

static void add_widened(void *context, const void *cell)
{
	const struct widening *widening = context;

	add_span(widening->time_sums, cell, span_of(cell, widening->old_ns), false);
}

void time_sums_widen_bins(struct time_sums *time_sums)
{
	struct widening widening = { time_sums, time_sums->bin_ns };

	cell_sampler_flush(time_sums);
	time_sums->bin_ns = next_width(widening.old_ns);
	map_rebuild(&time_sums->cells, add_widened, &widening);
}

static uint64_t since_beginning(const struct time_sums *time_sums, uint64_t time_ns)
{
	return time_ns - min_u64(time_ns, time_sums->begin_ns);
}

void time_sums_extend(struct time_sums *time_sums, uint64_t end_ns)
{
	while (since_beginning(time_sums, end_ns) / MAX_BINS >= time_sums->bin_ns)
		time_sums_widen_bins(time_sums);
}

struct span share_span(const struct share *share)
{
	const struct event *event = share->event;
	uint64_t begin_ns = share->part == PART_SLEEP ? event_begin_ns(event) :
							event_sleep_end_ns(event);

	if (event->kind == KIND_SUM)
		return (struct span){ event_span_begin_ns(event), event_end_ns(event) };
	if (event->sampled || event_is_on_cpu(event))
		return (struct span){ event->time_ns, event->time_ns };
	return (struct span){ begin_ns, begin_ns + share->weights[WEIGHT_TOTAL] };
}

bool share_is_quiet(const struct share *share)
{
	struct event clipped = *share->event;

	clipped.open_start = true;
	clipped.open_end = true;
	clipped.weight_ns = clipped.sleep_ns;
	return share->part == PART_SLEEP && !clipped.is_dormant && event_looks_dormant(&clipped);
}

static unsigned int quiet_flags(const struct share *share)
{
	/* A piece does not say where its wait began and ended. */
	if (share->event->whole_ns || !share_is_quiet(share))
		return 0;
	return CELL_QUIET | (share->event->open_start ? CELL_OPEN_START : 0) |
	       (share->event->open_end ? CELL_OPEN_END : 0);
}

static void add_details(const struct time_sums *time_sums, const struct share *share,
			struct cell *cell)
{
	uint64_t ns = share->weights[WEIGHT_TOTAL];

	cell->key.flags = event_is_estimate(share->event) ? CELL_ESTIMATE :
			  ns > time_sums->bin_ns	  ? quiet_flags(share) :
							    0;
	if (share->count <= 0)
		return;
	cell->key.length_class = length_class(ns, share->count);
	cell->longest_ns = (float)(share_longest_in_sum(share).ns ?: (double)ns / share->count);
}

void time_sums_add(struct time_sums *time_sums, const struct share *share)
{
	struct sums *sums = &time_sums->sums;
	struct cell cell = { .weight = share->weights[sums->weight], .count = share->count };
	struct span span = share_span(share);
	struct value values[MAX_SUM_KEYS];

	sums_get_values(sums, share, values);
	if (time_sums->dropped_keys)
		thin_values(time_sums, values);
	cell.key.sum = sums_add_as(sums, values, share);
	if (time_sums->has_details)
		add_details(time_sums, share, &cell);
	if (event_is_estimate(share->event))
		time_sums->sample_ns = max_u64(time_sums->sample_ns, share->event->weight_ns);

	time_sums_extend(time_sums, span.end_ns);
	span.end_ns = max_u64(since_beginning(time_sums, span.end_ns), 1);
	span.begin_ns = min_u64(since_beginning(time_sums, span.begin_ns), span.end_ns - 1);
	if (sums->weight == WEIGHT_COUNT)
		span.begin_ns = span.end_ns - 1;
	add_span(time_sums, &cell, span, share->event->kind != KIND_SUM);

	if (sums->rows.count > MAX_ROWS + MAX_ROWS / 2)
		thin_rows(time_sums, MAX_ROWS);
	if (time_sums->cells.count > MAX_CELLS + MAX_CELLS / 2)
		thin_cells(time_sums, MAX_CELLS);
}

void time_sums_add_event(struct time_sums *time_sums, const struct event *event)
{
	struct share shares[2];
	size_t count = event_shares(event, time_sums->sums.weight, shares), i;

	if (event->is_dormant)
		shares[0].cause = intern(CAUSE_DORMANT);
	for (i = 0; i < count; i++)
		time_sums_add(time_sums, &shares[i]);
}

void cell_spread(const struct time_sums *time_sums, const struct cell *cell, uint64_t end_ns,
		 double *columns, size_t count)
{
	uint64_t length_ns = max_u64(since_beginning(time_sums, end_ns), 1);
	struct span span = span_of(cell, time_sums->bin_ns), column;
	size_t i;

	span.end_ns = min_u64(span.end_ns, length_ns);
	span.begin_ns = min_u64(span.begin_ns, span.end_ns - 1);
	for (i = scale(count, span.begin_ns, length_ns); i < count; i++) {
		column = (struct span){ scale(length_ns, i, count),
					scale(length_ns, i + 1, count) };
		if (column.begin_ns >= span.end_ns)
			break;
		columns[i] += (double)cell->weight * (double)span_overlap(span, column) /
			      (double)(span.end_ns - span.begin_ns);
	}
}
