// SPDX-License-Identifier: GPL-2.0
/* pprof's profile.proto. Fields may come in any order, so each table entry is written when met. */
#include <stdlib.h>

#include "model/sums.h"
#include "util/text.h"
#include "view/protobuf.h"
#include "view/view.h"

/* Pyroscope refuses a whole profile past 16,000 samples, 5,000 series, or its burst of 2 MB unpacked. */
#define MAX_SAMPLES 15000
#define MAX_SIZE 1900000
#define MAX_SERIES 4000
/* Series add up over a fleet's hosts, and over their intervals. */
#define MAX_SERIES_IN_INTERVAL 200

/* The numbers of the fields. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
	PROFILE_DEFAULT_TYPE
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL
};
enum {
	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_LINE = 4
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_FILE = 4
};

struct pprof {
	struct view view;
	struct sums samples;
	struct map strings, mappings, functions, locations;
	struct map series; /* the sets of labels that have been written */
	struct buffer profile;
};

static void pprof_start(struct view *view, const struct profile_start *start)
{
	struct sums *samples = &((struct pprof *)view)->samples;
	size_t id;

	sums_init(samples, view->profile, WEIGHT_TOTAL);
	SUMS_ADD_KEYS(samples, ATTRIBUTE_KERNEL_FRAMES, ATTRIBUTE_USER_FRAMES);
	for (id = 0; id < NR_ATTRIBUTES; id++)
		if (attributes[id].label)
			SUMS_ADD_KEYS(samples, id);
}

static void pprof_event(struct view *view, const struct event *event)
{
	struct share shares[2];
	size_t count = event_shares(event, WEIGHT_ANY, shares);

	while (count--)
		sums_add(&((struct pprof *)view)->samples, &shares[count]);
}

/* Numbers the keys of a table from 1. Returns whether this one is new. */
static bool find_id(struct map *table, const void *key, size_t size, uint64_t *id)
{
	bool added;
	uint64_t *kept = map_get(table, key, size, sizeof(*kept), &added);

	*kept = added ? table->count : *kept;
	*id = *kept;
	return added;
}

/* @text is NULL, or an interned or constant string. */
static uint64_t string_id(struct pprof *pprof, const char *text)
{
	struct buffer valid = { 0 };
	uint64_t id = 0;

	if (text && *text && find_id(&pprof->strings, &text, sizeof(text), &id)) {
		add_plain(&valid, text, "");
		protobuf_message(&pprof->profile, PROFILE_STRING, &valid);
	}
	return id;
}

/* A value type, a label and a line are each a pair of numbers. */
static void add_pair(struct buffer *out, unsigned int field, uint64_t first, uint64_t second)
{
	struct buffer pair = { 0 };

	protobuf_number(&pair, 1, first);
	protobuf_number(&pair, 2, second);
	protobuf_message(out, field, &pair);
}

static void add_strings(struct pprof *pprof, struct buffer *out, unsigned int field,
			const char *first, const char *second)
{
	uint64_t id;

	if (!second || !*second)
		return;
	id = string_id(pprof, first);
	add_pair(out, field, id, string_id(pprof, second));
}

static uint64_t mapping_id(struct pprof *pprof, const struct frame *frame)
{
	const char *const key[] = { frame->dso, frame->build_id };
	struct buffer mapping = { 0 };
	uint64_t id;

	if (find_id(&pprof->mappings, key, sizeof(key), &id)) {
		protobuf_number(&mapping, MAPPING_ID, id);
		protobuf_number(&mapping, MAPPING_FILE, string_id(pprof, frame->dso));
		protobuf_number(&mapping, MAPPING_BUILD_ID, string_id(pprof, frame->build_id));
		protobuf_number(&mapping, MAPPING_HAS_FUNCTIONS, 1);
		protobuf_message(&pprof->profile, PROFILE_MAPPING, &mapping);
	}
	return id;
}

static uint64_t function_id(struct pprof *pprof, const struct frame *frame)
{
	const char *const key[] = { frame->name, frame->file };
	struct buffer function = { 0 };
	uint64_t id;

	if (find_id(&pprof->functions, key, sizeof(key), &id)) {
		protobuf_number(&function, FUNCTION_ID, id);
		protobuf_number(&function, FUNCTION_NAME, string_id(pprof, frame->name));
		protobuf_number(&function, FUNCTION_FILE, string_id(pprof, frame->file));
		protobuf_message(&pprof->profile, PROFILE_FUNCTION, &function);
	}
	return id;
}

static uint64_t location_id(struct pprof *pprof, const struct frame *frame)
{
	uint64_t key[] = { mapping_id(pprof, frame), 0, frame->line }, id;
	struct buffer location = { 0 };

	key[1] = function_id(pprof, frame);
	if (find_id(&pprof->locations, key, sizeof(key), &id)) {
		protobuf_number(&location, LOCATION_ID, id);
		protobuf_number(&location, LOCATION_MAPPING, key[0]);
		add_pair(&location, LOCATION_LINE, key[1], frame->line);
		protobuf_message(&pprof->profile, PROFILE_LOCATION, &location);
	}
	return id;
}

static void add_locations(struct pprof *pprof, struct buffer *ids, const struct frame_stack *stack)
{
	static const struct frame truncated = { .name = "[truncated]", .dso = "[offcpu]" };
	size_t i;

	for (i = 0; i < stack->count; i++)
		buffer_add_uleb(ids, location_id(pprof, &stack->frames[i]));
	if (stack->truncated)
		buffer_add_uleb(ids, location_id(pprof, &truncated));
}

static size_t count_values(const struct pprof *pprof)
{
	return pprof->view.start.has_parallelism ? NR_WEIGHTS : WEIGHT_LATENCY;
}

/* Whether there is room for a sample's labels. The heaviest samples must be asked about first. */
static bool has_series(struct pprof *pprof, const struct sum *sample)
{
	size_t most = pprof->view.options->is_interval ? MAX_SERIES_IN_INTERVAL : MAX_SERIES, i;
	const char *key[NR_ATTRIBUTES];

	for (i = 0; i < NR_ATTRIBUTES; i++)
		key[i] = attributes[i].label ? sum_string(&pprof->samples, sample, i) : NULL;
	if (pprof->series.count < most)
		map_get(&pprof->series, key, sizeof(key), 0, NULL);
	return map_find(&pprof->series, key, sizeof(key));
}

/* With @is_rest, @sums have only the cause as their key. */
static void add_sample(struct pprof *pprof, const struct sums *sums, const struct sum *sample,
		       uint64_t count, bool is_rest)
{
	static const struct frame no_stack = { .name = "[no-stack]", .dso = "[offcpu]" };
	static const struct frame rest = { .name = "[other stacks]", .dso = "[offcpu]" };
	const struct labels *labels = &pprof->view.start.labels;
	bool has_labels = !is_rest && has_series(pprof, sample);
	struct buffer message = { 0 }, packed = { 0 };
	size_t i;

	if (!is_rest) {
		add_locations(pprof, &packed, sum_frames(sums, sample, ATTRIBUTE_KERNEL_FRAMES));
		add_locations(pprof, &packed, sum_frames(sums, sample, ATTRIBUTE_USER_FRAMES));
	}
	if (!packed.size)
		buffer_add_uleb(&packed, location_id(pprof, is_rest ? &rest : &no_stack));
	protobuf_message(&message, SAMPLE_LOCATIONS, &packed);
	for (i = 0; i < count_values(pprof); i++)
		buffer_add_uleb(&packed, i == WEIGHT_COUNT ? count : sample->weights[i]);
	buffer_add_uleb(&packed, sample->weights[WEIGHT_TOTAL]);
	protobuf_message(&message, SAMPLE_VALUES, &packed);
	for (i = 0; i < NR_ATTRIBUTES; i++)
		if (attributes[i].label && (has_labels || i == ATTRIBUTE_CAUSE))
			add_strings(pprof, &message, SAMPLE_LABEL, attributes[i].label,
				    sum_string(sums, sample, i));
	for (i = 0; i < labels->count; i++)
		add_strings(pprof, &message, SAMPLE_LABEL, labels->items[i].key,
			    labels->items[i].value);
	protobuf_message(&pprof->profile, PROFILE_SAMPLE, &message);
}

/* pprof takes the first mapping for the program. */
static void add_main_mapping(struct pprof *pprof, struct sum *const *samples)
{
	const struct sum *heaviest = NULL;
	const struct frame_stack *user = NULL, *stack;
	size_t i;

	for (i = 0; i < pprof->samples.rows.count; i++) {
		stack = sum_frames(&pprof->samples, samples[i], ATTRIBUTE_USER_FRAMES);
		if (stack->count && (!heaviest || samples[i]->weight > heaviest->weight)) {
			heaviest = samples[i];
			user = stack;
		}
	}
	for (i = user ? user->count : 0; i--;)
		if (!frame_is_system(&user->frames[i]))
			mapping_id(pprof, &user->frames[i]);
}

static void add_header(struct pprof *pprof, const struct profile_end *end)
{
	const struct view *view = &pprof->view;
	struct buffer *profile = &pprof->profile;
	size_t i;

	protobuf_message(profile, PROFILE_STRING, &(struct buffer){ 0 });
	for (i = 0; i < count_values(pprof); i++)
		add_strings(pprof, profile, PROFILE_SAMPLE_TYPE, weight_names[i],
			    i == WEIGHT_COUNT ? "count" : "nanoseconds");
	/* Pyroscope names a profile after its last type, and takes one with "cpu" in it for CPU time. */
	add_strings(pprof, profile, PROFILE_SAMPLE_TYPE, view->start.period_ns ? "wall" : "waiting",
		    "nanoseconds");
	add_strings(pprof, profile, PROFILE_PERIOD_TYPE, view->start.period_ns ? "wall" : "offcpu",
		    "nanoseconds");
	protobuf_number(profile, PROFILE_PERIOD, 1);
	protobuf_number(profile, PROFILE_DEFAULT_TYPE,
			string_id(pprof, weight_names[view->options->weight]));
	protobuf_number(profile, PROFILE_COMMENT, string_id(pprof, view->start.host));
	protobuf_number(profile, PROFILE_TIME, view->start.realtime_ns);
	protobuf_number(profile, PROFILE_DURATION, profile_whole_ns(view->profile, end));
}

static void forget_profile(struct pprof *pprof)
{
	map_clear(&pprof->strings);
	map_clear(&pprof->mappings);
	map_clear(&pprof->functions);
	map_clear(&pprof->locations);
	map_clear(&pprof->series);
	buffer_deinit(&pprof->profile);
}

/* All but the @kept heaviest samples become one for each cause. */
static void make_profile(struct pprof *pprof, const struct profile_end *end, size_t kept)
{
	struct sum **heaviest = sums_heaviest_first(&pprof->samples);
	size_t count = pprof->samples.rows.count, i, j;
	struct rounder counts = { WEIGHT_OF_ONE };
	struct sum **samples, *sum;
	struct sums rest;

	add_header(pprof, end);
	samples = sums_oldest_first(&pprof->samples);
	add_main_mapping(pprof, samples);
	free(samples);
	for (i = 0; i < kept; i++)
		has_series(pprof, heaviest[i]);
	qsort(heaviest, kept, sizeof(void *), map_by_first_u64);
	sums_init(&rest, pprof->view.profile, WEIGHT_TOTAL);
	SUMS_ADD_KEYS(&rest, ATTRIBUTE_CAUSE);
	for (i = 0; i < count; i++) {
		if (i < kept) {
			add_sample(pprof, &pprof->samples, heaviest[i],
				   round_next(&counts, heaviest[i]->weights[WEIGHT_COUNT]), false);
			continue;
		}
		sum = sums_add(&rest,
			       &(struct share){ .cause = sum_string(&pprof->samples, heaviest[i],
								    ATTRIBUTE_CAUSE),
						.event = &(struct event){ 0 } });
		for (j = 0; j < NR_WEIGHTS; j++)
			sum->weights[j] += heaviest[i]->weights[j];
	}
	samples = sums_oldest_first(&rest);
	for (i = 0; i < rest.rows.count; i++)
		add_sample(pprof, &rest, samples[i],
			   round_next(&counts, samples[i]->weights[WEIGHT_COUNT]), true);
	free(samples);
	sums_deinit(&rest);
	free(heaviest);
}

static void pprof_end(struct view *view, const struct profile_end *end)
{
	struct pprof *pprof = (struct pprof *)view;
	size_t kept;

	sums_limit_objects(&pprof->samples, MAX_OBJECTS_SHOWN);
	kept = min_u64(pprof->samples.rows.count, MAX_SAMPLES);
	for (make_profile(pprof, end, kept); pprof->profile.size > MAX_SIZE && kept;) {
		kept = scale(kept, MAX_SIZE / 10 * 9, pprof->profile.size);
		forget_profile(pprof);
		make_profile(pprof, end, kept);
	}
	if (kept < pprof->samples.rows.count)
		warn_later(
			"pprof's lightest stacks are added up as [other stacks], to fit what profile stores take; folded has them all");
	add_gzipped(&view->out, &pprof->profile);
}

static void pprof_deinit(struct view *view)
{
	struct pprof *pprof = (struct pprof *)view;

	sums_deinit(&pprof->samples);
	forget_profile(pprof);
}

const struct view_type pprof_view = {
	.name = "pprof",
	.extension = ".pb.gz",
	.help = "for pprof, and the profile stores that read it",
	.binary = true,
	.whole_file = true,
	.size = sizeof(struct pprof),
	.start = pprof_start,
	.event = pprof_event,
	.end = pprof_end,
	.deinit = pprof_deinit,
};
