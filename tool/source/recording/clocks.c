// SPDX-License-Identifier: GPL-2.0
/*
 * Files of one boot keep their exact distances, however the time of day was set between them. Each boot
 * is placed by the time of day of its first file.
 */
#include <stdlib.h>

#include "source/recording/clocks.h"
#include "util/text.h"

/* Less is the usual slewing. */
#define STEP_NS (2 * NS_PER_S)

void clocks_place(struct source *sources, size_t count, struct profile_start *start)
{
	struct source *source, *earliest = NULL, **first;
	struct map boots = { 0 };
	size_t position = 0;

	for (source = sources; source < sources + count; source++) {
		first = map_get(&boots, &source->boot, sizeof(void *), sizeof(void *), NULL);
		if (!*first || source->time_ns < (*first)->time_ns)
			*first = source;
	}
	while ((first = map_next(&boots, &position)))
		if (!earliest || (*first)->realtime_ns < earliest->realtime_ns)
			earliest = *first;
	if (earliest) {
		start->time_ns = earliest->time_ns;
		start->realtime_ns = earliest->realtime_ns;
	}
	for (source = sources; source < sources + count; source++) {
		first = map_find(&boots, &source->boot, sizeof(void *));
		source->shift_ns = start->time_ns + ((*first)->realtime_ns - start->realtime_ns) -
				   (*first)->time_ns;
		source->begin_ns = source->time_ns + source->shift_ns;
	}
	map_clear(&boots);
	qsort(sources, count, sizeof(*sources), by_first_u64);
}

/* By the clock that @source had, and no earlier than its start. */
static uint64_t to_profile(const struct source *source, uint64_t realtime_ns)
{
	return source->begin_ns + (max_u64(realtime_ns, source->realtime_ns) - source->realtime_ns);
}

/* Returns the source that the window begins in. */
static const struct source *place_window(const struct source *sources, size_t count,
					 struct window window, struct profile_start *start)
{
	const struct source *source, *first = NULL;
	uint64_t end_ns;

	start->to_ns = window.to_ns == UINT64_MAX ? 0 : max_u64(sources->begin_ns, 1);
	for (source = sources; source < sources + count; source++) {
		end_ns = source + 1 < sources + count ? source[1].begin_ns : UINT64_MAX;
		if (!first && to_profile(source, window.from_ns) < end_ns)
			first = source;
		if (start->to_ns && source->realtime_ns < window.to_ns)
			start->to_ns = min_u64(to_profile(source, window.to_ns), end_ns);
	}
	first = first ?: sources;
	start->from_ns = window.from_ns ? to_profile(first, window.from_ns) : 0;
	return first;
}

static int64_t offset_of(const struct source *source)
{
	return (int64_t)(source->realtime_ns - source->begin_ns);
}

void clocks_align(struct source *sources, size_t count, struct window window,
		  struct profile_start *start)
{
	const struct source *shown = sources, *source;
	uint64_t step_ns;
	bool is_back;

	clocks_place(sources, count, start);
	if (window.is_known)
		shown = place_window(sources, count, window, start);
	start->realtime_ns = shown->realtime_ns -
			     min_u64(shown->begin_ns - start->time_ns, shown->realtime_ns);
	for (source = sources + 1; source < sources + count; source++) {
		is_back = offset_of(source) < offset_of(source - 1);
		step_ns = (uint64_t)offset_of(source - is_back) -
			  (uint64_t)offset_of(source - !is_back);
		if (step_ns >= STEP_NS && source->boot == source[-1].boot)
			warn_later(
				"the clock was set %s by %s before %s; times of day are shown by the clock of %s",
				is_back ? "back" : "ahead", human_time(step_ns).text, source->path,
				shown->path);
	}
}
