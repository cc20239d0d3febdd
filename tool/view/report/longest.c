// SPDX-License-Identifier: GPL-2.0
/* The longest waits. One stall that holds up fifty threads takes one row. */
#include <stdlib.h>

#include "view/report/layout.h"
#include "view/report/report.h"
#include "view/report/words.h"

/* Of waits that differ only in their time and thread. */
#define MAX_ALIKE 3
#define MAX_TIMEOUTS 16384
#define CHAIN_INDENT 10
#define LONG_TRACE_NS (23ULL * 3600 * NS_PER_S)

static bool outranks(const struct long_wait *one, const struct long_wait *other)
{
	bool other_is_planned = is_planned_cause(other->cause);

	return is_planned_cause(one->cause) != other_is_planned ? other_is_planned :
								  one->ns > other->ns;
}

static bool is_alike(const struct long_wait *one, const struct long_wait *other)
{
	return one->program == other->program && one->cause == other->cause &&
	       one->object == other->object && one->place == other->place;
}

/* They share most of the longer one's time. */
static bool is_same_stall(const struct long_wait *one, const struct long_wait *other)
{
	uint64_t begin_ns = max_u64(one->begin_ns, other->begin_ns);
	uint64_t end_ns = min_u64(one->begin_ns + one->ns, other->begin_ns + other->ns);

	return one->program == other->program && one->cause == other->cause &&
	       end_ns > begin_ns + max_u64(one->ns, other->ns) / 2;
}

/* The row that @wait would replace, or nr_longest if it may have a new one. */
static size_t find_rival(struct report *report, struct long_wait *wait)
{
	size_t count = report->nr_longest, alike = 0, last_alike = 0, i;
	struct long_wait *list = report->longest;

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
	return count < report->view.options->top ? count : count - 1;
}

static void add_to_list(struct report *report, const struct long_wait *wait)
{
	struct long_wait entry = *wait;
	size_t i = find_rival(report, &entry);

	if (i == report->nr_longest)
		*APPEND(report->longest, report->nr_longest) = entry;
	else if (!outranks(&entry, &report->longest[i]))
		return;
	for (; i && outranks(&entry, &report->longest[i - 1]); i--)
		report->longest[i] = report->longest[i - 1];
	report->longest[i] = entry;
}

static int longest_first(const void *left, const void *right)
{
	const struct long_wait *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(b->ns, a->ns) ?: compare_u64(a->begin_ns, b->begin_ns);
}

void report_flush_timeouts(struct report *report)
{
	struct long_wait **all = map_sorted(&report->timeouts, longest_first);
	size_t i;

	for (i = 0; i < report->timeouts.count; i++)
		add_to_list(report, all[i]);
	free(all);
	map_clear(&report->timeouts);
}

/*
 * A sum keeps only its longest sleep and its longest wait for a CPU. So of a thread's like timeouts, only
 * the longest can be listed, and the list is the same whether or not they came as a sum.
 */
void report_note_long_wait(struct report *report, const struct long_wait *wait)
{
	const uint64_t key[] = { wait->thread.number, (uintptr_t)wait->cause,
				 (uintptr_t)wait->object, (uintptr_t)wait->place,
				 wait->ns < NS_PER_MS ? 0 : histogram_bucket_of(wait->ns) };
	struct long_wait *longest;

	if (!wait->is_timeout) {
		add_to_list(report, wait);
		return;
	}
	if (report->timeouts.count == MAX_TIMEOUTS)
		report_flush_timeouts(report);
	longest = map_get(&report->timeouts, key, sizeof(key), sizeof(*longest), NULL);
	if (wait->ns > longest->ns || !longest->cause)
		*longest = *wait;
}

static void describe(struct buffer *out, const struct long_wait *wait)
{
	value_describe(out, wait->thread);
	buffer_add_string(out, wait->has_others ? " and others, " : ", ");
	add_cause_and_object(out, wait->cause, wait->object, wait->device);
	buffer_printf(out, ", in %s", wait->place);
	if (wait->open_start)
		buffer_printf(out, "; it began %s%searlier",
			      wait->age_ns ? human_time(wait->age_ns).text : "",
			      wait->age_ns ? " " : "");
	if (wait->open_end)
		buffer_add_string(out, "; it had not ended");
}

static void print_main_chain(struct report *report, const struct long_wait *wait)
{
	const struct chain *chain = wait->main.chain;

	if (!chain || !chain_root(chain))
		return;
	report_print_chain(report, chain, 1, "", CHAIN_INDENT);
	if (wait->main.weight_ns < wait->ns / 10 * 9)
		layout_line(&report->view, STYLE_FAINT, CHAIN_INDENT, "%*sThat was %s of it.",
			    CHAIN_INDENT, "", percent(wait->main.weight_ns, wait->ns).text);
}

void report_print_longest(struct report *report, const struct profile_end *end)
{
	const char *format = end->duration_ns > LONG_TRACE_NS ? "%m-%d %T" : "%T";
	int width = end->duration_ns > LONG_TRACE_NS ? 18 : 12;
	const struct long_wait *wait;
	struct buffer text = { 0 };
	size_t i;

	if (report->nr_longest)
		layout_line(&report->view, STYLE_HEADING, 2, "%8s  %-*s  LONGEST WAITS", "length",
			    width, "began");
	for (i = 0; i < report->nr_longest; i++) {
		wait = &report->longest[i];
		text.size = 0;
		describe(&text, wait);
		layout_line(&report->view, STYLE_PLAIN, 12 + width, "%8s  %s  %s",
			    human_time(wait->ns).text,
			    human_timestamp(profile_realtime(&report->view.start, wait->begin_ns),
					    format, true)
				    .text,
			    buffer_string(&text));
		print_main_chain(report, wait);
	}
	buffer_deinit(&text);
}
