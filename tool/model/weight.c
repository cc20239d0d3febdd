// SPDX-License-Identifier: GPL-2.0
/* Weighs events. */
#include "model/weight.h"

/* A count beyond this comes from a damaged recording. */
#define MAX_COUNT 1e15

const char *const weight_names[NR_WEIGHTS] = { "total", "sleep", "runq", "count", "latency" };
const char *const part_names[NR_PARTS] = { "sleep", "runq", "throttled", "on-cpu" };

struct share event_whole(const struct event *event)
{
	struct share whole = { event, event->sleep_ns ? PART_SLEEP : event_other_part(event),
			       event_cause(event), .count = event_count(event) };

	whole.weights[WEIGHT_TOTAL] = event->weight_ns;
	whole.weights[WEIGHT_SLEEP] = event->sleep_ns;
	whole.weights[WEIGHT_COUNT] =
		(uint64_t)((whole.count < MAX_COUNT ? whole.count : MAX_COUNT) * WEIGHT_OF_ONE);
	if (event->kind == KIND_SAMPLE)
		whole.weights[WEIGHT_LATENCY] = event->weight_ns / (event->parallelism ?: 1);
	else if (event->kind != KIND_RUNNING)
		whole.weights[WEIGHT_RUNQ] = event->weight_ns - event->sleep_ns;
	return whole;
}

static bool has_weight(const struct share *share, enum weight weight)
{
	if (weight == WEIGHT_ANY)
		return share->weights[WEIGHT_TOTAL] || share->weights[WEIGHT_COUNT];
	return share->weights[weight];
}

/* A wait is counted under its main cause, so the run-queue part after a sleep has no WEIGHT_COUNT. */
size_t event_shares(const struct event *event, enum weight weight, struct share shares[2])
{
	uint64_t runq_ns = event->weight_ns - event->sleep_ns;
	size_t given;

	shares[0] = event_whole(event);
	if (!event->sleep_ns || !runq_ns)
		return has_weight(&shares[0], weight);
	shares[0].weights[WEIGHT_TOTAL] = event->sleep_ns;
	shares[0].weights[WEIGHT_RUNQ] = 0;
	given = has_weight(&shares[0], weight);
	shares[given] = (struct share){ event,
					event_other_part(event),
					event->runq_cause,
					{ [WEIGHT_TOTAL] = runq_ns, [WEIGHT_RUNQ] = runq_ns },
					shares[0].count };
	return given + has_weight(&shares[given], weight);
}

bool share_longest(const struct share *share, struct share *longest, struct event *wait)
{
	const struct event *event = share->event;
	struct longest part = share_longest_in_sum(share);

	*longest = *share;
	if (!part.ns)
		return !event->sampled && !event_is_on_cpu(event);
	*wait = *event;
	wait->time_ns = event_end_ns(event) - part.before_end_ns;
	wait->duration_ns = wait->weight_ns = part.ns;
	wait->sleep_ns = share->part == PART_SLEEP ? part.ns : 0;
	wait->waker.time_ns = wait->time_ns - part.ns + wait->sleep_ns;
	wait->since_ns = wait->time_ns - part.ns;
	wait->kind = KIND_WAIT;
	wait->trimmed_ns = 0;
	wait->sampled = false;
	*longest = event_whole(wait);
	longest->cause = share->cause;
	return true;
}

uint64_t round_next(struct rounder *rounder, uint64_t value)
{
	uint64_t before = rounder->given;

	rounder->sum += value;
	rounder->given = (rounder->sum + rounder->unit / 2) / rounder->unit;
	return rounder->given - before;
}
