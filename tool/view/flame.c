// SPDX-License-Identifier: GPL-2.0
/* One HTML file: the page, the profile as JSON, and the scripts that draw it. */
#include <stdlib.h>

#include "analysis/changes.h"
#include "model/cell_sampler.h"
#include "model/chain.h"
#include "model/thin.h"
#include "util/embed.h"
#include "view/folded_key.h"
#include "view/json_writer.h"
#include "view/page/data.h"

#define MAX_DATA_SIZE 9000000
#define MAX_LONG_WAITS 8000
/* Thinning stops here: what is left is the size of single names and stacks. */
#define LEAST_KEPT 100
#define MAX_IN_SAMPLE 512
#define LEAST_IN_SAMPLE 2
/* The report must not wrap the finding. */
#define REPORT_WIDTH 100000

EMBED(page_html, "tool/view/page/page.html");
EMBED(page_words, "tool/view/page/words.js");
EMBED(page_data, "tool/view/page/data.js");
EMBED(page_sums, "tool/view/page/sums.js");
EMBED(page_changes, "tool/view/page/changes.js");
EMBED(page_chains, "tool/view/page/chains.js");
EMBED(page_wait_graph, "tool/view/page/wait_graph.js");
EMBED(page_requests, "tool/view/page/requests.js");
EMBED(page_state, "tool/view/page/state.js");
EMBED(page_chart, "tool/view/page/chart.js");
EMBED(page_flame, "tool/view/page/flame.js");
EMBED(page_panels, "tool/view/page/panels.js");
EMBED(page_heat_map, "tool/view/page/heat_map.js");
EMBED(page_waterfall, "tool/view/page/waterfall.js");
EMBED(page_findings, "tool/view/page/findings.js");
EMBED(page_main, "tool/view/page/main.js");

struct flame {
	struct view view;
	struct view *report; /* for its first paragraph */
	struct time_sums waits;
	/* Short waits give their weight to the chains that were seen, so only chains use these. */
	struct time_sums pieces;
	struct time_sums baseline;
	struct long_waits long_waits;
	struct offcpu_totals totals;
};

static void init_sums(const struct view *view, struct time_sums *sums)
{
	enum attribute_id keys[NR_ATTRIBUTES];
	size_t i;

	time_sums_init(sums, view->profile, view->options->weight, &view->start);
	folded_sums_init(&sums->sums, view);
	sums_add_keys(&sums->sums, keys, attributes_with(USE_IN_BY, keys));
	sums->has_details = true;
	for (i = 0; i < view->options->nr_keys; i++)
		sums->kept_keys |= key_bit(view->options->keys[i]);
}

static void flame_start(struct view *view, const struct profile_start *start)
{
	struct flame *flame = (struct flame *)view;

	init_sums(view, &flame->waits);
	init_sums(view, &flame->pieces);
	flame->report = view_create(&report_view, view->options);
	flame->report->width = REPORT_WIDTH;
	view_start(flame->report, view->profile);
}

static void flame_event(struct view *view, const struct event *event)
{
	const struct main_chain *heaviest = explanation_main_chain(view->profile->explanation,
								   event);
	struct flame *flame = (struct flame *)view;
	struct event explained = *event;

	/* A comparison has added the event up already. */
	if (view->options->comparison)
		time_sums_extend(&flame->waits, event->time_ns);
	else
		time_sums_add_event(&flame->waits, event);
	explained.chain = heaviest ? heaviest->chain : NULL;
	long_waits_add(&flame->long_waits, &explained, flame->waits.bin_ns);
}

static void flame_piece(struct view *view, const struct event *piece)
{
	time_sums_add_event(&((struct flame *)view)->pieces, piece);
}

static void flame_thread(struct view *view, const struct thread_totals *thread)
{
	struct flame *flame = (struct flame *)view;

	totals_add(&flame->totals, &thread->totals);
}

/* The report's first paragraph. The page makes its own comparison, so of that only the scope is left. */
static void write_summary(struct flame *flame, const struct profile_end *end)
{
	char *text, *stop;

	report_view.end(flame->report, end);
	text = buffer_string(&flame->report->out);
	if (flame->view.options->comparison && strstr(text, "\nBefore: "))
		text = strstr(text, "\nBefore: ") + 1;
	stop = strstr(text, "\n\n");
	if (stop)
		*stop = '\0';
	add_string(&flame->view.out, "summary", text);
}

static void write_rules(struct buffer *out)
{
	open_object(out, "rules");
	buffer_printf(out, "\"rate\":%g,\"ratio\":%g", CHANGE_LEAST_RATE, CHANGE_LEAST_RATIO);
	add_number(out, "samplingErrors", CHANGE_SAMPLING_ERRORS);
	add_number(out, "batchErrors", CHANGE_BATCH_ERRORS);
	add_number(out, "batches", NR_BATCHES);
	add_number(out, "suddenRatio", CHANGE_SUDDEN_RATIO);
	add_number(out, "stall", CHANGE_LEAST_STALL_NS);
	close_object(out);
}

static void write_facts(struct flame *flame, const struct profile_end *end)
{
	struct buffer *out = &flame->view.out, title = { 0 };
	const struct view *view = &flame->view;

	add_title(&title, view, end);
	add_string(out, "title", buffer_string(&title));
	write_summary(flame, end);
	add_string(out, "weight", weight_names[view->options->weight]);
	add_number(out, "filtered", flame->totals.filtered_ns);
	add_number(out, "lost", end->lost_ns);
	add_bool(out, "cutShort", end->cut_short);
	add_bool(out, "hideIdle", view->start.system_wide && !view->options->wants_idle);
	add_string(out, "by",
		   view->options->nr_keys ? attributes[view->options->keys[0]].name : NULL);
	add_number(out, "byFrames", view->options->nr_keys);
	add_bool(out, "wantsIdle", view->options->wants_idle);
	write_rules(out);
	buffer_deinit(&title);
}

static void find_parts(struct flame *flame, const struct profile_end *end,
		       struct page_contents *contents)
{
	const struct comparison *comparison = flame->view.options->comparison;
	struct time_sums *copies[NR_SIDES] = { &flame->baseline, &flame->waits };
	const struct side *side;

	if (!comparison)
		contents->parts[contents->nr_parts++] = (struct page_part){
			&flame->waits, flame->view.profile, profile_window(&flame->view.start, end)
		};
	for (; comparison && contents->nr_parts < NR_SIDES; contents->nr_parts++) {
		side = &comparison->sides[contents->nr_parts];
		time_sums_deinit(copies[contents->nr_parts]);
		time_sums_copy(copies[contents->nr_parts], &side->details);
		contents->parts[contents->nr_parts] = (struct page_part){
			copies[contents->nr_parts], &side->times, side->window
		};
	}
}

/* Leaves about @target of each @size. Returns whether anything was left to thin. */
static bool thin_sums(struct time_sums *sums, uint64_t target, size_t size)
{
	size_t rows = sums->sums.rows.count, cells = sums->cells.count;

	/* Cells go first, because the rows have the exact totals. */
	if (rows > cells / 8)
		thin_rows(sums, max_u64(scale(rows, target, size), LEAST_KEPT));
	thin_cells(sums, max_u64(scale(cells, target, size), 2 * MAX_BINS));
	return sums->sums.rows.count < rows || sums->cells.count < cells;
}

static bool thin_count(size_t *count, size_t least, uint64_t target, size_t size)
{
	if (*count <= least)
		return false;
	*count = max_u64(scale(*count, target, size), least);
	return true;
}

/* A span has the same bins in the waits and in their pieces. */
static void align_bins(struct time_sums *one, struct time_sums *other)
{
	while (one->bin_ns != other->bin_ns)
		time_sums_widen_bins(one->bin_ns < other->bin_ns ? one : other);
}

static bool thin(struct page_contents *contents, size_t size)
{
	/* A little more than seems needed, or each round would gain less than the last. */
	uint64_t target = min_u64(MAX_DATA_SIZE - MAX_DATA_SIZE / 20, size - size / 10);
	bool has_thinned = thin_count(&contents->nr_long_waits, LEAST_KEPT, target, size);
	size_t i;

	for (i = 0; i < contents->nr_parts; i++)
		has_thinned |= thin_sums(contents->parts[i].waits, target, size);
	if (!contents->pieces)
		return has_thinned;
	has_thinned |= thin_sums(contents->pieces, target, size);
	has_thinned |= thin_count(&contents->most_in_sample, LEAST_IN_SAMPLE, target, size);
	align_bins(contents->pieces, contents->parts[0].waits);
	return has_thinned;
}

static void write_data(struct flame *flame, const struct profile_end *end)
{
	struct buffer *out = &flame->view.out;
	struct page_contents contents = { .duration_ns = profile_recorded_ns(flame->view.profile,
									     end) };
	size_t start = out->size, i;

	cell_sampler_flush(&flame->waits);
	cell_sampler_flush(&flame->pieces);
	find_parts(flame, end, &contents);
	for (i = 0; i < contents.nr_parts; i++) {
		time_sums_extend(contents.parts[i].waits, contents.parts[i].window.end_ns);
		thin_objects(contents.parts[i].waits, MAX_OBJECTS_SHOWN);
	}
	if (flame->view.start.has_chains) {
		contents.pieces = &flame->pieces;
		contents.most_in_sample = MAX_IN_SAMPLE;
		thin_objects(&flame->pieces, MAX_OBJECTS_SHOWN);
		align_bins(&flame->pieces, &flame->waits);
	}
	contents.long_waits = long_waits_sorted(&flame->long_waits, &contents.nr_long_waits);
	contents.nr_long_waits = min_u64(contents.nr_long_waits, MAX_LONG_WAITS);
	do {
		out->size = start;
		page_write_data(out, &flame->view, &contents);
	} while (out->size - start > MAX_DATA_SIZE && thin(&contents, out->size - start));
	add_bool(out, "hasAllWaits", contents.nr_long_waits == flame->long_waits.offered);
	free(contents.long_waits);
}

static void flame_end(struct view *view, const struct profile_end *end)
{
	const char *const scripts[] = { page_words,	page_data,     page_sums,
					page_changes,	page_chains,   page_wait_graph,
					page_requests,	page_state,    page_chart,
					page_flame,	page_panels,   page_heat_map,
					page_waterfall, page_findings, page_main };
	struct flame *flame = (struct flame *)view;
	size_t i;

	buffer_printf(&view->out, "%s<script type=\"application/json\" id=\"profile\">{",
		      page_html);
	write_facts(flame, end);
	write_data(flame, end);
	buffer_add_string(&view->out, "}</script>\n<script>\n\"use strict\";\n");
	for (i = 0; i < ARRAY_SIZE(scripts); i++)
		buffer_add_string(&view->out, scripts[i]);
	buffer_add_string(&view->out, "</script>\n");
}

static void flame_deinit(struct view *view)
{
	struct flame *flame = (struct flame *)view;

	view_destroy(flame->report);
	time_sums_deinit(&flame->waits);
	time_sums_deinit(&flame->pieces);
	time_sums_deinit(&flame->baseline);
	long_waits_deinit(&flame->long_waits);
}

const struct view_type flame_view = {
	.name = "flame",
	.extension = ".html",
	.help = "one offline page: over time, flame graph and tables",
	.whole_file = true,
	.compares = true,
	.shows_findings = true,
	.size = sizeof(struct flame),
	.start = flame_start,
	.event = flame_event,
	.piece = flame_piece,
	.thread = flame_thread,
	.end = flame_end,
	.deinit = flame_deinit,
};
