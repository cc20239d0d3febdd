// SPDX-License-Identifier: GPL-2.0
/* Counters for Prometheus. No series depends on a thread or a stack, so their number is bounded. */
#include <stdlib.h>
#include <string.h>

#include "model/sums.h"
#include "util/text.h"
#include "view/view.h"

struct prom {
	struct view view;
	struct sums by_cause; /* of all profiles, which works because causes are interned */
	struct offcpu_totals totals;
	struct profile_end end;
};

static void prom_start(struct view *view, const struct profile_start *start)
{
	struct sums *sums = &((struct prom *)view)->by_cause;
	const struct event none = { 0 };
	size_t i;

	sums->profile = view->profile;
	SUMS_ADD_KEYS(sums, ATTRIBUTE_CAUSE);
	/* A series that first shows with a value has no rate for that step. */
	for (i = 0; i < view->options->nr_causes; i++)
		sums_add(sums, &(struct share){ &none, .cause = view->options->causes[i] });
}

static void prom_event(struct view *view, const struct event *event)
{
	struct share shares[2];
	size_t count = event_shares(event, WEIGHT_ANY, shares);

	/* A wait counts once: under its main cause, and in the interval in which it ends. */
	shares[1].count = 0;
	if (event->open_end)
		shares[0].count = 0;
	while (count--)
		sums_add(&((struct prom *)view)->by_cause, &shares[count]);
}

static void prom_thread(struct view *view, const struct thread_totals *thread)
{
	totals_add(&((struct prom *)view)->totals, &thread->totals);
}

static void add_label(struct buffer *out, const char *key, const char *value)
{
	struct buffer plain = { 0 };
	const char *next;

	buffer_printf(out, "%s%s=\"", out->data[out->size - 1] == '{' ? "" : ",", key);
	add_plain(&plain, value, "");
	for (next = buffer_string(&plain); *next; next++)
		buffer_printf(out, "%s%c", *next == '"' || *next == '\\' ? "\\" : "", *next);
	buffer_add_string(out, "\"");
	buffer_deinit(&plain);
}

/* @key may be NULL. */
static void open_series(struct view *view, const char *name, const char *key, const char *value)
{
	const struct labels *labels = &view->start.labels;
	bool any = key || labels->count;
	size_t i;

	buffer_printf(&view->out, "offcpu_%s%s", name, any ? "{" : "");
	if (key)
		add_label(&view->out, key, value);
	for (i = 0; i < labels->count; i++)
		add_label(&view->out, labels->items[i].key, labels->items[i].value);
	buffer_add_string(&view->out, any ? "} " : " ");
}

static void add_seconds(struct view *view, const char *name, const char *key, const char *value,
			uint64_t ns)
{
	open_series(view, name, key, value);
	buffer_printf(&view->out, "%llu.%09llu\n", ns / NS_PER_S, ns % NS_PER_S);
}

static const char *open_metric(struct view *view, const char *name, const char *help)
{
	buffer_printf(&view->out, "# HELP offcpu_%s %s\n# TYPE offcpu_%s %s\n", name, help, name,
		      ends_with(name, "_total") ? "counter" : "gauge");
	return name;
}

static void add_metric(struct view *view, const char *name, const char *help, uint64_t ns)
{
	add_seconds(view, open_metric(view, name, help), NULL, NULL, ns);
}

static const char *cause_of(const struct sum *sum)
{
	return ((const struct value *)map_key(sum))->string;
}

static int by_cause(const void *left, const void *right)
{
	return strcmp(cause_of(*(void *const *)left), cause_of(*(void *const *)right));
}

static void add_causes(struct prom *prom)
{
	struct sum **sorted = map_sorted(&prom->by_cause.rows, by_cause);
	struct view *view = &prom->view;
	const char *name;
	size_t i;

	name = open_metric(view, "cause_seconds_total",
			   "Time of all traced threads, by its cause.");
	for (i = 0; i < prom->by_cause.rows.count; i++)
		add_seconds(view, name, "cause", cause_of(sorted[i]), sorted[i]->weight);
	name = open_metric(view, "waits_total", "Waits that have ended; short ones are estimated.");
	for (i = 0; i < prom->by_cause.rows.count; i++) {
		open_series(view, name, "cause", cause_of(sorted[i]));
		buffer_printf(&view->out, "%.0f\n", sorted[i]->count);
	}
	free(sorted);
}

static void prom_end(struct view *view, const struct profile_end *end)
{
	struct prom *prom = (struct prom *)view;
	const char *name;

	profile_end_add(&prom->end, end);
	prom->end.duration_ns -= end->duration_ns - profile_whole_ns(view->profile, end);
	add_causes(prom);
	name = open_metric(view, "thread_seconds_total", "Exact time of all traced threads.");
	add_seconds(view, name, "part", "oncpu", prom->totals.oncpu_ns);
	add_seconds(view, name, "part", "sleep", prom->totals.sleep_ns);
	add_seconds(view, name, "part", "runq", prom->totals.runq_ns);
	add_metric(view, "filtered_seconds_total", "Waiting that the options left out.",
		   prom->totals.filtered_ns);
	add_metric(view, "lost_seconds_total", "Waiting whose records found no room.",
		   prom->end.lost_ns);
	add_metric(view, "traced_seconds_total", "How long the trace has run.",
		   prom->end.duration_ns);
	add_metric(view, "end_timestamp_seconds", "When these figures were current.",
		   view->start.realtime_ns + end->duration_ns);
}

static void prom_deinit(struct view *view)
{
	sums_deinit(&((struct prom *)view)->by_cause);
}

const struct view_type prom_view = {
	.name = "prom",
	.extension = ".prom",
	.help = "totals by cause, for node_exporter's textfile collector",
	.whole_file = true,
	.cumulative = true,
	.size = sizeof(struct prom),
	.start = prom_start,
	.event = prom_event,
	.thread = prom_thread,
	.end = prom_end,
	.deinit = prom_deinit,
};
