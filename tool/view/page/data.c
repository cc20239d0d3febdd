// SPDX-License-Identifier: GPL-2.0
/* Tables are written by column, and names by number, because that keeps the page small. */
#include <math.h>
#include <stdlib.h>

#include "analysis/changes.h"
#include "model/thin.h"
#include "view/json_writer.h"
#include "view/page/data.h"
#include "view/page/findings.h"
#include "view/page/requests.h"

#define FLAGS_SHIFT 6

struct row {
	const struct sums *sums;
	const struct sum *sum;
	bool is_for_long_wait; /* it then has no weight */
};

struct writer {
	struct buffer *out;
	const struct view *view;
	struct row *rows;
	size_t nr_rows;
	struct page_names names;
	struct page_chains chains;
};

static uint64_t get_node(struct writer *writer, const struct row *row, enum attribute_id id)
{
	struct frame_visitor visitor = page_begin_stack(&writer->names);

	folded_sum_visit(writer->view, row->sums, row->sum, &visitor);
	return writer->names.node->number;
}

static uint64_t get_chain(struct writer *writer, const struct row *row, enum attribute_id id)
{
	const struct chain *chain = folded_sum_chain(writer->view, row->sums, row->sum);

	return chain ? page_chains_number(&writer->chains, chain) : 0;
}

static uint64_t get_weight(struct writer *writer, const struct row *row, enum attribute_id id)
{
	return row->is_for_long_wait ? 0 : row->sum->weight;
}

static uint64_t rounded(double value)
{
	return value < 0x1p63 ? (uint64_t)(value + 0.5) : INT64_MAX;
}

static uint64_t get_count(struct writer *writer, const struct row *row, enum attribute_id id)
{
	return row->is_for_long_wait ? 0 : rounded(row->sum->count * WEIGHT_OF_ONE);
}

static uint64_t get_own_part(struct writer *writer, const struct row *row, enum attribute_id id)
{
	double count = row->sum->count * WEIGHT_OF_ONE;

	return count > 0 ? rounded(100 * (double)row->sum->weights[WEIGHT_COUNT] / count) : 0;
}

static uint64_t get_error(struct writer *writer, const struct row *row, enum attribute_id id)
{
	double ns = (double)(row->sum->weights[WEIGHT_TOTAL] ?: 1);

	return rounded(sqrt(row->sum->variance) * (double)row->sum->weight / ns);
}

static uint64_t get_value(struct writer *writer, const struct row *row, enum attribute_id id)
{
	struct value value = sum_value(row->sums, row->sum, id);
	const struct comparison *comparison = writer->view->options->comparison;

	if (comparison && id == ATTRIBUTE_OBJECT)
		value.string = generalizer_object(&comparison->generalizer, value.string);
	if (id == ATTRIBUTE_CAUSE)
		page_note_cause(&writer->names, value.string);
	return page_name_of_value(&writer->names, value);
}

/* A column whose numbers are all the same is written as that number. */
static void write_column(struct writer *writer, const char *name, enum attribute_id id,
			 uint64_t (*get)(struct writer *, const struct row *, enum attribute_id))
{
	struct buffer *out = writer->out;
	uint64_t first = 0, number;
	bool varies = false;
	size_t start, i;

	add_key(out, name);
	start = out->size;
	for (i = 0; i < writer->nr_rows; i++) {
		number = get(writer, &writer->rows[i], id);
		first = i ? first : number;
		varies |= number != first;
		buffer_add_string(out, i ? "," : "[");
		add_decimal(out, number);
	}
	buffer_add_string(out, "]\n");
	if (!varies) {
		out->size = start;
		add_decimal(out, first);
	}
}

static void write_rows(struct writer *writer, uint64_t dropped_keys)
{
	enum attribute_id keys[NR_ATTRIBUTES];
	size_t count = attributes_with(USE_IN_BY, keys), i;
	struct buffer *out = writer->out;

	open_object(out, "rows");
	add_number(out, "length", writer->nr_rows);
	write_column(writer, "node", 0, get_node);
	write_column(writer, "weight", 0, get_weight);
	write_column(writer, "count", 0, get_count);
	write_column(writer, "own", 0, get_own_part);
	write_column(writer, "error", 0, get_error);
	write_column(writer, "chain", 0, get_chain);
	close_object(out);
	open_object(out, "keys");
	for (i = 0; i < count; i++)
		if (!(dropped_keys & key_bit(keys[i])))
			write_column(writer, attributes[keys[i]].name, keys[i], get_value);
	close_object(out);
	open_object(out, "droppedKeys");
	for (i = 0; i < count; i++)
		add_flag(out, attributes[keys[i]].name, dropped_keys & key_bit(keys[i]));
	close_object(out);
}

static int by_time(const void *left, const void *right)
{
	const struct cell *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(a->key.first, b->key.first)			     ?:
		       compare_u64(a->key.sum->order, b->key.sum->order)     ?:
		       compare_u64(a->key.last, b->key.last)		     ?:
		       compare_u64(a->key.length_class, b->key.length_class) ?:
		       compare_u64(a->key.flags, b->key.flags);
}

/* A shorter wait decides no comparison, so its length is left out. */
static uint64_t longest_us(const struct cell *cell)
{
	double ns = cell->longest_ns;

	return ns * CHANGE_SUDDEN_RATIO < CHANGE_LEAST_STALL_NS ? 0 : rounded(ns / NS_PER_US);
}

/* Most counts are small whole numbers, and printf() is slow. */
static void add_count(struct buffer *out, double count, int digits)
{
	buffer_add_string(out, ",");
	if (count == (double)rounded(count))
		add_decimal(out, rounded(count));
	else
		buffer_printf(out, "%.*g", digits, count);
}

static void write_cells(struct buffer *out, const struct time_sums *waits)
{
	const struct cell **cells = map_sorted(&waits->cells, by_time), *cell;
	int digits = waits->has_sampled_cells ? 3 : 6;
	uint64_t first = 0, order = 1;
	size_t i;

	add_key(out, "cells");
	buffer_add_string(out, "[");
	for (i = 0; i < waits->cells.count; i++) {
		cell = cells[i];
		order = cell->key.first == first ? order : 1;
		page_add_item(out, cell->key.first - first);
		page_add_item(out, cell->key.last - cell->key.first);
		page_add_item(out, cell->key.sum->order - order);
		page_add_item(out, cell->key.flags << FLAGS_SHIFT | cell->key.length_class);
		page_add_item(out, cell->weight);
		add_count(out, cell->count, digits);
		add_count(out, cell->passing, digits);
		page_add_item(out, longest_us(cell));
		first = cell->key.first;
		order = cell->key.sum->order;
	}
	buffer_add_string(out, "]\n");
	free(cells);
}

static void write_gaps(struct buffer *out, const struct page_part *part)
{
	uint64_t begin_ns = part->window.begin_ns, ns;
	const char *comma = "";
	struct span gap;
	size_t i;

	add_key(out, "gaps");
	buffer_add_string(out, "[");
	for (i = 0; i < part->profile->nr_gaps; i++) {
		gap = part->profile->gaps[i];
		ns = span_overlap(gap, part->window);
		gap.begin_ns = max_u64(gap.begin_ns, begin_ns) - begin_ns;
		if (ns)
			buffer_printf(out, "%s[%llu,%llu]", comma, (unsigned long long)gap.begin_ns,
				      (unsigned long long)gap.begin_ns + ns);
		comma = ns ? "," : comma;
	}
	buffer_add_string(out, "]");
}

/* Times of day are shown as the report has them, wherever the page is opened. */
static void write_clock(struct buffer *out, uint64_t realtime_ns)
{
	time_t seconds = (time_t)(realtime_ns / NS_PER_S);
	struct tm local = { 0 };

	localtime_r(&seconds, &local);
	add_key(out, "clock");
	buffer_printf(out, "%lld", (long long)(realtime_ns / NS_PER_MS) + local.tm_gmtoff * 1000);
}

static void write_part(struct writer *writer, const struct page_part *part)
{
	const struct sums *sums = &part->waits->sums;
	struct sum **sorted = sums_oldest_first(sums);
	struct buffer *out = writer->out;
	size_t i;

	buffer_add_string(out, "{");
	write_clock(out, profile_realtime(&part->profile->start, part->window.begin_ns));
	add_number(out, "length", part->window.end_ns - part->window.begin_ns);
	add_number(out, "bin", part->waits->bin_ns);
	add_number(out, "firstRow", writer->nr_rows);
	add_number(out, "rowCount", sums->rows.count);
	add_bool(out, "sampled", part->waits->has_sampled_cells);
	add_number(out, "sample", part->waits->sample_ns);
	add_bool(out, "hasObjects", part->profile->start.has_objects);
	add_bool(out, "hasRunning", part->profile->start.period_ns);
	write_gaps(out, part);
	write_cells(out, part->waits);
	close_object(out);
	for (i = 0; i < sums->rows.count; i++)
		*APPEND(writer->rows, writer->nr_rows) = (struct row){ sums, sorted[i] };
	free(sorted);
}

/* A long wait's row gives its stack, and its values for the filters. */
static size_t add_row_for(struct writer *writer, struct sums *sums, size_t first_row,
			  struct share share)
{
	struct comparison *comparison = writer->view->options->comparison;
	struct event general;
	const struct sum *sum;

	if (comparison) {
		general = generalize(&comparison->generalizer, share.event);
		share.event = &general;
	}
	sum = sums_add(sums, &share);
	if (first_row + sum->order > writer->nr_rows)
		*APPEND(writer->rows, writer->nr_rows) = (struct row){ sums, sum, true };
	return first_row + sum->order - 1;
}

static void write_long_waits(struct writer *writer, const struct page_contents *contents,
			     struct sums *sums)
{
	const struct page_part *part = &contents->parts[contents->nr_parts - 1];
	size_t first_row = writer->nr_rows, i;
	struct buffer *out = writer->out;
	const struct share *share;
	const struct task *task;
	uint64_t begin_ns;

	sums_init(sums, part->waits->sums.profile, WEIGHT_TOTAL);
	sums_add_keys(sums, part->waits->sums.keys, part->waits->sums.nr_keys);
	add_key(out, "longWaits");
	buffer_add_string(out, "[");
	for (i = 0; i < contents->nr_long_waits; i++) {
		share = &contents->long_waits[i]->share;
		task = &share->event->task;
		begin_ns = share_span(share).begin_ns;
		buffer_add_string(out, i ? ",{" : "{");
		add_number(out, "row", add_row_for(writer, sums, first_row, *share));
		add_number(out, "begin", begin_ns - min_u64(begin_ns, part->window.begin_ns));
		add_number(out, "ns", contents->long_waits[i]->ns);
		add_number(out, "thread",
			   page_name_of_value(&writer->names,
					      (struct value){ on_host(share->event, task->comm),
							      (uint64_t)task->pid << 32 |
								      task->tid }));
		add_flag(out, "openStart", share->event->open_start);
		add_flag(out, "openEnd", share->event->open_end);
		add_flag(out, "quiet", share_is_quiet(share));
		close_object(out);
	}
	buffer_add_string(out, "]\n");
}

void page_write_data(struct buffer *out, const struct view *view,
		     const struct page_contents *contents)
{
	struct page_part own = contents->parts[contents->nr_parts - 1];
	struct writer writer = { out, view, .chains = { view->profile, &writer.names } };
	uint64_t dropped_keys = 0;
	struct sums long_waits;
	size_t i;

	add_key(out, "parts");
	for (i = 0; i < contents->nr_parts; i++) {
		buffer_add_string(out, i ? "," : "[");
		write_part(&writer, &contents->parts[i]);
		dropped_keys |= contents->parts[i].waits->dropped_keys;
	}
	buffer_add_string(out, "]");
	if (contents->pieces) {
		add_key(out, "pieces");
		own.waits = contents->pieces;
		write_part(&writer, &own);
		dropped_keys |= contents->pieces->dropped_keys;
	}
	write_long_waits(&writer, contents, &long_waits);
	write_rows(&writer, dropped_keys);
	/* In a span, the page finds more dormant threads. */
	page_note_cause(&writer.names, CAUSE_DORMANT);
	page_write_findings(out, view, &writer.chains, own.window.begin_ns);
	if (view->start.has_chains) {
		page_write_services(out, &writer.chains, own.window.begin_ns,
				    contents->most_in_sample);
		page_write_chains(&writer.chains, out, contents->duration_ns);
	}
	page_write_links(&writer.chains, out);
	page_names_write(&writer.names, out);
	sums_deinit(&long_waits);
	page_chains_deinit(&writer.chains);
	page_names_deinit(&writer.names);
	free(writer.rows);
}
