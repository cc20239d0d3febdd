// SPDX-License-Identifier: GPL-2.0
/* The heaviest wait that a program did not plan: who waits, on what, how much and where. */
#include <stdlib.h>

#include "analysis/findings/findings.h"

/* One wait of this length is worth a finding, however long the trace is. */
#define LEAST_STALL_NS (100 * NS_PER_MS)

static uint64_t time_of(const struct sum *sum)
{
	return sum->weights[WEIGHT_TOTAL];
}

static bool stands_out(const struct sum *group, uint64_t duration_ns)
{
	return time_of(group) >= duration_ns / LEAST_PART ||
	       group->lengths.max_ns >= LEAST_STALL_NS;
}

static bool is_for_cpu(const char *cause)
{
	return !strcmp(cause, CAUSE_CPU);
}

/*
 * The heaviest stall, or else the heaviest planned wait. Every program that sleeps also waits a
 * little for a CPU, so that counts before a planned wait only if it is a fair part of it.
 */
static const struct sum *choose_group(const struct sums *groups, uint64_t duration_ns)
{
	struct sum **sorted = sums_heaviest_first(groups);
	const struct sum *stall = NULL, *planned = NULL;
	const char *cause;
	size_t i;

	for (i = 0; i < groups->rows.count && !stall; i++) {
		cause = sum_string(groups, sorted[i], ATTRIBUTE_CAUSE);
		if (!stands_out(sorted[i], duration_ns))
			continue;
		if (cause_has(cause, TRAIT_PLANNED)) {
			/* A parent that waits for a child says less than the child's own sleep. */
			if (!planned ||
			    (!strcmp(sum_string(groups, planned, ATTRIBUTE_CAUSE), "child") &&
			     strcmp(cause, CAUSE_CHILD) != 0))
				planned = sorted[i];
		} else if (!planned || !is_for_cpu(cause) ||
			   time_of(sorted[i]) >= duration_ns / 5) {
			stall = sorted[i];
		}
	}
	free(sorted);
	return stall ?: planned;
}

static void add_scale(struct buffer *out, uint64_t ns, uint64_t duration_ns)
{
	if (ns <= duration_ns)
		buffer_printf(out, " That is %s of the trace's %s.", percent(ns, duration_ns).text,
			      human_time(duration_ns).text);
	else if (duration_ns)
		buffer_printf(out, " That is %.1f threads on average, over %s.",
			      (double)ns / (double)duration_ns, human_time(duration_ns).text);
}

/* Each of the three sums regroups the one before it. */
struct levels {
	struct sums places, objects, groups;
};

static uint64_t add_finding(struct buffer *out, const struct digest *digest,
			    const struct levels *levels, const struct sum *group,
			    uint64_t *unproven_ns)
{
	const struct sum *what = group->heaviest_part, *where = what->heaviest_part;
	const char *cause = sum_string(&levels->groups, group, ATTRIBUTE_CAUSE);
	const char *object = sum_string(&levels->objects, what, ATTRIBUTE_OBJECT);
	const char *device = sum_string(&levels->objects, what, ATTRIBUTE_DEVICE);
	bool is_spread = what->weight < group->weight / 2;
	const struct sum *subject = is_spread ? group : what;

	value_describe(out, sum_value(&levels->groups, group, ATTRIBUTE_PROGRAM));
	buffer_printf(out, " %s %s ", strcmp(cause, CAUSE_ON_CPU) != 0 ? "waited" : "ran",
		      human_time(time_of(subject)).text);
	add_reason(out, cause, is_spread ? NULL : object, device);
	if (is_spread && object) {
		buffer_printf(out, ", on %s objects such as ", human_count(group->nr_parts).text);
		add_object(out, object, device);
	}
	buffer_printf(out, ", %s %s",
		      where->weight >= subject->weight / 10 * 9 ? "in" :
		      where->weight > subject->weight / 2	? "mostly in" :
								  "in part in",
		      sum_string(&levels->places, where, ATTRIBUTE_PLACE));
	add_holder_and_limit(out, &digest->lists[LIST_DETAILS],
			     is_spread ? &levels->groups : &levels->objects, subject);
	buffer_add_string(out, ".");
	*unproven_ns = subject->unproven_ns;
	return time_of(subject);
}

void find_heaviest_wait(struct profile *profile, const struct profile_end *end)
{
	uint64_t duration_ns = profile_recorded_ns(profile, end), unproven_ns;
	struct finding finding = { FINDING_WAIT };
	struct buffer text = { 0 };
	const struct sum *group;
	struct levels levels;

	SUMS_REGROUP(&levels.places, &profile->digest->lists[LIST_DETAILS], WHAT_KEYS,
		     ATTRIBUTE_PLACE);
	SUMS_REGROUP(&levels.objects, &levels.places, WHAT_KEYS);
	SUMS_REGROUP(&levels.groups, &levels.objects, ATTRIBUTE_PROGRAM, ATTRIBUTE_CAUSE);
	group = choose_group(&levels.groups, duration_ns);
	if (group) {
		finding.is_planned = cause_has(sum_string(&levels.groups, group, ATTRIBUTE_CAUSE),
					       TRAIT_PLANNED);
		finding.lost_ns = add_finding(&text, profile->digest, &levels, group, &unproven_ns);
		add_scale(&text, finding.lost_ns, duration_ns);
		if (unproven_ns)
			buffer_printf(&text, " %s of it " UNPROVEN_WORDS,
				      human_time(unproven_ns).text);
		findings_add(profile, finding, &text);
	}
	sums_deinit(&levels.groups);
	sums_deinit(&levels.objects);
	sums_deinit(&levels.places);
}
