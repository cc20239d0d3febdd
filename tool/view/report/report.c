// SPDX-License-Identifier: GPL-2.0
/* The report's sections, in the order in which a reader needs them. */
#include <limits.h>
#include <stdlib.h>

#include "model/cgroup_name.h"
#include "view/report/layout.h"
#include "view/report/table.h"
#include "model/words.h"

/* Beyond these, the rows of one place are one row, so that no place hides behind its many files. */
#define OBJECTS_FOR_EACH_ROW 2
/* Without --top the report has 60 lines. The last six are for what was traced, and what is left out. */
#define MAX_LINES 54

static void print_scope(struct report *report, const struct profile_end *end)
{
	uint64_t recorded_ns = profile_recorded_ns(report->view.profile, end);
	uint64_t unrecorded_ns = profile_unrecorded_ns(report->view.profile);
	const struct profile_start *start = &report->view.start;

	if (recorded_ns && unrecorded_ns)
		layout_line(&report->view, STYLE_PLAIN, 0,
			    "%s of this span was not recorded. All figures are of the other %s.",
			    human_time(unrecorded_ns).text, human_time(recorded_ns).text);
	if (end->cut_short)
		layout_line(&report->view, STYLE_URGENT, 0,
			    "The recording is cut short: waits that were still open are missing.");
	if (end->max_threshold_ns > end->threshold_ns)
		layout_line(
			&report->view, STYLE_PLAIN, 0,
			"%s recorded coarsely: waits under %s were sampled%s. Raise --max-rate for more.",
			start->from_ns || start->to_ns ? "This span may be" : "A part is",
			human_time(end->max_threshold_ns).text,
			end->kept_rare ? ", except for rare ones" : "");
	if (start->is_reduced)
		report_print_reduction(report, end);
	else if (start->from_ns || start->to_ns)
		layout_line(
			&report->view, STYLE_PLAIN, 0, "This is only what lies from %s to %s.",
			human_timestamp(profile_realtime(start, start->from_ns ?: start->time_ns),
					"%T", true)
				.text,
			start->to_ns ?
				human_timestamp(profile_realtime(start, start->to_ns), "%T", true)
					.text :
				"the end");
}

static void print_totals(struct report *report, const struct profile_end *end)
{
	size_t threads = report->digest->threads.count, processes = report->digest->processes.count;
	const struct offcpu_totals *totals = &report->digest->totals;
	struct buffer title = { 0 };

	add_title(&title, &report->view, end);
	layout_line(&report->view, STYLE_HEADING, 2, "TRACED: %s thread%s in %s process%s on %s",
		    human_count(threads).text, plural(threads, "s"), human_count(processes).text,
		    plural(processes, "es"), buffer_string(&title));
	buffer_deinit(&title);
	if (!report->view.start.is_reduced)
		report_print_clocks(report);
	else if (report->view.start.nr_hosts)
		layout_line(&report->view, STYLE_PLAIN, 2,
			    "Each host was judged by itself, and its times are by its own clock.");
	if (!end->cut_short)
		layout_line(&report->view, STYLE_PLAIN, 2,
			    "on-CPU %s (%s), asleep %s (%s), in the run queue %s (%s)",
			    human_time(totals->oncpu_ns).text,
			    percent(totals->oncpu_ns, totals->traced_ns).text,
			    human_time(totals->sleep_ns).text,
			    percent(totals->sleep_ns, totals->traced_ns).text,
			    human_time(totals->runq_ns).text,
			    percent(totals->runq_ns, totals->traced_ns).text);
}

static void describe_keys(struct buffer *label, struct buffer *second_line,
			  const struct report *report, const struct sums *sums,
			  const struct sum *sum)
{
	struct value value;
	size_t i;

	for (i = 0; i < sums->nr_keys; i++) {
		value = sum_value(sums, sum, sums->keys[i]);
		buffer_add_string(label, i ? ", " : "");
		if (sums->keys[i] == ATTRIBUTE_OBJECT && value.string)
			add_object(label, value.string, NULL);
		else
			value_describe(label, value);
	}
}

static void describe_place(struct buffer *label, struct buffer *second_line,
			   const struct report *report, const struct sums *sums,
			   const struct sum *sum)
{
	add_cause_and_object(label, sum_string(sums, sum, ATTRIBUTE_CAUSE),
			     sum_string(sums, sum, ATTRIBUTE_OBJECT),
			     sum_string(sums, sum, ATTRIBUTE_DEVICE));
	value_describe(second_line, sum_value(sums, sum, ATTRIBUTE_PROGRAM));
	buffer_printf(second_line, ", in %s", sum_string(sums, sum, ATTRIBUTE_PLACE));
	add_holder_and_limit(second_line, &report->digest->lists[LIST_DETAILS], sums, sum);
}

/* A group of one is shown as that one, with its IDs. @id is a key of the finer sums. */
static void add_group(struct buffer *label, const struct sums *sums, const struct sum *sum,
		      enum attribute_id id, const char *members)
{
	if (sum->nr_parts == 1) {
		value_describe(label, sum_value(sums->finer, sum->heaviest_part, id));
		return;
	}
	value_describe(label, sum_value(sums, sum, sums->keys[0]));
	buffer_printf(label, " (%s %s)", human_count(sum->nr_parts).text, members);
}

static void describe_program(struct buffer *label, struct buffer *second_line,
			     const struct report *report, const struct sums *sums,
			     const struct sum *sum)
{
	add_group(label, sums, sum, ATTRIBUTE_PROCESS, "processes");
}

static void describe_pool(struct buffer *label, struct buffer *second_line,
			  const struct report *report, const struct sums *sums,
			  const struct sum *sum)
{
	add_group(label, sums, sum, ATTRIBUTE_THREAD, "threads");
}

static void describe_waker(struct buffer *label, struct buffer *second_line,
			   const struct report *report, const struct sums *sums,
			   const struct sum *sum)
{
	bool woke = sum_string(sums, sum, ATTRIBUTE_PART) == part_names[PART_SLEEP];
	const char *place = sum_string(sums, sum, ATTRIBUTE_WAKER_PLACE);

	add_group(label, sums, sum, ATTRIBUTE_WAKER_PROCESS, "processes");
	buffer_printf(label, " %s %s", woke ? "woke" : "took the CPU from",
		      sum_string(sums, sum, ATTRIBUTE_PROGRAM));
	if (place && woke)
		buffer_printf(label, ", in %s", place);
}

static void describe_cgroup(struct buffer *label, struct buffer *second_line,
			    const struct report *report, const struct sums *sums,
			    const struct sum *sum)
{
	const char *cgroup = sum_string(sums, sum, ATTRIBUTE_CGROUP), *memory = NULL, *cpu = NULL;
	const char *container = sum_string(sums->finer, sum->heaviest_part, ATTRIBUTE_CONTAINER);
	struct sum **parts = sums_heaviest_first(sums->finer);
	const char *id = cgroup_container_id(cgroup);
	size_t i;

	for (i = 0; i < sums->finer->rows.count; i++) {
		if (sum_string(sums->finer, parts[i], ATTRIBUTE_CGROUP) != cgroup)
			continue;
		memory = memory ?: sum_string(sums->finer, parts[i], ATTRIBUTE_MEMORY_LIMIT);
		cpu = cpu ?: sum_string(sums->finer, parts[i], ATTRIBUTE_CPU_LIMIT);
	}
	if (container || id)
		buffer_printf(label, "container %.*s", container ? INT_MAX : SHORT_ID_SIZE,
			      container ?: id);
	else
		add_object(label, cgroup ?: "[none]", NULL);
	if (memory || cpu)
		buffer_printf(second_line, "hit its %s%s%s", memory ?: "",
			      memory && cpu ? " and its " : "", cpu ?: "");
	free(parts);
}

static void print_by(struct report *report)
{
	const struct view_options *options = report->view.options;
	struct sums *sums = &report->digest->lists[LIST_BY];
	struct buffer heading = { 0 };
	size_t i;

	for (i = 0; i < options->nr_keys; i++)
		buffer_printf(&heading, "%s%s", i ? ", " : "BY ",
			      attributes[options->keys[i]].name);
	report_print_table(report, &(struct table){ buffer_string(&heading), sums,
						    BY_ROWS_FACTOR * options->top, describe_keys,
						    .has_percentiles = true });
	buffer_deinit(&heading);
}

static void print_places(struct report *report)
{
	const struct profile *profile = report->view.profile;
	bool planned_last = !profile->nr_findings || profile->findings->rank != RANK_PLANNED;
	struct sums *details = &report->digest->lists[LIST_DETAILS], places;
	size_t top = report->view.options->top;

	sums_limit_objects(details, OBJECTS_FOR_EACH_ROW * top);
	SUMS_REGROUP(&places, details, WHAT_KEYS, ATTRIBUTE_PLACE);
	report_print_table(report,
			   &(struct table){ "PLACE", &places, top, describe_place,
					    .planned_last = planned_last, .hides_small = true });
	if (places.rows.count)
		layout_line(
			&report->view, STYLE_FAINT, 0,
			"Shares include idle time. Half of a row's time is in waits of at least its typical length. One system call can wait several times, and so take longer.");
	sums_deinit(&places);
}

static void print_unlisted(struct report *report, uint64_t ns, const char *what)
{
	if (ns)
		layout_line(&report->view, STYLE_FAINT, TABLE_INDENT, "%8s %5s  %s",
			    human_time(ns).text, "", what);
}

static void print_idle(struct report *report, enum list list, const char *what)
{
	const struct sums *sums = &report->digest->lists[list];
	struct sum **sorted = sums_heaviest_first(sums);
	uint64_t ns = report->digest->list_ns[list];
	struct buffer text = { 0 };
	const char *object;

	buffer_add_string(&text, what);
	if (sums->rows.count) {
		object = sum_string(sums, sorted[0], ATTRIBUTE_OBJECT);
		buffer_printf(&text, "; most is %s%s",
			      sum_string(sums, sorted[0], ATTRIBUTE_PROGRAM), object ? " on " : "");
		if (object)
			add_object(&text, object, NULL);
		buffer_printf(&text, ", in %s", sum_string(sums, sorted[0], ATTRIBUTE_PLACE));
	}
	if (ns)
		layout_line(&report->view, STYLE_FAINT, TABLE_INDENT, "%8s %5s  %s",
			    human_time(ns).text,
			    report->view.options->weight ? "" :
							   percent(ns, report->digest->weight).text,
			    buffer_string(&text));
	buffer_deinit(&text);
	free(sorted);
}

/* Every nanosecond of waiting has a line here. */
static void print_causes(struct report *report, const struct profile_end *end)
{
	enum weight weight = report->view.options->weight;
	const char *heading = weight ? intern_printf("CAUSE, by %s", weight_names[weight]) :
				       "CAUSE";
	struct sums causes;

	SUMS_REGROUP(&causes, &report->digest->lists[LIST_DETAILS], ATTRIBUTE_CAUSE);
	report_print_table(report, &(struct table){ heading, &causes, SIZE_MAX, describe_keys });
	if (!causes.rows.count && (report->digest->threads.count || end->lost_ns))
		layout_line(&report->view, STYLE_HEADING, TABLE_INDENT, "%8s %5s  %s", "total",
			    "share", heading);
	print_idle(report, LIST_IDLE, "idle (--cause idle lists it)");
	print_idle(report, LIST_UNCLEAR, "unclear: idle, or waiting for an answer");
	print_unlisted(report, report->digest->list_ns[LIST_DORMANT],
		       "dormant: asleep through the whole trace");
	print_unlisted(report, report->digest->totals.filtered_ns,
		       report->view.start.system_wide ?
			       "filtered out by options, and by default the idle kernel workers" :
			       "filtered out by options");
	print_unlisted(report, end->lost_ns,
		       end->over_rate ? "lost: raise --threshold" : "lost: raise --buffer-size");
	sums_deinit(&causes);
}

static bool any_limit_was_hit(const struct sums *cgroups)
{
	const struct sum *sum;
	size_t position = 0;

	while ((sum = map_next(&cgroups->rows, &position)))
		if (sum_string(cgroups, sum, ATTRIBUTE_MEMORY_LIMIT) ||
		    sum_string(cgroups, sum, ATTRIBUTE_CPU_LIMIT))
			return true;
	return false;
}

static void print_cgroups(struct report *report)
{
	struct sums cgroups;

	SUMS_REGROUP(&cgroups, &report->digest->lists[LIST_CGROUPS], ATTRIBUTE_CGROUP);
	if (cgroups.rows.count > 1 || any_limit_was_hit(cgroups.finer))
		report_print_table(report,
				   &(struct table){ "SERVICE OR CONTAINER", &cgroups,
						    report->view.options->top, describe_cgroup });
	sums_deinit(&cgroups);
}

/* A table of one row, or one that repeats the table before it, would say nothing new. */
static void print_threads(struct report *report)
{
	struct sums processes, programs, threads, pools;
	size_t top = report->view.options->top;

	SUMS_REGROUP(&processes, &report->digest->lists[LIST_THREADS], ATTRIBUTE_PROGRAM,
		     ATTRIBUTE_PROCESS);
	SUMS_REGROUP(&programs, &processes, ATTRIBUTE_PROGRAM);
	SUMS_REGROUP(&threads, &report->digest->lists[LIST_THREADS], ATTRIBUTE_PROGRAM,
		     ATTRIBUTE_POOL, ATTRIBUTE_THREAD);
	SUMS_REGROUP(&pools, &threads, ATTRIBUTE_POOL, ATTRIBUTE_PROGRAM);
	if (programs.rows.count > 1)
		report_print_table(report,
				   &(struct table){ "PROCESS", &programs, top, describe_program });
	if (pools.rows.count > programs.rows.count)
		report_print_table(report, &(struct table){ "THREAD", &pools, top, describe_pool });
	sums_deinit(&pools);
	sums_deinit(&threads);
	sums_deinit(&programs);
	sums_deinit(&processes);
}

static void print_wakers(struct report *report)
{
	struct sums wakers;

	SUMS_REGROUP(&wakers, &report->digest->lists[LIST_WAKERS], ATTRIBUTE_WAKER_PROGRAM,
		     ATTRIBUTE_PROGRAM, ATTRIBUTE_WAKER_PLACE, ATTRIBUTE_PART);
	report_print_table(report, &(struct table){ "WAKER", &wakers, report->view.options->top,
						    describe_waker, .hides_small = true });
	sums_deinit(&wakers);
}

/* Takes back what was printed from @start on, if the report has become too long. */
static void keep_if_it_fits(struct report *report, size_t start)
{
	if (!report->view.options->shows_all_tables &&
	    layout_count_lines(&report->view) > MAX_LINES)
		report->view.out.size = start;
}

#define IF_IT_FITS(report, print)                             \
	do {                                                  \
		size_t size_before = (report)->view.out.size; \
                                                              \
		print;                                        \
		keep_if_it_fits(report, size_before);         \
	} while (0)

/* Whoever asks about some threads wants to see all their waits. Of a whole machine, most are of no interest. */
static void print_tables(struct report *report, const struct profile_end *end)
{
	const struct profile_start *start = &report->view.start;
	/* With chains or a chosen span, the longest waits say more than the places do. */
	bool longest_first = start->has_chains || start->from_ns || start->to_ns;

	IF_IT_FITS(report, report_print_job(report));
	IF_IT_FITS(report, report_print_roots(report));
	if (longest_first)
		IF_IT_FITS(report, report_print_longest(report, end));
	IF_IT_FITS(report, print_places(report));
	IF_IT_FITS(report, print_causes(report, end));
	if (!longest_first)
		IF_IT_FITS(report, report_print_longest(report, end));
	IF_IT_FITS(report, report_print_dormant(report));
	IF_IT_FITS(report, print_threads(report));
	IF_IT_FITS(report, print_cgroups(report));
	IF_IT_FITS(report, report_print_over_time(report, end));
	IF_IT_FITS(report, report_print_graph(report, end));
	IF_IT_FITS(report, print_wakers(report));
	IF_IT_FITS(report, report_print_tree(report));
}

static void print_details(struct report *report, const struct profile_end *end)
{
	const struct view_options *options = report->view.options;
	const struct view *view = &report->view;
	size_t i;

	/* The user has asked for these two. */
	print_by(report);
	if (options->by_listener || !view->profile->nr_findings)
		report_print_services(report);
	else
		IF_IT_FITS(report, report_print_services(report));
	report_print_breakdowns(report);
	for (i = 0; i < report_count_findings(report) && !view->start.has_incidents; i++)
		IF_IT_FITS(report, report_print_evidence(report, i));
	IF_IT_FITS(report, report_print_upstreams(report));
	IF_IT_FITS(report,
		   report_print_tasks(report, profile_recorded_ns(view->profile, end),
				      !report->digest->is_narrow && !options->shows_all_tables));
	if (report->digest->is_narrow || options->shows_all_tables)
		print_tables(report, end);
	else
		IF_IT_FITS(report, report_print_longest(report, end));
}

/* The other tables need each wait. */
static void print_results(struct report *report, const struct profile_end *end)
{
	report_print_services(report);
	report_print_upstreams(report);
	report_print_slowest(report, end);
	report_print_longest(report, end);
	if (report->view.options->shows_all_tables)
		report_print_cause_totals(report, end);
}

static void report_end(struct view *view, const struct profile_end *end)
{
	struct report *report = (struct report *)view;

	report->digest = view->profile->digest;
	report_print_comparison(report);
	if (view->start.has_incidents)
		report_print_incidents(report);
	else
		report_print_findings(report);
	report_print_summary(report, end);
	print_scope(report, end);
	if (view->start.is_reduced)
		print_results(report, end);
	else
		print_details(report, end);
	print_totals(report, end);
	if (!view->options->shows_all_tables)
		layout_line(view, STYLE_FAINT, 0, "--top 10 shows all tables%s.",
			    view->start.is_reduced ? "" :
						     ", and --by KEY adds the waits up by any key");
	buffer_add_string(&view->out, "\n");
}

const struct view_type report_view = {
	.name = "report",
	.help = "the findings, ranked, and then their evidence",
	.compares = true,
	.shows_findings = true,
	.shows_reduced = true,
	.size = sizeof(struct report),
	.end = report_end,
};
