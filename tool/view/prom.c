// SPDX-License-Identifier: GPL-2.0
/* Counters for Prometheus. No series depends on a thread or a stack, so their number is bounded. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model/service.h"
#include "util/text.h"
#include "view/view.h"

#define MAX_LISTENERS 256

static const struct {
	uint64_t ns;
	const char *text;
} bounds[] = {
	{ 100 * NS_PER_US, "0.0001" },
	{ 250 * NS_PER_US, "0.00025" },
	{ 500 * NS_PER_US, "0.0005" },
	{ NS_PER_MS, "0.001" },
	{ 2500 * NS_PER_US, "0.0025" },
	{ 5 * NS_PER_MS, "0.005" },
	{ 10 * NS_PER_MS, "0.01" },
	{ 25 * NS_PER_MS, "0.025" },
	{ 50 * NS_PER_MS, "0.05" },
	{ 100 * NS_PER_MS, "0.1" },
	{ 250 * NS_PER_MS, "0.25" },
	{ 500 * NS_PER_MS, "0.5" },
	{ NS_PER_S, "1" },
	{ 2500 * NS_PER_MS, "2.5" },
	{ 5 * NS_PER_S, "5" },
	{ 10 * NS_PER_S, "10" },
	{ UINT64_MAX, "+Inf" },
};

struct listener {
	uint64_t up_to[ARRAY_SIZE(bounds)];
	uint64_t total_ns;
	uint64_t queued_ns;
};

struct prom {
	struct view view;
	struct sums by_cause; /* of all profiles, which works because causes are interned */
	struct map listeners; /* by name, of all profiles */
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

static void add_value_in_seconds(struct view *view, uint64_t ns)
{
	buffer_printf(&view->out, "%llu.%09llu\n", ns / NS_PER_S, ns % NS_PER_S);
}

static void add_seconds(struct view *view, const char *name, const char *key, const char *value,
			uint64_t ns)
{
	open_series(view, name, key, value);
	add_value_in_seconds(view, ns);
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

static void count_requests(struct prom *prom, const struct service *service)
{
	const char *name = on_host(service->owner, service->endpoint.name);
	struct listener *listener = map_find(&prom->listeners, name, strlen(name));
	size_t i;

	if (service->endpoint.is_peer || !service->counts.answered ||
	    !service_is_request_and_answer(service) ||
	    (!listener && prom->listeners.count == MAX_LISTENERS))
		return;
	listener = map_get(&prom->listeners, name, strlen(name), sizeof(*listener), NULL);
	for (i = 0; i < ARRAY_SIZE(bounds); i++)
		listener->up_to[i] += histogram_range(&service->lengths, 0, bounds[i].ns).count;
	listener->total_ns += service->counts.total_ns;
	listener->queued_ns += service->counts.queued_ns;
}

/* @bound may be NULL. A user's label with one of the histogram's own names is left out. */
static void open_listener(struct view *view, const char *name, const struct listener *listener,
			  const char *bound)
{
	const struct labels *labels = &view->start.labels;
	const struct label *label;

	buffer_printf(&view->out, "offcpu_request_%s{", name);
	add_label(&view->out, "listener", map_key(listener));
	for (label = labels->items; label < labels->items + labels->count; label++)
		if (strcmp(label->key, "listener") != 0 && strcmp(label->key, "le") != 0)
			add_label(&view->out, label->key, label->value);
	if (bound)
		add_label(&view->out, "le", bound);
	buffer_add_string(&view->out, "} ");
}

static void add_listeners(struct prom *prom)
{
	struct listener **sorted = map_sorted(&prom->listeners, map_by_string);
	struct view *view = &prom->view;
	size_t i, j;

	buffer_add_string(
		&view->out,
		"# HELP offcpu_request_duration_seconds From a request's arrival to the end of its answer.\n"
		"# TYPE offcpu_request_duration_seconds histogram\n");
	for (i = 0; i < prom->listeners.count; i++) {
		for (j = 0; j < ARRAY_SIZE(bounds); j++) {
			open_listener(view, "duration_seconds_bucket", sorted[i], bounds[j].text);
			buffer_printf(&view->out, "%" PRIu64 "\n", sorted[i]->up_to[j]);
		}
		open_listener(view, "duration_seconds_sum", sorted[i], NULL);
		add_value_in_seconds(view, sorted[i]->total_ns);
		open_listener(view, "duration_seconds_count", sorted[i], NULL);
		buffer_printf(&view->out, "%" PRIu64 "\n", sorted[i]->up_to[j - 1]);
	}
	open_metric(view, "request_queued_seconds_total",
		    "Time of requests before they were read.");
	for (i = 0; i < prom->listeners.count; i++) {
		open_listener(view, "queued_seconds_total", sorted[i], NULL);
		add_value_in_seconds(view, sorted[i]->queued_ns);
	}
	free(sorted);
}

static void prom_end(struct view *view, const struct profile_end *end)
{
	struct prom *prom = (struct prom *)view;
	const char *name;
	size_t i;

	for (i = 0; view->start.has_chains && i < view->profile->explanation->nr_services; i++)
		count_requests(prom, view->profile->explanation->services[i]);
	profile_end_add(&prom->end, end);
	prom->end.duration_ns -= end->duration_ns - profile_whole_ns(view->profile, end);
	add_causes(prom);
	if (prom->listeners.count)
		add_listeners(prom);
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
	map_clear(&((struct prom *)view)->listeners);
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
