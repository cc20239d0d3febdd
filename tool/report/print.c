// SPDX-License-Identifier: GPL-2.0
/* The report's first screen and its lists. Numbers stand left, because names have any width. */
#include <stdio.h>
#include <stdlib.h>

#include "report/page.h"
#include "report/report.h"

#define NUMBERS "%8s %5s %8s %7s %7s %7s  "
#define NUMBERS_WIDTH 49
#define LONG_TRACE_NS (23ULL * 3600 * NS_PER_S)

typedef void (*describe_fn)(struct buffer *label, const void *key);

static void print_split(struct report *report, const struct profile_end *end)
{
	const struct offcpu_totals *totals = &report->totals;
	const struct profile_start *start = &report->view.start;
	size_t threads = report->threads_seen.count, processes = report->pids_seen.count;
	struct buffer title = { 0 };

	add_title(&title, start, end);
	page_line(&report->view, STYLE_HEADING, 2, "%s thread%s in %s process%s on %s",
		  human_count(threads).text, plural(threads, "s"), human_count(processes).text,
		  plural(processes, "es"), buffer_text(&title));
	buffer_deinit(&title);
	if (end->cut_short)
		page_line(&report->view, STYLE_URGENT, 2,
			  "The recording is cut short: waits that were still open are missing.");
	else
		page_line(&report->view, STYLE_PLAIN, 2,
			  "on-CPU %s (%s), asleep %s (%s), in the run queue %s (%s)",
			  human_time(totals->oncpu_ns).text,
			  percent(totals->oncpu_ns, totals->traced_ns).text,
			  human_time(totals->sleep_ns).text,
			  percent(totals->sleep_ns, totals->traced_ns).text,
			  human_time(totals->runq_ns).text,
			  percent(totals->runq_ns, totals->traced_ns).text);
	if (start->from_ns || start->to_ns)
		page_line(&report->view, STYLE_PLAIN, 2, "Below is only what lies from %s to %s.",
			  human_moment(profile_realtime(start, start->from_ns ?: start->time_ns),
				       "%T", true)
				  .text,
			  start->to_ns ?
				  human_moment(profile_realtime(start, start->to_ns), "%T", true)
					  .text :
				  "the end");
}

static struct short_text length_text(const struct tally *tally, uint64_t ns)
{
	return tally->count > 0 ? human_time(ns) : (struct short_text){ "-" };
}

static struct short_text count_text(double count)
{
	struct short_text result = { "-" };

	if (count >= 999999.5)
		snprintf(result.text, sizeof(result.text), "%.1f M", count / 1e6);
	else if (count > 0)
		result = human_count((uint64_t)(count + 0.5));
	return result;
}

static void print_list(struct report *report, const char *heading, const struct map *tallies,
		       size_t most, describe_fn describe)
{
	struct tally **sorted = tallies_sorted(tallies), *tally, rest = { 0 };
	struct buffer label = { 0 };
	size_t i;

	if (tallies->count)
		page_line(&report->view, STYLE_HEADING, NUMBERS_WIDTH, NUMBERS "%s", "total",
			  "share", "count", "p50", "p99", "max", heading);
	for (i = 0; i < tallies->count; i++) {
		tally = sorted[i];
		if (i >= most) {
			rest.ns += tally->ns;
			rest.weight += tally->weight;
			continue;
		}
		label.size = 0;
		describe(&label, map_key(tally));
		page_line(&report->view, STYLE_PLAIN, NUMBERS_WIDTH, NUMBERS "%s",
			  human_time(tally->ns).text, percent(tally->weight, report->weight).text,
			  count_text(tally->count).text,
			  length_text(tally, tally_percentile(tally, 50)).text,
			  length_text(tally, tally_percentile(tally, 99)).text,
			  length_text(tally, tally->max_ns).text, buffer_text(&label));
	}
	if (tallies->count > most)
		page_line(&report->view, STYLE_FAINT, 16, "%8s %5s  in %s more",
			  human_time(rest.ns).text, percent(rest.weight, report->weight).text,
			  human_count(tallies->count - most).text);
	buffer_deinit(&label);
	free(sorted);
}

static void describe_cause(struct buffer *label, const void *key)
{
	buffer_add_text(label, *(const char *const *)key);
}

static void describe_who(struct buffer *label, const void *key)
{
	const struct who *who = key;

	buffer_add_text(label, *who->name ? who->name : "[unnamed]");
	if (who->pid)
		buffer_printf(label, " %u", who->pid);
	if (who->tid)
		buffer_printf(label, "/%u", who->tid);
}

static void describe_where(struct buffer *label, const void *key)
{
	const struct where *where = key;

	buffer_printf(label, "%s: %s", where->cause, where->place);
}

static void describe_wakeup(struct buffer *label, const void *key)
{
	const struct wakeup_key *wakeup = key;

	describe_who(label, &wakeup->waker);
	buffer_printf(label, " %s %s", wakeup->verb, wakeup->sleeper);
	if (wakeup->place)
		buffer_printf(label, ", in %s", wakeup->place);
}

static void print_set_apart(struct report *report, uint64_t ns, const char *what, const char *more)
{
	if (ns)
		page_line(&report->view, STYLE_FAINT, 16, "%8s %5s  %s%s", human_time(ns).text, "-",
			  what, more);
}

/* Every nanosecond of waiting that the other lists lack has a line here. */
static void print_causes(struct report *report, const struct profile_end *end)
{
	struct tally **idle = tallies_sorted(&report->idle_places);
	enum weight weight = report->view.options->weight;
	char *heading = xasprintf("CAUSE%s%s", weight ? ", by " : "",
				  weight ? weight_names[weight] : "");

	print_list(report, heading, &report->causes, SIZE_MAX, describe_cause);
	if (!report->causes.count)
		page_line(&report->view, STYLE_HEADING, 2, "There is no wait to list.");
	if (report->idle_places.count)
		print_set_apart(report, report->idle_ns, "idle (--cause idle lists it), most in ",
				((const struct where *)map_key(idle[0]))->place);
	print_set_apart(report, report->blocked_ns, "blocked throughout", "");
	print_set_apart(report, report->totals.filtered_ns, "filtered out by options",
			report->view.start.system_wide ?
				", and by default the idle kernel workers" :
				"");
	print_set_apart(report, end->lost_ns,
			end->over_rate ? "lost: raise --threshold" : "lost: raise --buffer-size",
			"");
	free(heading);
	free(idle);
}

static void print_longest(struct report *report, const struct profile_end *end)
{
	const char *format = end->duration_ns > LONG_TRACE_NS ? "%m-%d %T" : "%T";
	int width = end->duration_ns > LONG_TRACE_NS ? 18 : 12;
	const struct long_wait *wait;
	struct buffer who = { 0 };
	size_t i;

	if (report->nr_longest)
		page_line(&report->view, STYLE_HEADING, 2, "%8s  %-*s  LONGEST WAITS", "length",
			  width, "began");
	for (i = 0; i < report->nr_longest; i++) {
		wait = &report->longest[i];
		who.size = 0;
		describe_who(&who, &wait->who);
		page_line(&report->view, STYLE_PLAIN, 12 + width, "%8s%c %s  %s%s, %s: %s",
			  human_time(wait->ns).text, wait->open ? '+' : ' ',
			  human_moment(profile_realtime(&report->view.start, wait->begin_ns),
				       format, true)
				  .text,
			  buffer_text(&who), wait->has_company ? " and others" : "",
			  wait->where.cause, wait->where.place);
	}
	buffer_deinit(&who);
}

void report_print(struct report *report, const struct profile_end *end)
{
	bool urgent = report_has_urgent_threads(report);
	size_t top = report->view.options->top;

	print_split(report, end);
	print_causes(report, end);
	if (urgent)
		report_print_blocked(report);
	print_longest(report, end);
	print_list(report, "PLACE", &report->places, top, describe_where);
	print_list(report, "PROCESS", &report->processes, top, describe_who);
	/* Or it would repeat the list above. */
	if (report->has_further_threads)
		print_list(report, "THREAD", &report->threads, top, describe_who);
	if (!urgent)
		report_print_blocked(report);
	print_list(report, "WAKER", &report->wakers, top, describe_wakeup);
	report_print_tree(report);
	buffer_add_text(&report->view.out, "\n");
}
