// SPDX-License-Identifier: GPL-2.0
/* Weighs events. */
#include "view/weight.h"

/* A count beyond this comes from a damaged recording. */
#define MAX_COUNT 1e15

const char *const weight_names[NR_WEIGHTS] = { "total", "sleep", "runq", "count", "latency" };

size_t event_shares(const struct event *event, enum weight weight, struct share shares[2])
{
	uint64_t rest_ns = event->weight_ns - event->sleep_ns;
	struct share sleep = { event->sleep_cause, 0, event->sleep_ns, true };
	struct share rest = { event->rest_cause, 0, rest_ns, false };
	double count = event_count(event);
	size_t given = 0;

	if (weight == WEIGHT_TOTAL || weight == WEIGHT_SLEEP)
		sleep.weight = sleep.ns;
	if (weight == WEIGHT_TOTAL || (weight == WEIGHT_RUNQ && !event->on_cpu))
		rest.weight = rest.ns;
	if (weight == WEIGHT_LATENCY && event->on_cpu)
		rest.weight = rest.ns / (event->parallelism ?: 1);
	if (weight == WEIGHT_COUNT)
		(sleep.ns ? &sleep : &rest)->weight =
			(uint64_t)((count < MAX_COUNT ? count : MAX_COUNT) * WEIGHT_OF_ONE);
	if (sleep.weight)
		shares[given++] = sleep;
	if (rest.weight)
		shares[given++] = rest;
	return given;
}

uint64_t event_weight(const struct event *event, enum weight weight)
{
	struct share shares[2] = { { 0 } };

	event_shares(event, weight, shares);
	return shares[0].weight + shares[1].weight;
}

uint64_t round_next(struct rounder *rounder, uint64_t value)
{
	uint64_t before = rounder->given;

	rounder->sum += value;
	rounder->given = (rounder->sum + rounder->unit / 2) / rounder->unit;
	return rounder->given - before;
}
