// SPDX-License-Identifier: GPL-2.0
/* Every number is checked here, so that no view has to. */
#include <stdlib.h>

#include "model/histogram.h"
#include "source/recording/events.h"
#include "source/recording/fields.h"
#include "source/recording/results.h"

#define LEAST_FRAME_SIZE 8
#define MAX_STACK_FRAMES (1U << 18)
/* A string counts at each use, because a view writes it out each time. */
#define MAX_STACK_STRING_BYTES (16U << 20)
/* Our own writer resets the tables long before this. */
#define MAX_HELD (256U << 20)
#define ENTRY_OVERHEAD 96

static void take_hosts(struct parser *parser, struct bytes *in)
{
	struct profile_start *start = &parser->start;
	uint64_t count = take_up_to(in, MAX_BOOTS);
	struct host *host;

	while (count--) {
		host = APPEND(parser->hosts, start->nr_hosts);
		host->name = take_string(parser, in);
		host->is_aligned = take_up_to(in, 1);
		host->ahead_ns = (int64_t)take_ns(in);
		host->ahead_ns -= (int64_t)take_ns(in);
	}
	start->hosts = parser->hosts;
}

static void take_start(struct parser *parser, struct bytes *in)
{
	struct profile_start *start = &parser->start;
	uint64_t flags = bytes_uleb(in), count;
	const char *key;

	start->has_waker_stacks = flags & START_WAKER_STACKS;
	start->has_parallelism = flags & START_PARALLELISM;
	start->has_objects = flags & START_OBJECTS;
	start->has_chains = flags & START_CHAINS;
	start->job_is_running = flags & START_JOB_IS_RUNNING;
	start->is_chosen = flags & START_CHOSEN;
	start->system_wide = flags & START_SYSTEM_WIDE;
	start->time_ns = take_ns(in);
	start->realtime_ns = take_ns(in);
	start->period_ns = take_ns(in);
	start->host = take_string(parser, in);
	start->kernel = take_string(parser, in);
	start->boot = take_string(parser, in);
	start->user_walk = take_string(parser, in);
	for (count = take_up_to(in, MAX_LABELS); count; count--) {
		key = take_string(parser, in);
		in->broken |= !label_key_is_valid(key);
		labels_set(&start->labels, key, take_string(parser, in));
	}
	start->job_pid = start->has_chains ? take_u32(in) : 0;
	if (flags & START_HOSTS)
		take_hosts(parser, in);
	start->is_reduced = flags & START_REDUCED;
	in->broken |= start->is_reduced && (!start->has_chains || start->nr_hosts);
	parser->reduced_ns = start->is_reduced ? take_ns(in) : 0;
	parser->time_ns = start->time_ns;
	parser->chain_time_ns = start->time_ns;
	parser->plain_time_ns = start->time_ns;
}

static void hold(struct parser *parser, size_t size)
{
	parser->held += size + ENTRY_OVERHEAD;
	if (parser->held > MAX_HELD)
		parser->excess = "over 256 MB of strings and stacks in use at once";
}

static void define_string(struct parser *parser, const char *body, size_t size)
{
	size = strnlen(body, size);
	*APPEND(parser->strings,
		parser->nr_strings) = (struct parser_string){ intern_name_n(body, size), size };
	hold(parser, size);
}

static void take_frame(const struct parser *parser, struct bytes *in, struct frame *frame,
		       size_t *text_size)
{
	uint64_t flags = bytes_uleb(in);

	frame->has_symbol = flags & FRAME_HAS_SYMBOL;
	frame->inlined = flags & FRAME_INLINED;
	/* A newer writer may know more languages. */
	flags = flags >> FRAME_LANGUAGE_SHIFT & FRAME_LANGUAGE_MASK;
	frame->language = flags < NR_LANGUAGES ? flags : LANGUAGE_NATIVE;
	frame->address = bytes_uleb(in);
	frame->offset = bytes_uleb(in);
	frame->line = take_u32(in);
	frame->name = take_measured(parser, in, text_size) ?: intern("");
	frame->dso = take_measured(parser, in, text_size) ?: intern("");
	frame->build_id = take_measured(parser, in, text_size);
	frame->file = take_measured(parser, in, text_size);
}

static void define_stack(struct parser *parser, struct bytes *in)
{
	uint64_t truncation = bytes_uleb(in), count = bytes_uleb(in);
	size_t text_size = 0, kept = 0, i;
	struct frame *frames;

	if (count > MAX_STACK_FRAMES)
		parser->excess = "a stack of over 262,144 frames";
	in->broken |= count > in->left / LEAST_FRAME_SIZE;
	if (parser->excess || in->broken)
		return;
	frames = xzalloc(count * sizeof(*frames));
	for (i = 0; i < count; i++) {
		take_frame(parser, in, &frames[i], &text_size);
		kept += text_size <= MAX_STACK_STRING_BYTES;
	}
	/* A traced program can make such a stack, so it is no damage. */
	if (kept < count) {
		warn_later("a stack has over 16 MB of names, and is cut short there");
		truncation = TRUNCATED_DEPTH;
	}
	/* A newer writer may know more reasons. */
	parser->stacks = grow_array(parser->stacks, parser->nr_stacks, sizeof(void *));
	parser->stacks[parser->nr_stacks++] = stack_create(
		frames, kept, truncation < NR_TRUNCATIONS ? truncation : TRUNCATED_MEMORY);
	hold(parser, kept * sizeof(*frames));
	free(frames);
}

static void define_link(struct parser *parser, struct bytes *in)
{
	struct stored_link link = { .part = take_up_to(in, NR_PARTS - 1) };
	bool is_of_tasks = take_up_to(in, 1);
	const char *cause = take_string(parser, in);
	struct event *event = &parser->event;

	link.unknown = take_string_or_null(parser, in);
	take_event(parser, in, parser->time_ns);
	in->broken |= event->time_ns != parser->start.time_ns || event->weight_ns ||
		      event->sampled || event->has_waker || event->waker.kernel;
	if (in->broken)
		return;
	event->kind = is_of_tasks ? KIND_TASKS : event->kind;
	event->sleep_cause = event->runq_cause = cause;
	link.event = event_copy(event);
	*APPEND(parser->links, parser->nr_links) = link;
	hold(parser, sizeof(*event));
}

static void take_thread(struct parser *parser, struct bytes *in)
{
	struct offcpu_totals *totals = &parser->thread.totals;

	parser->thread.kernel_thread = bytes_uleb(in) & THREAD_KERNEL;
	take_task(parser, in, &parser->thread.task);
	totals->oncpu_ns = take_ns(in);
	totals->sleep_ns = take_ns(in);
	totals->runq_ns = take_ns(in);
	totals->filtered_ns = take_ns(in);
	totals->dropped_ns = take_up_to(in, totals->filtered_ns);
	totals->lost_ns = take_ns(in);
	totals->waits = bytes_uleb(in);
	totals->traced_ns = totals->oncpu_ns + totals->sleep_ns + totals->runq_ns;
}

static void take_end(struct profile_end *end, struct bytes *in)
{
	uint64_t flags = bytes_uleb(in);

	end->cut_short = flags & END_CUT_SHORT;
	end->over_rate = flags & END_OVER_RATE;
	end->interrupted = flags & END_INTERRUPTED;
	end->kept_rare = flags & END_KEPT_RARE;
	end->duration_ns = take_ns(in);
	end->lost = bytes_uleb(in);
	end->lost_ns = bytes_uleb(in);
	end->lost_samples = bytes_uleb(in);
	end->threshold_ns = take_ns(in);
	end->max_threshold_ns = take_ns(in);
	end->untracked_threads = bytes_uleb(in);
	end->reordered = in->left ? bytes_uleb(in) : 0;
}

static void take_gap(struct parser *parser, struct bytes *in)
{
	struct span gap;

	gap.begin_ns = take_ns(in);
	gap.end_ns = gap.begin_ns + take_up_to(in, MAX_NS - gap.begin_ns);
	in->broken |= parser->nr_gaps && gap.begin_ns < parser->gaps[parser->nr_gaps - 1].end_ns;
	if (parser->nr_gaps == MAX_GAPS)
		parser->excess = "over 1,048,576 gaps";
	else if (!in->broken)
		*APPEND(parser->gaps, parser->nr_gaps) = gap;
}

static void take_boot(struct parser *parser, struct bytes *in)
{
	uint64_t boot = bytes_uleb(in);

	if (boot >= MAX_BOOTS)
		parser->excess = "over 4,096 hosts or boots";
	else
		parser->boot = boot;
}

static void forget_tables(struct parser *parser)
{
	while (parser->nr_stacks)
		stack_put(parser->stacks[--parser->nr_stacks]);
	while (parser->nr_links)
		event_destroy(parser->links[--parser->nr_links].event);
	parser->nr_strings = 0;
	parser->held = 0;
}

bool parser_take(struct parser *parser, uint64_t type, const void *body, size_t size)
{
	struct bytes in = bytes_at(body, size, 0);

	if (parser->start.is_reduced ? record_is_event(type) :
				       type == RECORD_LINK || record_is_result(type))
		return false;
	switch (type) {
	case RECORD_START:
		take_start(parser, &in);
		break;
	case RECORD_STRING:
		define_string(parser, body, size);
		break;
	case RECORD_STACK:
		define_stack(parser, &in);
		break;
	case RECORD_FORGET:
		forget_tables(parser);
		break;
	case RECORD_EVENT:
		take_event(parser, &in, parser->plain_time_ns);
		parser->plain_time_ns = parser->time_ns;
		break;
	case RECORD_CHAIN_EVENT:
		take_chain_event(parser, &in);
		break;
	case RECORD_TASKS:
		take_tasks(parser, &in);
		break;
	case RECORD_TRAFFIC:
	case RECORD_REQUEST:
		take_requests(parser, &in, type == RECORD_TRAFFIC ? KIND_TRAFFIC : KIND_REQUEST);
		break;
	case RECORD_DISK:
		take_disk(parser, &in);
		break;
	case RECORD_THREAD:
		take_thread(parser, &in);
		break;
	case RECORD_GAP:
		take_gap(parser, &in);
		break;
	case RECORD_BOOT:
		take_boot(parser, &in);
		break;
	case RECORD_END:
		take_end(&parser->end, &in);
		break;
	case RECORD_LINK:
		define_link(parser, &in);
		break;
	default:
		if (record_is_result(type))
			take_result(parser, type, &in);
	}
	return !in.broken && !parser->excess;
}

void parser_deinit(struct parser *parser)
{
	forget_tables(parser);
	if (parser->result)
		histogram_deinit(&parser->result->service.lengths);
	free(parser->result);
	free(parser->links);
	free(parser->gaps);
	free(parser->hosts);
	free(parser->stacks);
	free(parser->strings);
}
