// SPDX-License-Identifier: GPL-2.0
/* Keeps the longest waits. One stall that holds up fifty threads takes one row. */
#include <stdlib.h>

#include "analysis/digest/digest.h"

/* Of waits that differ only in their time and thread. */
#define MAX_ALIKE 3
#define MAX_TIMEOUTS 16384
/* Timeouts that are further apart than this are never in one sum. */
#define MAX_GAP_NS NS_PER_S

static bool outranks(const struct long_wait *one, const struct long_wait *other)
{
	bool other_is_planned = cause_has(other->cause, TRAIT_PLANNED);

	return cause_has(one->cause, TRAIT_PLANNED) != other_is_planned ? other_is_planned :
									  one->ns > other->ns;
}

static bool is_alike(const struct long_wait *one, const struct long_wait *other)
{
	return one->program == other->program && one->cause == other->cause &&
	       one->object == other->object && one->place == other->place;
}

/* Whether the two waits overlap for most of the longer one. */
static bool is_same_stall(const struct long_wait *one, const struct long_wait *other)
{
	uint64_t begin_ns = max_u64(one->begin_ns, other->begin_ns);
	uint64_t end_ns = min_u64(one->begin_ns + one->ns, other->begin_ns + other->ns);

	return one->program == other->program && one->cause == other->cause &&
	       end_ns > begin_ns + max_u64(one->ns, other->ns) / 2;
}

/* The row that @wait would replace, or nr_longest if it may have a new one. */
static size_t find_rival(struct digest *digest, struct long_wait *wait)
{
	size_t count = digest->nr_longest, alike = 0, last_alike = 0, i;
	struct long_wait *list = digest->longest;

	for (i = 0; i < count; i++) {
		if (is_same_stall(&list[i], wait)) {
			list[i].has_others = true;
			wait->has_others = true;
			return i;
		}
		if (is_alike(&list[i], wait)) {
			alike++;
			last_alike = i;
		}
	}
	if (alike >= MAX_ALIKE)
		return last_alike;
	return count < digest->config->nr_longest ? count : count - 1;
}

static void add_to_list(struct digest *digest, const struct long_wait *wait)
{
	struct long_wait entry = *wait;
	size_t i = find_rival(digest, &entry);

	if (i == digest->nr_longest)
		*APPEND(digest->longest, digest->nr_longest) = entry;
	else if (!outranks(&entry, &digest->longest[i]))
		return;
	for (; i && outranks(&entry, &digest->longest[i - 1]); i--)
		digest->longest[i] = digest->longest[i - 1];
	digest->longest[i] = entry;
}

static int longest_first(const void *left, const void *right)
{
	const struct long_wait *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(b->ns, a->ns) ?: compare_u64(a->begin_ns, b->begin_ns);
}

void digest_flush_timeouts(struct digest *digest)
{
	struct long_wait **all = map_sorted(&digest->timeouts, longest_first);
	size_t i;

	for (i = 0; i < digest->timeouts.count; i++)
		add_to_list(digest, all[i]);
	free(all);
	map_clear(&digest->timeouts);
}

/*
 * A sum keeps only its longest sleep and its longest wait for a CPU. So only the longest wait of
 * each run of similar timeouts is listed, and the list is the same with and without sums.
 */
void digest_note_long_wait(struct digest *digest, const struct long_wait *wait)
{
	const uint64_t key[] = { wait->thread.number, (uintptr_t)wait->cause,
				 (uintptr_t)wait->object, (uintptr_t)wait->place,
				 wait->ns < NS_PER_MS ? 0 : histogram_bucket_of(wait->ns) };
	struct long_wait *longest;
	uint64_t end_ns;

	if (!wait->is_timeout) {
		add_to_list(digest, wait);
		return;
	}
	if (digest->timeouts.count == MAX_TIMEOUTS)
		digest_flush_timeouts(digest);
	longest = map_get(&digest->timeouts, key, sizeof(key), sizeof(*longest), NULL);
	end_ns = max_u64(longest->event_span.end_ns, wait->event_span.end_ns);
	if (longest->cause && wait->event_span.begin_ns > longest->event_span.end_ns + MAX_GAP_NS) {
		add_to_list(digest, longest);
		longest->cause = NULL;
	}
	if (wait->ns > longest->ns || !longest->cause)
		*longest = *wait;
	longest->event_span.end_ns = end_ns;
}
