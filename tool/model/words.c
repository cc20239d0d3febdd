// SPDX-License-Identifier: GPL-2.0
/* Puts values into words. */
#include <stdlib.h>

#include "model/words.h"

#define MAX_OBJECT_SIZE 120
#define OBJECT_HEAD_SIZE 40

/* Moves back to the start of a UTF-8 character. */
static size_t character_start(const char *text, size_t index)
{
	while (index && (text[index] & 0xc0) == 0x80)
		index--;
	return index;
}

void add_object(struct buffer *out, const char *object, const char *device)
{
	size_t size = strlen(object);

	if (size > MAX_OBJECT_SIZE) {
		buffer_add(out, object, character_start(object, OBJECT_HEAD_SIZE));
		buffer_add_string(out, "...");
		object += character_start(object, size - (MAX_OBJECT_SIZE - OBJECT_HEAD_SIZE));
	}
	buffer_add_string(out, object);
	if (device)
		buffer_printf(out, " (%.60s)", device);
	if (starts_with(object, "_PyRuntime+"))
		buffer_add_string(out, " (Python's GIL)");
}

void add_cause_and_object(struct buffer *out, const char *cause, const char *object,
			  const char *device)
{
	buffer_printf(out, "%s%s", cause, object ? " " : "");
	if (object)
		add_object(out, object, device);
}

void add_reason(struct buffer *out, const char *cause, const char *object, const char *device)
{
	const struct cause *row = cause_find(cause);

	/* PostgreSQL wakes a lock's waiter through a signalfd, but the signalfd is not the lock. */
	if (object && !strcmp(cause, CAUSE_LOCK) && !strcmp(object, "[signalfd]"))
		object = NULL;
	if (!row->words)
		buffer_printf(out, "for %s%s", cause, object ? " on " : "");
	else if (object)
		buffer_printf(out, "%s ", row->words_before_object ?: "on");
	else
		buffer_add_string(out, row->words);
	if (object)
		add_object(out, object, device);
}

static void add_holders(struct buffer *out, const struct map *holders, uint64_t weight,
			const char *held)
{
	uint64_t **sorted = map_sorted(holders, map_by_first_u64), *heaviest;

	if (holders->count) {
		heaviest = sorted[holders->count - 1];
		buffer_printf(out, "; %s %s ", held,
			      *heaviest >= weight / 10 * 9 ? "by" : "in part by");
		value_describe(out, *(const struct value *)map_key(heaviest));
		if (*heaviest < weight / 10 * 9 && holders->count > 1)
			buffer_printf(out, ", and by %zu more", holders->count - 1);
	}
	free(sorted);
}

void add_holder_and_limit(struct buffer *out, const struct sums *details, const struct sums *sums,
			  const struct sum *sum)
{
	const char *cause = sum_string(sums, sum, ATTRIBUTE_CAUSE), *limit = NULL;
	enum attribute_id limit_id = cause_has(cause, TRAIT_QUOTA) ? ATTRIBUTE_CPU_LIMIT :
								     ATTRIBUTE_MEMORY_LIMIT;
	struct sum **sorted = sums_heaviest_first(details);
	struct map holders = { 0 };
	struct value holder;
	size_t i;

	for (i = 0; i < details->rows.count; i++) {
		if (!sum_is_within(details, sorted[i], sums, sum))
			continue;
		limit = limit ?: sum_string(details, sorted[i], limit_id);
		holder = sum_value(details, sorted[i], ATTRIBUTE_HOLDER);
		/* A child is the object already. */
		if (holder.string && strcmp(cause, CAUSE_CHILD) != 0)
			*(uint64_t *)map_get(&holders, &holder, sizeof(holder), sizeof(uint64_t),
					     NULL) += sorted[i]->weight;
	}
	add_holders(out, &holders, sum->weight, strstr(cause, CAUSE_LOCK) ? "held" : "held up");
	/* Chains tell whether a memory limit that was hit is the cause. */
	if (limit && (limit_id == ATTRIBUTE_CPU_LIMIT || !details->profile->start.has_chains))
		buffer_printf(out, "; its cgroup hit its %s", limit);
	map_clear(&holders);
	free(sorted);
}
