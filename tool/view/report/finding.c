// SPDX-License-Identifier: GPL-2.0
/* The report's first sentence: who waits, on what, how much and where. */
#include <stdlib.h>

#include "view/report/layout.h"
#include "view/report/report.h"
#include "view/report/words.h"

/* Waiting is worth a finding if it takes this part of the trace, or has one wait this long. */
#define LEAST_PART 50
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
	return !strcmp(cause, "cpu");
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
		if (is_planned_cause(cause)) {
			/* A parent that waits for a child says less than the child's own sleep. */
			if (!planned ||
			    (!strcmp(sum_string(groups, planned, ATTRIBUTE_CAUSE), "child") &&
			     strcmp(cause, "child") != 0))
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

static uint64_t add_finding(struct buffer *out, const struct report *report,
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
	buffer_printf(out, " %s %s ", strcmp(cause, "on-cpu") != 0 ? "waited" : "ran",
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
	add_holder_and_limit(out, &report->lists[LIST_DETAILS],
			     is_spread ? &levels->groups : &levels->objects, subject);
	buffer_add_string(out, ".");
	*unproven_ns = subject->unproven_ns;
	return time_of(subject);
}

/* "nginx for work on tcp :80, in ngx_epoll_process_events" */
static void add_sleeper(struct buffer *out, const struct sums *sums, const struct sum *sum,
			const char *verb)
{
	value_describe(out, sum_value(sums, sum, ATTRIBUTE_PROGRAM));
	buffer_printf(out, " %s ", verb);
	add_reason(out, sum_string(sums, sum, ATTRIBUTE_CAUSE),
		   sum_string(sums, sum, ATTRIBUTE_OBJECT),
		   sum_string(sums, sum, ATTRIBUTE_DEVICE));
	buffer_printf(out, ", in %s.", sum_string(sums, sum, ATTRIBUTE_PLACE));
}

static void add_no_finding(struct buffer *out, const struct report *report)
{
	const struct sums *idle = &report->lists[LIST_IDLE];
	const struct sum *dormant = report_first_dormant(report);
	struct sum **sorted = sums_heaviest_first(idle);

	if (!report->weight && dormant) {
		buffer_add_string(out, "No thread woke during the trace. ");
		add_sleeper(out, &report->lists[LIST_DORMANT], dormant, "waits");
	} else if (!report->weight) {
		buffer_add_string(out, "There is no wait to list.");
	} else {
		buffer_printf(out, "No wait stands out: those that are not idle took %s in all.",
			      human_time(report->list_ns[LIST_DETAILS]).text);
		if (idle->rows.count &&
		    report->list_ns[LIST_IDLE] > report->list_ns[LIST_UNCLEAR]) {
			buffer_add_string(out, " ");
			add_sleeper(out, idle, sorted[0], "mostly waited");
		}
	}
	free(sorted);
}

/* What may matter more than the finding. */
static void add_doubts(struct buffer *out, const struct report *report, uint64_t found_ns,
		       uint64_t duration_ns)
{
	uint64_t least_ns = max_u64(2 * found_ns, duration_ns / LEAST_PART);
	const struct profile_start *start = &report->view.start;

	if (report->list_ns[LIST_UNCLEAR] > least_ns)
		buffer_printf(out,
			      " Another %s is unclear: it may be idle, or a wait for an answer.",
			      human_time(report->list_ns[LIST_UNCLEAR]).text);
	if (report->totals.oncpu_ns > max_u64(least_ns, duration_ns / 2) && !start->period_ns &&
	    !start->from_ns && !start->to_ns)
		buffer_printf(out, " The threads ran for %s: --wall shows where.",
			      human_time(report->totals.oncpu_ns).text);
}

/* By latency waits weigh nothing, so the samples add up to the time for which the job ran at all. */
static void add_time_on_no_cpu(struct buffer *out, const struct report *report,
			       uint64_t duration_ns)
{
	const struct view *view = &report->view;

	if (view->options->weight == WEIGHT_LATENCY && !view->start.system_wide &&
	    !view->options->filters_samples)
		buffer_printf(
			out,
			" For %s of its %s the job ran on no CPU: --why shows what it waited for.",
			human_time(duration_ns - min_u64(duration_ns, report->weight)).text,
			human_time(duration_ns).text);
}

bool report_print_finding(struct report *report, const struct profile_end *end)
{
	uint64_t duration_ns = profile_recorded_ns(report->view.profile, end), found_ns = 0,
		 unproven_ns = 0;
	struct buffer text = { 0 };
	const struct sum *group;
	struct levels levels;
	bool is_planned;

	SUMS_REGROUP(&levels.places, &report->lists[LIST_DETAILS], WHAT_KEYS, ATTRIBUTE_PLACE);
	SUMS_REGROUP(&levels.objects, &levels.places, WHAT_KEYS);
	SUMS_REGROUP(&levels.groups, &levels.objects, ATTRIBUTE_PROGRAM, ATTRIBUTE_CAUSE);
	group = choose_group(&levels.groups, duration_ns);
	is_planned = group && is_planned_cause(sum_string(&levels.groups, group, ATTRIBUTE_CAUSE));
	if (group) {
		found_ns = add_finding(&text, report, &levels, group, &unproven_ns);
		add_scale(&text, found_ns, duration_ns);
		if (unproven_ns)
			buffer_printf(&text, " %s of it " UNPROVEN_WORDS,
				      human_time(unproven_ns).text);
	} else if (!duration_ns && (report->view.start.from_ns || report->view.start.to_ns)) {
		buffer_add_string(&text, "That time was not recorded.");
	} else {
		add_no_finding(&text, report);
		if (report->unproven_idle_ns)
			buffer_printf(&text, " %s of the idle time " UNPROVEN_WORDS,
				      human_time(report->unproven_idle_ns).text);
	}
	add_time_on_no_cpu(&text, report, duration_ns);
	add_doubts(&text, report, found_ns, duration_ns);
	layout_line(&report->view, STYLE_HEADING, 0, "%s", buffer_string(&text));
	buffer_deinit(&text);
	sums_deinit(&levels.groups);
	sums_deinit(&levels.objects);
	sums_deinit(&levels.places);
	return is_planned;
}
