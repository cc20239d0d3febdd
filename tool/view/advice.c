// SPDX-License-Identifier: GPL-2.0
/* Weighs each way in which stacks fall short, and knows its remedy. */
#include <stdlib.h>
#include <string.h>

#include "view/advice.h"
#include "view/text.h"

#define MAX_FILES_NAMED 3

/* Weights, for one file. */
struct blame {
	uint64_t unnamed_ns;
	uint64_t cut_ns;
	uint64_t last_event; /* so that an event counts once */
};

static struct blame *blame_of(struct advice *advice, const char *dso)
{
	return map_get(&advice->by_dso, &dso, sizeof(dso), sizeof(struct blame), NULL);
}

static enum runtime runtime_of(const struct stack *stack)
{
	const char *name;
	size_t i;

	for (i = 0; i < stack->count; i++) {
		name = base_name(stack->frames[i].dso);
		if (!strcmp(name, "libjvm.so") || !strcmp(name, "libjava.so") ||
		    !strcmp(name, "libnio.so"))
			return RUNTIME_JVM;
		if (!strcmp(name, "node") || starts_with(name, "libnode.so"))
			return RUNTIME_NODE;
	}
	return RUNTIME_OTHER;
}

static void count_unnamed(struct advice *advice, const struct stack *stack, uint64_t weight)
{
	const char *last_dso = NULL;
	struct blame *blame;
	size_t i;

	for (i = stack->first_unnamed; i < stack->count; i++) {
		if (stack->frames[i].has_symbol || stack->frames[i].dso == last_dso)
			continue;
		last_dso = stack->frames[i].dso;
		blame = blame_of(advice, last_dso);
		if (blame->last_event == advice->events)
			continue;
		blame->last_event = advice->events;
		if (!strcmp(last_dso, DSO_JIT))
			advice->unnamed_jit_ns[runtime_of(stack)] += weight;
		else if (strcmp(last_dso, DSO_UNKNOWN) != 0)
			blame->unnamed_ns += weight;
	}
}

void advice_add(struct advice *advice, const struct event *event, bool wants_waker_stack)
{
	const struct stack *user = event->user;
	const char *last_dso;

	advice->events++;
	advice->weight_ns += event->weight_ns;
	if (wants_waker_stack && event->has_waker && !event->waker.kernel)
		advice->no_waker_stack_ns += event->weight_ns;
	count_unnamed(advice, user, event->weight_ns);
	if (!user->cut)
		return;
	last_dso = user->count ? user->frames[user->count - 1].dso : DSO_UNKNOWN;
	if (!strcmp(last_dso, DSO_JIT) && (user->cut == CUT_UNWIND || user->cut == CUT_UNMAPPED))
		advice->cut_jit_ns[runtime_of(user)] += event->weight_ns;
	else if (user->cut == CUT_UNWIND)
		blame_of(advice, last_dso)->cut_ns += event->weight_ns;
	else
		advice->cut_ns[user->cut] += event->weight_ns;
}

/* Starts a line on a part of the recorded time, unless that is too small to matter. */
static bool open_share(struct advice *advice, uint64_t ns)
{
	uint64_t thousandths = scale(1000, ns, advice->weight_ns);

	if (thousandths)
		buffer_printf(advice->out, "In %.1f%% of the recorded time, ",
			      100.0 * (double)ns / (double)advice->weight_ns);
	return thousandths;
}

static void add_share(struct advice *advice, uint64_t ns, const char *text)
{
	if (open_share(advice, ns))
		buffer_printf(advice->out, "%s\n", text);
}

static int by_blame(const void *left, const void *right)
{
	const struct blame *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(b->cut_ns, a->cut_ns) ?: compare_u64(b->unnamed_ns, a->unnamed_ns);
}

static void add_files(struct advice *advice)
{
	struct blame **sorted = map_sorted(&advice->by_dso, by_blame);
	struct buffer *out = advice->out;
	size_t named = 0, i;

	for (i = 0; i < advice->by_dso.count && i < MAX_FILES_NAMED; i++) {
		if (!open_share(advice, sorted[i]->cut_ns))
			break;
		buffer_add_text(out, "stacks end early in ");
		add_plain(out, *(const char *const *)map_key(sorted[i]), "");
		buffer_add_text(
			out,
			", which has no unwind table there: install its debug package, or build it with -fasynchronous-unwind-tables.\n");
	}
	for (i = 0; i < advice->by_dso.count && named < MAX_FILES_NAMED; i++) {
		if (!scale(1000, sorted[i]->unnamed_ns, advice->weight_ns))
			continue;
		buffer_add_text(out, named++ ? ", " : "Symbols are missing from ");
		add_plain(out, base_name(*(const char *const *)map_key(sorted[i])), "");
	}
	if (named)
		buffer_add_text(out, ": install debug packages, or set DEBUGINFOD_URLS.\n");
	free(sorted);
}

void advice_write(struct advice *advice, struct buffer *out)
{
	static const char *const cuts[NR_CUTS] = {
		[CUT_STACK_SIZE] = "stacks were larger than their copy: raise --stack-size.",
		[CUT_DEPTH] =
			"stacks had too many frames: the limit is 512 with --unwind fp, and 4,096 with --unwind dwarf.",
		[CUT_RING] = "the ring had no room for a whole stack: raise --buffer-size.",
		[CUT_MEMORY] =
			"stacks could not be read to their end: they were swapped out, or go on in other memory, as on an alternate stack for signals, or below Go's systemstack.",
		[CUT_UNMAPPED] = "stacks led to code whose mapping is not known.",
		[CUT_MOVED] =
			"the thread could not be read, or had run on, before its open wait's stack was copied.",
	};
	static const char *const unnamed[NR_RUNTIMES] = {
		"generated code has no names: have its JIT write /tmp/perf-PID.map.",
		"Java code has no names: run java with -XX:+PreserveFramePointer, and `jcmd PID Compiler.perfmap` before the trace.",
		"JavaScript has no names: run node with --perf-basic-prof.",
	};
	static const char *const lost_in_jit[NR_RUNTIMES] = {
		"stacks end early in generated code: have its JIT keep frame pointers.",
		"stacks end early in Java code: run java with -XX:+PreserveFramePointer.",
		"stacks end early in code that V8 generated.",
	};
	size_t i;

	advice->out = out;
	for (i = 0; i < NR_CUTS; i++)
		add_share(advice, advice->cut_ns[i], cuts[i]);
	for (i = 0; i < NR_RUNTIMES; i++) {
		add_share(advice, advice->cut_jit_ns[i], lost_in_jit[i]);
		add_share(advice, advice->unnamed_jit_ns[i], unnamed[i]);
	}
	add_share(
		advice, advice->no_waker_stack_ns,
		"the waker has no stack, because the wait did not look long enough at its wakeup, or many threads woke at once: lower --threshold.");
	add_files(advice);
}

void advice_deinit(struct advice *advice)
{
	map_clear(&advice->by_dso);
}
