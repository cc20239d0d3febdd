// SPDX-License-Identifier: GPL-2.0
/* Histograms of the lengths of waits, in powers of two, with the waits and the time in each. */
#include <stdlib.h>

#include "model/sums.h"
#include "view/report/layout.h"

#define NUMBERS_WIDTH 50
#define MOST_BAR_WIDTH 40
#define LEAST_BAR_WIDTH 8

struct classes {
	uint64_t ns[NR_LENGTH_CLASSES];
	double counts[NR_LENGTH_CLASSES];
};

struct hist {
	struct view view;
	struct sums sums;
	struct map classes; /* by the address of their sum */
	uint64_t open_ns;
	uint64_t dormant_ns;
	uint64_t idle_ns;
	uint64_t on_cpu_ns;
};

static void add_share(struct hist *hist, const struct share *share)
{
	const struct sum *sum = sums_add(&hist->sums, share);
	struct classes *classes = map_get(&hist->classes, &sum, sizeof(void *), sizeof(*classes),
					  NULL);
	unsigned int index = length_class(share->weights[WEIGHT_TOTAL], share->count);

	classes->ns[index] += share->weights[WEIGHT_TOTAL];
	classes->counts[index] += share->count;
	hist->open_ns += event_is_open(share->event) ? share->weights[WEIGHT_TOTAL] : 0;
}

static void hist_event(struct view *view, const struct event *event)
{
	struct hist *hist = (struct hist *)view;
	struct share shares[2];
	size_t count = event_shares(event, hist->sums.weight, shares), i;
	uint64_t ns;

	for (i = 0; i < count; i++) {
		ns = shares[i].weights[WEIGHT_TOTAL];
		if (event_is_on_cpu(event))
			hist->on_cpu_ns += ns;
		else if (event->is_dormant)
			hist->dormant_ns += ns;
		else if (!strcmp(shares[i].cause, CAUSE_IDLE) && !hist->view.options->wants_idle)
			hist->idle_ns += ns;
		else
			add_share(hist, &shares[i]);
	}
}

static void hist_start(struct view *view, const struct profile_start *start)
{
	struct hist *hist = (struct hist *)view;

	sums_init(&hist->sums, view->profile, view->options->weight);
	hist->sums.has_lengths = true;
	sums_add_keys(&hist->sums, view->options->keys, view->options->nr_keys);
	if (!view->options->nr_keys)
		SUMS_ADD_KEYS(&hist->sums, ATTRIBUTE_CAUSE);
}

static struct short_string count_text(double count)
{
	return human_count(count < (double)INT64_MAX ? (uint64_t)(count + 0.5) : INT64_MAX);
}

static uint64_t least_ns_of(size_t index)
{
	return index ? NS_PER_US << min_u64(index - 1, NR_LENGTH_CLASSES - 3) : 0;
}

static double size_of(const struct hist *hist, const struct classes *classes, size_t index)
{
	return hist->sums.weight == WEIGHT_COUNT ? classes->counts[index] :
						   (double)classes->ns[index];
}

static void print_classes(struct hist *hist, const struct sum *sum, const struct classes *classes)
{
	size_t room = max_u64(hist->view.width, NUMBERS_WIDTH + LEAST_BAR_WIDTH) - NUMBERS_WIDTH;
	size_t first = NR_LENGTH_CLASSES, last = 0, width = min_u64(room, MOST_BAR_WIDTH), i;
	char bar[MOST_BAR_WIDTH];
	double peak = 1e-9;

	memset(bar, '#', sizeof(bar));
	for (i = 0; i < NR_LENGTH_CLASSES; i++) {
		if (!classes->ns[i] && classes->counts[i] <= 0)
			continue;
		first = min_u64(first, i);
		last = i;
		peak = size_of(hist, classes, i) > peak ? size_of(hist, classes, i) : peak;
	}
	buffer_printf(&hist->view.out, "%8s %10s %11s %8s %6s\n", "from", "under", "waits", "total",
		      "share");
	for (i = first; i <= last; i++)
		buffer_printf(&hist->view.out, "%8s %10s %11s %8s %6s |%.*s\n",
			      human_time(least_ns_of(i)).text, human_time(least_ns_of(i + 1)).text,
			      count_text(classes->counts[i]).text, human_time(classes->ns[i]).text,
			      percent(classes->ns[i], sum->weights[WEIGHT_TOTAL]).text,
			      (int)(size_of(hist, classes, i) / peak * (double)width + 0.5), bar);
}

static void print_histogram(struct hist *hist, const struct sum *sum)
{
	const struct sums *sums = &hist->sums;
	struct buffer name = { 0 };
	size_t i;

	for (i = 0; i < sums->nr_keys; i++) {
		buffer_printf(&name, "%s%s ", i ? ", " : "", attributes[sums->keys[i]].name);
		value_describe(&name, sum_value(sums, sum, sums->keys[i]));
	}
	layout_line(&hist->view, STYLE_HEADING, 2, "%s: %s in %s wait%s; p50 %s, p99 %s, max %s",
		    buffer_string(&name), human_time(sum->weights[WEIGHT_TOTAL]).text,
		    count_text(sum->count).text, sum->count < 1.5 ? "" : "s",
		    human_time(histogram_percentile(&sum->lengths, 50)).text,
		    human_time(histogram_percentile(&sum->lengths, 99)).text,
		    human_time(sum->lengths.max_ns).text);
	print_classes(hist, sum, map_find(&hist->classes, &sum, sizeof(void *)));
	buffer_deinit(&name);
}

static void print_note(struct hist *hist, uint64_t ns, const char *what)
{
	if (ns)
		layout_line(&hist->view, STYLE_FAINT, 10, "%8s  %s", human_time(ns).text, what);
}

static void hist_end(struct view *view, const struct profile_end *end)
{
	struct hist *hist = (struct hist *)view;
	uint64_t shown_ns = 0, rest_ns = 0;
	struct buffer title = { 0 };
	struct sum **sorted;
	size_t i;

	add_title(&title, view, end);
	layout_line(view, STYLE_HEADING, 2, "Lengths of waits on %s", buffer_string(&title));
	sorted = sums_heaviest_first(&hist->sums);
	for (i = 0; i < hist->sums.rows.count; i++) {
		*(i < MAX_OBJECTS_SHOWN ? &shown_ns : &rest_ns) += sorted[i]->weights[WEIGHT_TOTAL];
		if (i < MAX_OBJECTS_SHOWN)
			print_histogram(hist, sorted[i]);
	}
	layout_line(view, STYLE_HEADING, 10, "%8s  in these histograms", human_time(shown_ns).text);
	print_note(hist, rest_ns, "in lighter ones, which are not shown");
	print_note(hist, hist->idle_ns, "idle (--cause idle shows it)");
	print_note(hist, hist->dormant_ns, "dormant: asleep through the whole trace");
	print_note(hist, hist->on_cpu_ns, "on-CPU samples, which have no length");
	print_note(hist, end->lost_ns, "lost");
	if (hist->open_ns)
		layout_line(
			view, STYLE_FAINT, 0,
			"Waits that the start or the end has cut count with their shorter length: %s.",
			human_time(hist->open_ns).text);
	buffer_add_string(&view->out, "\n");
	buffer_deinit(&title);
	free(sorted);
}

static void hist_deinit(struct view *view)
{
	struct hist *hist = (struct hist *)view;

	sums_deinit(&hist->sums);
	map_clear(&hist->classes);
}

const struct view_type hist_view = {
	.name = "hist",
	.help = "histograms of the waits' lengths, by cause or --by",
	.size = sizeof(struct hist),
	.start = hist_start,
	.event = hist_event,
	.end = hist_end,
	.deinit = hist_deinit,
};
