// SPDX-License-Identifier: GPL-2.0
/* Adds up a whole profile, and explains whatever falls short in it. */
#include <stdlib.h>
#include <string.h>

#include "util/map.h"
#include "view/summary.h"
#include "view/text.h"

#define MAX_FILES_NAMED 3

/* Weights, for one file. */
struct blame {
	uint64_t unnamed_ns;
	uint64_t cut_ns;
	uint64_t last_event; /* so that an event counts once */
};

enum runtime {
	RUNTIME_OTHER,
	RUNTIME_JVM,
	RUNTIME_NODE,
	NR_RUNTIMES
};

struct summary {
	struct view view;
	struct offcpu_totals totals;
	uint64_t threads;
	uint64_t events;
	uint64_t weight_ns;
	uint64_t cut_ns[NR_CUTS];
	struct map by_dso;
	uint64_t unnamed_jit_ns[NR_RUNTIMES];
	uint64_t cut_jit_ns[NR_RUNTIMES];
};

static struct blame *blame_of(struct summary *summary, const char *dso)
{
	return map_get(&summary->by_dso, &dso, sizeof(dso), sizeof(struct blame), NULL);
}

static enum runtime runtime_of(const struct stack *stack)
{
	const char *name;
	size_t i;

	for (i = 0; i < stack->count; i++) {
		name = base_name(stack->frames[i].dso);
		if (!strcmp(name, "libjvm.so"))
			return RUNTIME_JVM;
		if (!strcmp(name, "node") || starts_with(name, "libnode.so"))
			return RUNTIME_NODE;
	}
	return RUNTIME_OTHER;
}

static void count_unnamed(struct summary *summary, const struct stack *stack, uint64_t weight)
{
	const char *last_dso = NULL;
	struct blame *blame;
	size_t i;

	for (i = 0; i < stack->count; i++) {
		if (stack->frames[i].has_symbol || stack->frames[i].dso == last_dso)
			continue;
		last_dso = stack->frames[i].dso;
		blame = blame_of(summary, last_dso);
		if (blame->last_event == summary->events)
			continue;
		blame->last_event = summary->events;
		if (!strcmp(last_dso, DSO_JIT))
			summary->unnamed_jit_ns[runtime_of(stack)] += weight;
		else if (strcmp(last_dso, DSO_UNKNOWN) != 0)
			blame->unnamed_ns += weight;
	}
}

static void summary_event(struct view *view, const struct event *event)
{
	struct summary *summary = (struct summary *)view;
	const struct stack *user = event->user;
	const char *last_dso;

	summary->events++;
	summary->weight_ns += event->weight_ns;
	count_unnamed(summary, user, event->weight_ns);
	if (!user->cut)
		return;
	last_dso = user->count ? user->frames[user->count - 1].dso : DSO_UNKNOWN;
	if (!strcmp(last_dso, DSO_JIT) && (user->cut == CUT_UNWIND || user->cut == CUT_UNMAPPED))
		summary->cut_jit_ns[runtime_of(user)] += event->weight_ns;
	else if (user->cut == CUT_UNWIND)
		blame_of(summary, last_dso)->cut_ns += event->weight_ns;
	else
		summary->cut_ns[user->cut] += event->weight_ns;
}

static void summary_thread(struct view *view, const struct thread_totals *thread)
{
	struct summary *summary = (struct summary *)view;

	summary->threads++;
	totals_add(&summary->totals, &thread->totals);
}

/* Starts a line on a part of the recorded time, unless that is too small to matter. */
static bool open_share(struct summary *summary, uint64_t ns)
{
	uint64_t thousandths = scale(1000, ns, summary->weight_ns);

	if (thousandths)
		buffer_printf(&summary->view.out, "In %.1f%% of the recorded time, ",
			      100.0 * (double)ns / (double)summary->weight_ns);
	return thousandths;
}

static void add_share(struct summary *summary, uint64_t ns, const char *text)
{
	if (open_share(summary, ns))
		buffer_printf(&summary->view.out, "%s\n", text);
}

static int by_blame(const void *left, const void *right)
{
	const struct blame *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(b->cut_ns, a->cut_ns) ?: compare_u64(b->unnamed_ns, a->unnamed_ns);
}

static void add_files(struct summary *summary)
{
	struct blame **sorted = map_sorted(&summary->by_dso, by_blame);
	struct buffer *out = &summary->view.out;
	size_t named = 0, i;

	for (i = 0; i < summary->by_dso.count && i < MAX_FILES_NAMED; i++) {
		if (!open_share(summary, sorted[i]->cut_ns))
			break;
		buffer_add_text(out, "stacks end early in ");
		add_plain(out, *(const char *const *)map_key(sorted[i]), "");
		buffer_add_text(
			out,
			", which has no unwind table there: install its debug package, or build it with -fasynchronous-unwind-tables.\n");
	}
	for (i = 0; i < summary->by_dso.count && named < MAX_FILES_NAMED; i++) {
		if (!scale(1000, sorted[i]->unnamed_ns, summary->weight_ns))
			continue;
		buffer_add_text(out, named++ ? ", " : "Symbols are missing from ");
		add_plain(out, base_name(*(const char *const *)map_key(sorted[i])), "");
	}
	if (named)
		buffer_add_text(out, ": install debug packages, or set DEBUGINFOD_URLS.\n");
	free(sorted);
}

static void add_stack_advice(struct summary *summary)
{
	static const char *const cuts[NR_CUTS] = {
		[CUT_STACK_SIZE] = "stacks were larger than their copy: raise --stack-size.",
		[CUT_DEPTH] =
			"stacks had too many frames: the limit is 512 with --unwind fp, and 4,096 with --unwind dwarf.",
		[CUT_RING] = "the ring had no room for a whole stack: raise --buffer-size.",
		[CUT_MEMORY] =
			"stacks could not be read to their end: they were swapped out, or go on in other memory, as after a signal on an alternate stack.",
		[CUT_UNMAPPED] = "stacks led to code whose mapping is not known.",
		[CUT_MOVED] =
			"the thread could not be read, or had run on, before its open wait's stack was copied.",
	};
	static const char *const unnamed[NR_RUNTIMES] = {
		"generated code has no names: have its JIT write /tmp/perf-PID.map.",
		"Java code has no names: run `jcmd PID Compiler.perfmap` before the trace.",
		"JavaScript has no names: run node with --perf-basic-prof.",
	};
	static const char *const lost_in_jit[NR_RUNTIMES] = {
		"stacks end early in generated code: have its JIT keep frame pointers.",
		"stacks end early in Java code: run java with -XX:+PreserveFramePointer.",
		"stacks end early in code that V8 generated.",
	};
	size_t i;

	for (i = 0; i < NR_CUTS; i++)
		add_share(summary, summary->cut_ns[i], cuts[i]);
	for (i = 0; i < NR_RUNTIMES; i++) {
		add_share(summary, summary->cut_jit_ns[i], lost_in_jit[i]);
		add_share(summary, summary->unnamed_jit_ns[i], unnamed[i]);
	}
	add_files(summary);
}

static void add_totals(struct summary *summary, const struct profile_end *end)
{
	const struct offcpu_totals *totals = &summary->totals;
	struct buffer *out = &summary->view.out;

	buffer_printf(out,
		      "Traced %s thread%s for %s: %s on-CPU, %s asleep, %s in the run queue.\n",
		      human_count(summary->threads).text, plural(summary->threads, "s"),
		      human_time(end->duration_ns).text, human_time(totals->oncpu_ns).text,
		      human_time(totals->sleep_ns).text, human_time(totals->runq_ns).text);
	buffer_printf(out, "%s record%s for %s of waiting", human_count(end->records).text,
		      end->records == 1 ? " accounts" : "s account",
		      human_time(summary->weight_ns).text);
	if (totals->filtered_ns > totals->dropped_ns)
		buffer_printf(out, "; %s was filtered out",
			      human_time(totals->filtered_ns - totals->dropped_ns).text);
	if (totals->dropped_ns)
		buffer_printf(out, "; %s of shorter waits was dropped",
			      human_time(totals->dropped_ns).text);
	buffer_add_text(out, end->lost ? ".\n" : "; nothing was lost.\n");
}

static void add_trace_advice(struct summary *summary, const struct profile_end *end)
{
	const struct offcpu_totals *totals = &summary->totals;
	struct buffer *out = &summary->view.out;

	if (end->lost)
		buffer_printf(
			out,
			"%s record%s lost, with %s of waiting, because a ring was full: raise --buffer-size or --threshold.\n",
			human_count(end->lost).text, end->lost == 1 ? " was" : "s were",
			human_time(end->lost_ns).text);
	if (end->untracked_threads)
		buffer_printf(
			out,
			"%s thread%s found no room in the table and went untraced: start again now that they exist, or narrow the trace.\n",
			human_count(end->untracked_threads).text,
			plural(end->untracked_threads, "s"));
	if (end->max_threshold_ns > end->threshold_ns)
		buffer_printf(
			out,
			"The threshold rose to %s to keep to --max-rate; shorter waits were sampled.\n",
			human_time(end->max_threshold_ns).text);
	if (end->records || end->lost)
		return;
	if (totals->filtered_ns)
		buffer_add_text(
			out,
			"No wait matched the filters: loosen --state, -m, -M, --short-waits or --no-open-waits.\n");
	else if (totals->waits)
		buffer_add_text(out,
				"There was too little waiting for a sample: try --threshold 0.\n");
	else
		buffer_add_text(out, "No traced thread waited.\n");
}

static void summary_end(struct view *view, const struct profile_end *end)
{
	struct summary *summary = (struct summary *)view;

	add_totals(summary, end);
	add_trace_advice(summary, end);
	add_stack_advice(summary);
}

static void summary_deinit(struct view *view)
{
	map_clear(&((struct summary *)view)->by_dso);
}

const struct view_type summary_view = {
	.name = "summary",
	.size = sizeof(struct summary),
	.event = summary_event,
	.thread = summary_thread,
	.end = summary_end,
	.deinit = summary_deinit,
};
