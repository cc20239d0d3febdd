// SPDX-License-Identifier: GPL-2.0
/* What has changed since the baseline: the worst change in a sentence, and then the tables. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/changes.h"
#include "view/report/layout.h"
#include "view/report/report.h"
#include "model/words.h"

#define LABEL_INDENT 38
#define MOST_UNCLEAR 3
#define SMALL_LOSS 100

/* Each of the three has the keys of the one before it, and one more. */
struct levels {
	struct changes causes, objects, places;
};

struct listing {
	const struct change **items;
	size_t count;
};

static const char *string_of(const struct change *change, enum attribute_id id)
{
	return sum_string(change->sums, change->sum, id);
}

static const char *object_of(const struct report *report, const struct change *change)
{
	return generalizer_object(&report->view.options->comparison->generalizer,
				  string_of(change, ATTRIBUTE_OBJECT));
}

static struct short_string rate_text(const char *sign, double rate)
{
	struct short_string result;

	rate = fabs(rate) * NS_PER_S;
	snprintf(result.text, sizeof(result.text), "%s%.20s", sign,
		 human_time(rate < (double)INT64_MAX ? (uint64_t)(rate + 0.5) : INT64_MAX).text);
	return result;
}

/* The place that has the largest part in the change. */
static void add_place(struct buffer *out, const struct levels *levels, const struct change *change)
{
	const struct change *place;
	size_t i;

	for (i = 0; i < levels->places.count; i++) {
		place = levels->places.sorted[i];
		if (!change_is_within(place, change) ||
		    change_rise(place) * change_rise(change) < 0)
			continue;
		buffer_printf(out, ", %s %s",
			      fabs(change_rise(place)) >= 0.9 * fabs(change_rise(change)) ?
				      "in" :
				      "in part in",
			      string_of(place, ATTRIBUTE_PLACE));
		return;
	}
}

static bool is_planned(const struct change *change)
{
	return cause_has(string_of(change, ATTRIBUTE_CAUSE), TRAIT_PLANNED);
}

static int by_importance(const void *left, const void *right)
{
	const struct change *a = *(void *const *)left, *b = *(void *const *)right;
	double more = fabs(change_rise(b)) - fabs(change_rise(a));

	return is_planned(a) - is_planned(b)   ?:
		       (more > 0) - (more < 0) ?:
						 compare_u64(a->sum->order, b->sum->order);
}

/*
 * Lists the objects that have clearly changed, if they explain most of their cause's change.
 * Waiting that only went from one object to another is no change: names can differ between runs.
 */
static void list_cause(struct listing *list, const struct levels *levels,
		       const struct change *cause)
{
	size_t before = list->count, i;
	const struct change *object;
	double explained = 0;

	for (i = 0; i < levels->objects.count; i++) {
		object = levels->objects.sorted[i];
		if (object->is_clear && change_rise(object) * change_rise(cause) > 0 &&
		    change_is_within(object, cause)) {
			*APPEND(list->items, list->count) = object;
			explained += change_rise(object);
		}
	}
	if (explained / change_rise(cause) >= 0.5)
		return;
	list->count = before;
	*APPEND(list->items, list->count) = cause;
}

/* A small object can get much worse beside a large one of the same cause that stays as it was. */
static void list_hidden_objects(struct listing *list, const struct levels *levels,
				const struct change *cause)
{
	const struct change *object;
	size_t i;

	for (i = 0; i < levels->objects.count; i++) {
		object = levels->objects.sorted[i];
		if (object->is_clear && change_rise(cause) / change_rise(object) >= 0.5 &&
		    change_is_within(object, cause))
			*APPEND(list->items, list->count) = object;
	}
}

static bool is_comparable(const struct comparison *comparison, const struct change *change)
{
	return strcmp(string_of(change, ATTRIBUTE_CAUSE), part_names[PART_ON_CPU]) != 0 ||
	       (comparison->sides[BEFORE].times.start.period_ns &&
		comparison->sides[AFTER].times.start.period_ns);
}

static void make_lists(const struct comparison *comparison, const struct levels *levels,
		       struct listing *worse, struct listing *better, struct listing *unclear)
{
	const struct change *cause;
	struct listing *list;
	size_t i, before;

	for (i = 0; i < levels->causes.count; i++) {
		cause = levels->causes.sorted[i];
		list = change_rise(cause) > 0 ? worse : better;
		before = list->count;
		if (!is_comparable(comparison, cause))
			continue;
		if (cause->is_clear)
			list_cause(list, levels, cause);
		else
			list_hidden_objects(list, levels, cause);
		if (list->count == before)
			*APPEND(unclear->items, unclear->count) = cause;
	}
	if (worse->count)
		qsort(worse->items, worse->count, sizeof(void *), by_importance);
	if (better->count)
		qsort(better->items, better->count, sizeof(void *), by_importance);
}

static void print_sentence(struct report *report, const struct levels *levels, const char *opening,
			   const struct change *change)
{
	struct buffer text = { 0 };

	value_describe(&text, sum_value(change->sums, change->sum, ATTRIBUTE_PROGRAM));
	buffer_add_string(&text,
			  strcmp(string_of(change, ATTRIBUTE_CAUSE), part_names[PART_ON_CPU]) ?
				  " waits " :
				  " runs ");
	add_reason(&text, string_of(change, ATTRIBUTE_CAUSE), object_of(report, change), NULL);
	buffer_printf(&text, ": %s each second, and %s before",
		      rate_text("", change->rates[AFTER]).text,
		      change->of_side[BEFORE] ? rate_text("", change->rates[BEFORE]).text : "none");
	add_place(&text, levels, change);
	layout_line(&report->view, STYLE_HEADING, 0, "%s: %s.", opening, buffer_string(&text));
	buffer_deinit(&text);
}

static void print_heading(struct report *report, const char *heading)
{
	layout_line(&report->view, STYLE_HEADING, LABEL_INDENT, "%9s %9s %9s %6s  %s", "change",
		    "before", "after", "", heading);
}

static void print_change(struct report *report, const struct change *change, struct buffer *label)
{
	struct short_string ratio = { "" };

	if (!change->is_clear)
		ratio = (struct short_string){ "noise" };
	else if (!change->of_side[BEFORE] || !change->of_side[AFTER])
		snprintf(ratio.text, sizeof(ratio.text), "%s",
			 change->of_side[AFTER] ? "new" : "gone");
	else
		snprintf(ratio.text, sizeof(ratio.text),
			 change->rates[AFTER] >= 100 * change->rates[BEFORE] ? "x%.0f" :
			 change_rise(change) > 0			     ? "x%.1f" :
									       "x%.2f",
			 change->rates[AFTER] / change->rates[BEFORE]);
	layout_line(&report->view, change->is_clear ? STYLE_PLAIN : STYLE_FAINT, LABEL_INDENT,
		    "%9s %9s %9s %6s  %s",
		    rate_text(change_rise(change) < 0 ? "-" : "+", change_rise(change)).text,
		    rate_text("", change->rates[BEFORE]).text,
		    rate_text("", change->rates[AFTER]).text, ratio.text, buffer_string(label));
	buffer_deinit(label);
}

static void print_rest(struct report *report, size_t count, size_t shown)
{
	if (count > shown)
		layout_line(&report->view, STYLE_FAINT, LABEL_INDENT, "%*s%s more", LABEL_INDENT,
			    "", human_count(count - shown).text);
}

static void print_list(struct report *report, const struct levels *levels, const char *heading,
		       struct listing *list, size_t most)
{
	const struct change *change;
	size_t i;

	if (list->count)
		print_heading(report, heading);
	for (i = 0; i < list->count && i < most; i++) {
		struct buffer label = { 0 };

		change = list->items[i];
		value_describe(&label, sum_value(change->sums, change->sum, ATTRIBUTE_PROGRAM));
		buffer_add_string(&label, ", ");
		add_cause_and_object(&label, string_of(change, ATTRIBUTE_CAUSE),
				     object_of(report, change), NULL);
		if (change->is_clear)
			add_place(&label, levels, change);
		print_change(report, change, &label);
	}
	print_rest(report, list->count, most);
	free(list->items);
}

static void print_by(struct report *report)
{
	const struct view_options *options = report->view.options;
	size_t most = 4UL * options->top, i, key;
	struct changes changes;

	changes_find(&changes, options->comparison, options->keys, options->nr_keys);
	if (changes.count)
		print_heading(report, "CHANGES, by the keys of --by");
	for (i = 0; i < changes.count && i < most; i++) {
		struct buffer label = { 0 };

		for (key = 0; key < options->nr_keys; key++) {
			buffer_add_string(&label, key ? ", " : "");
			value_describe(&label,
				       sum_value(changes.sorted[i]->sums, changes.sorted[i]->sum,
						 options->keys[key]));
		}
		print_change(report, changes.sorted[i], &label);
	}
	print_rest(report, changes.count, most);
	changes_deinit(&changes);
}

static bool has_objects(const struct comparison *comparison, size_t index)
{
	return comparison->sides[index].times.start.has_objects;
}

static void print_side(struct report *report, const char *name, const struct side *side)
{
	const struct profile_start *start = &side->times.start;

	layout_line(&report->view, STYLE_FAINT, 8, "%-7s %s on %s, from %s%s", name,
		    human_time(side->traced_ns).text, start->host,
		    human_timestamp(profile_realtime(start, side->window.begin_ns), "%F %T %Z",
				    false)
			    .text,
		    side->end.cut_short ? "; it is cut short, and lacks its open waits" : "");
	if (side->end.lost_ns > side->traced_ns / SMALL_LOSS)
		layout_line(&report->view, STYLE_URGENT, 8,
			    "        It lost %s of waiting, so its figures are too low.",
			    human_time(side->end.lost_ns).text);
}

static void print_scope(struct report *report, const struct comparison *comparison)
{
	print_side(report, "Before:", &comparison->sides[BEFORE]);
	print_side(report, "After:", &comparison->sides[AFTER]);
	if (comparison->has_common_programs_only)
		layout_line(
			&report->view, STYLE_PLAIN, 0,
			"One side has the whole system. Of that, only the other side's programs count, with all their processes.");
	if (has_objects(comparison, BEFORE) != has_objects(comparison, AFTER))
		layout_line(
			&report->view, STYLE_URGENT, 0,
			"Only one side knows objects, so a wait for the network may count as idle on the other.");
}

static void print_findings(struct report *report, const struct side *side, const struct side *other,
			   const char *if_alone, const char *if_shared)
{
	const char *label;
	size_t i;

	for (i = 0; i < min_u64(side->nr_findings, MAX_FINDINGS_SHOWN); i++) {
		label = side_has_finding(other, &side->findings[i]) ? if_shared : if_alone;
		if (label)
			layout_line(&report->view, STYLE_PLAIN, 3, "%s: %s", label,
				    side->findings[i].brief);
	}
}

void report_print_comparison(struct report *report)
{
	static const enum attribute_id keys[] = { ATTRIBUTE_PROGRAM, ATTRIBUTE_CAUSE,
						  ATTRIBUTE_OBJECT, ATTRIBUTE_PLACE };
	const struct comparison *comparison = report->view.options->comparison;
	struct listing worse = { 0 }, better = { 0 }, unclear = { 0 };
	struct levels levels;

	if (!comparison)
		return;
	if (!comparison->sides[AFTER].traced_ns) {
		layout_line(
			&report->view, STYLE_ALARM, 0,
			"There is no time to compare with the baseline: check --from and --to.");
		return;
	}
	print_findings(report, &comparison->sides[AFTER], &comparison->sides[BEFORE], "New finding",
		       NULL);
	report_compare_services(report);
	changes_find(&levels.causes, comparison, keys, 2);
	changes_find(&levels.objects, comparison, keys,
		     has_objects(comparison, BEFORE) == has_objects(comparison, AFTER) ? 3 : 2);
	changes_find(&levels.places, comparison, keys, 4);
	make_lists(comparison, &levels, &worse, &better, &unclear);
	if (worse.count)
		print_sentence(report, &levels, "Worse", worse.items[0]);
	else if (better.count)
		print_sentence(report, &levels, "Nothing got worse. Better", better.items[0]);
	else
		layout_line(&report->view, STYLE_HEADING, 0, "Nothing changed by more than noise.");
	print_findings(report, &comparison->sides[AFTER], &comparison->sides[BEFORE], NULL,
		       "Found before too");
	print_findings(report, &comparison->sides[BEFORE], &comparison->sides[AFTER],
		       "No longer found", NULL);
	print_scope(report, comparison);
	print_list(report, &levels, "WORSE, in waiting each second", &worse,
		   report->view.options->top);
	print_list(report, &levels, "BETTER", &better, report->view.options->top);
	print_list(report, &levels, "NO CLEAR CHANGE", &unclear, MOST_UNCLEAR);
	if (report->view.options->nr_keys)
		print_by(report);
	layout_line(&report->view, STYLE_HEADING, 0, "AFTER, by itself:");
	changes_deinit(&levels.places);
	changes_deinit(&levels.objects);
	changes_deinit(&levels.causes);
}
