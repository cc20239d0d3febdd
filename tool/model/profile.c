// SPDX-License-Identifier: GPL-2.0
/* A profile's labels, and the sums of its end. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "model/finding.h"

#define MAX_OBJECT_NAMES_SIZE (32U << 20)
#define NAME_OVERHEAD 64

bool labels_set(struct labels *labels, const char *key, const char *value)
{
	size_t i = 0;

	while (i < labels->count && labels->items[i].key != key)
		i++;
	if (i == MAX_LABELS)
		return false;
	labels->items[i] = (struct label){ key, value };
	labels->count = max_u64(labels->count, i + 1);
	return true;
}

/* Prometheus is the strictest about them. */
bool label_key_is_valid(const char *key)
{
	const char *next = key;

	while (isalnum((unsigned char)*next) || *next == '_')
		next++;
	return !*next && isalpha((unsigned char)*key) && strcmp(key, "cause") != 0 &&
	       strcmp(key, "part") != 0;
}

void profile_end_add(struct profile_end *sum, const struct profile_end *more)
{
	sum->duration_ns += more->duration_ns;
	sum->records += more->records;
	sum->lost += more->lost;
	sum->lost_ns += more->lost_ns;
	sum->lost_samples += more->lost_samples;
	sum->reordered += more->reordered;
	sum->over_rate |= more->over_rate;
	sum->interrupted |= more->interrupted;
	if (more->max_threshold_ns >= sum->max_threshold_ns)
		sum->kept_rare = more->kept_rare;
	sum->threshold_ns = max_u64(sum->threshold_ns, more->threshold_ns);
	sum->max_threshold_ns = max_u64(sum->max_threshold_ns, more->max_threshold_ns);
	sum->untracked_threads += more->untracked_threads;
	sum->cut_short |= more->cut_short;
}

const char *profile_object_name(struct profile *profile, const char *name)
{
	size_t size = strlen(name);
	void *known = map_find(&profile->object_names, name, size);

	if (known)
		return map_key(known);
	if (profile->object_names_size > MAX_OBJECT_NAMES_SIZE)
		return intern(OTHER_OBJECTS);
	profile->object_names_size += size + NAME_OVERHEAD;
	return map_key(map_get(&profile->object_names, name, size, 0, NULL));
}

struct span profile_window(const struct profile_start *start, const struct profile_end *end)
{
	uint64_t begin_ns = max_u64(start->from_ns, start->time_ns);
	uint64_t end_ns = start->time_ns + end->duration_ns;

	return (struct span){ begin_ns,
			      max_u64(min_u64(end_ns, start->to_ns ?: end_ns), begin_ns) };
}

void profile_add_stop(struct profile *profile, uint64_t time_ns)
{
	uint64_t *slot = APPEND(profile->stops, profile->nr_stops);

	for (; slot > profile->stops && slot[-1] > time_ns; slot--)
		*slot = slot[-1];
	*slot = time_ns;
}

bool profile_stops_in(const struct profile *profile, struct span span)
{
	size_t before = count_up_to(profile->stops, profile->nr_stops, sizeof(uint64_t),
				    span.end_ns - 1);

	return before && profile->stops[before - 1] >= span.begin_ns;
}

void profile_add_gap(struct profile *profile, uint64_t begin_ns, uint64_t end_ns)
{
	if (begin_ns < end_ns)
		*APPEND(profile->gaps, profile->nr_gaps) = (struct span){ begin_ns, end_ns };
}

uint64_t profile_traced_ns(const struct profile *profile, struct span span)
{
	uint64_t ns = span.end_ns - span.begin_ns;
	size_t i;

	for (i = 0; i < profile->nr_gaps; i++)
		ns -= min_u64(ns, span_overlap(span, profile->gaps[i]));
	return ns;
}

uint64_t profile_recorded_ns(const struct profile *profile, const struct profile_end *end)
{
	return profile_traced_ns(profile, profile_window(&profile->start, end));
}

uint64_t profile_unrecorded_ns(const struct profile *profile)
{
	const struct profile_start *start = &profile->start;
	struct span asked = { start->from_ns, max_u64(start->to_ns ?: UINT64_MAX, start->from_ns) };

	return asked.end_ns - asked.begin_ns - profile_traced_ns(profile, asked);
}

uint64_t profile_whole_ns(const struct profile *profile, const struct profile_end *end)
{
	uint64_t begin_ns = profile->start.time_ns;

	return profile_traced_ns(profile, (struct span){ begin_ns, begin_ns + end->duration_ns });
}

void hang_deinit(struct hang *hang)
{
	while (hang->count)
		event_destroy(hang->waits[--hang->count].wait);
	free(hang->waits);
	free(hang->deadlock.waits);
}

void profile_deinit(struct profile *profile)
{
	while (profile->nr_hangs)
		hang_deinit(&profile->hangs[--profile->nr_hangs]);
	free(profile->hangs);
	while (profile->nr_findings)
		free(profile->findings[--profile->nr_findings].text);
	free(profile->findings);
	free(profile->gaps);
	free(profile->stops);
	map_clear(&profile->actors.by_key);
	map_clear(&profile->object_names);
	map_clear(&profile->descriptor_names);
	timelines_deinit(&profile->timelines);
	map_clear(&profile->places);
	stack_store_deinit(&profile->stacks);
	*profile = (struct profile){ { 0 } };
}
