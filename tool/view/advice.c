// SPDX-License-Identifier: GPL-2.0
/* Adds up the time for each way in which stacks are incomplete, and says what to do about it. */
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "view/advice.h"

#define MAX_FILES_NAMED 3
#define MAX_FILES 500

/* Weights, for one file. */
struct dso_faults {
	uint64_t unnamed_ns;
	uint64_t truncated_ns;
	uint64_t last_event; /* so that an event counts once */
};

static struct dso_faults *faults_of(struct advice *advice, const char *dso)
{
	struct dso_faults *known = map_find(&advice->by_dso, &dso, sizeof(dso));

	if (known)
		return known;
	/* The summary outlasts every interval, and must not grow with each new program. */
	dso = intern(advice->by_dso.count < MAX_FILES ? dso : "[other files]");
	return map_get(&advice->by_dso, &dso, sizeof(dso), sizeof(struct dso_faults), NULL);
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

/* A stack that was cut inside a runtime ends in a frame with no name. A perf map would not help. */
static bool is_cut_in_runtime(const struct stack *stack)
{
	return stack->truncation == TRUNCATED_RUNTIME || stack->truncation == TRUNCATED_TRANSITION;
}

static void count_unnamed(struct advice *advice, const struct stack *stack, uint64_t weight)
{
	const char *last_dso = NULL;
	struct dso_faults *dso_faults;
	size_t i;

	for (i = stack->first_unnamed; i < stack->count; i++) {
		if (stack->frames[i].has_symbol || stack->frames[i].dso == last_dso)
			continue;
		last_dso = stack->frames[i].dso;
		dso_faults = faults_of(advice, last_dso);
		if (dso_faults->last_event == advice->events)
			continue;
		dso_faults->last_event = advice->events;
		if (!strcmp(last_dso, DSO_JIT))
			advice->unnamed_jit_ns[runtime_of(stack)] += is_cut_in_runtime(stack) ?
									     0 :
									     weight;
		else if (strcmp(last_dso, DSO_UNKNOWN) != 0)
			dso_faults->unnamed_ns += weight;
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
	if (!user->truncation)
		return;
	last_dso = user->count ? user->frames[user->count - 1].dso : DSO_UNKNOWN;
	if (!strcmp(last_dso, DSO_JIT) &&
	    (user->truncation == TRUNCATED_UNWIND || user->truncation == TRUNCATED_UNMAPPED))
		advice->truncated_jit_ns[runtime_of(user)] += event->weight_ns;
	else if (user->truncation == TRUNCATED_UNWIND)
		faults_of(advice, last_dso)->truncated_ns += event->weight_ns;
	else
		advice->truncated_ns[user->truncation] += event->weight_ns;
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

static int by_faults(const void *left, const void *right)
{
	const struct dso_faults *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(b->truncated_ns, a->truncated_ns) ?:
		       compare_u64(b->unnamed_ns, a->unnamed_ns);
}

static void add_files(struct advice *advice)
{
	struct dso_faults **sorted = map_sorted(&advice->by_dso, by_faults);
	struct buffer *out = advice->out;
	size_t named = 0, i;

	for (i = 0; i < advice->by_dso.count && i < MAX_FILES_NAMED; i++) {
		if (!open_share(advice, sorted[i]->truncated_ns))
			break;
		buffer_add_string(out, "stacks end early in ");
		add_plain(out, *(const char *const *)map_key(sorted[i]), "");
		buffer_add_string(
			out,
			", which has no unwind table there, and whose code does not show its frame: install its debug package, or build it with -fasynchronous-unwind-tables.\n");
	}
	for (i = 0; i < advice->by_dso.count && named < MAX_FILES_NAMED; i++) {
		if (!scale(1000, sorted[i]->unnamed_ns, advice->weight_ns))
			continue;
		buffer_add_string(out, named++ ? ", " : "Symbols are missing from ");
		add_plain(out, base_name(*(const char *const *)map_key(sorted[i])), "");
	}
	if (named)
		buffer_add_string(out, ": install debug packages, or set DEBUGINFOD_URLS.\n");
	free(sorted);
}

void advice_write(struct advice *advice, struct buffer *out)
{
	static const char *const truncations[NR_TRUNCATIONS] = {
		[TRUNCATED_STACK_SIZE] = "stacks were larger than their copy: raise --stack-size.",
		[TRUNCATED_DEPTH] =
			"stacks had too many frames: use --unwind dwarf, which keeps 4,096 where fp keeps 512.",
		[TRUNCATED_RING] = "the ring had no room for a whole stack: raise --buffer-size.",
		[TRUNCATED_MEMORY] =
			"stacks could not be read to their end: a page was swapped out, or was being moved.",
		[TRUNCATED_RUNTIME] =
			"the frames of Python or Java could not be read to their end: there were too many, the process had exited or had just unloaded classes, or its memory was swapped out or damaged.",
		[TRUNCATED_TRANSITION] =
			"a Java thread was interrupted between two frames, where its callers cannot be found.",
		[TRUNCATED_REGISTER] =
			"stacks end at a function that needs a register which this kernel does not save in a system call.",
		[TRUNCATED_SWITCH] =
			"stacks go on in other memory, which is not copied, as on an alternate stack for signals, or below Go's systemstack.",
		[TRUNCATED_UNMAPPED] =
			"stacks led to an address in no known mapping: a frame was not as its code or table says, or the mapping came and went unseen, as it can where a warning says that perf events are refused.",
		[TRUNCATED_MOVED] =
			"the user stack has only its first frame, because the thread woke or exited just as the trace ended: trace for longer, so that those last waits weigh less.",
	};
	static const char *const unnamed[NR_RUNTIMES] = {
		"generated code has no names: have its JIT write /tmp/perf-PID.map.",
		"Java code has no names, because of --runtimes none or of a JVM that is not known: run java with -XX:+PreserveFramePointer, and `jcmd PID Compiler.perfmap` before the trace.",
		"JavaScript has no names: run node with --perf-basic-prof.",
	};
	static const char *const lost_in_jit[NR_RUNTIMES] = {
		"stacks end early in generated code: have its JIT keep frame pointers.",
		"stacks end early in Java code: run java with -XX:+PreserveFramePointer.",
		"stacks end early in code that V8 generated.",
	};
	size_t i;

	advice->out = out;
	for (i = 0; i < NR_TRUNCATIONS; i++)
		add_share(advice, advice->truncated_ns[i], truncations[i]);
	for (i = 0; i < NR_RUNTIMES; i++) {
		add_share(advice, advice->truncated_jit_ns[i], lost_in_jit[i]);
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
