// SPDX-License-Identifier: GPL-2.0
/* Derives what follows from the options together, and refuses those that contradict each other. */
#include <string.h>

#include "cli/parser.h"
#include "util/map.h"

static int check_conflicts(char *const *given)
{
	static const struct {
		int one, other;
		const char *why;
	} conflicts[] = {
		{ 'u', 'k', "that leaves no thread" },
		{ 'U', 'K', "that leaves no stack" },
		{ 'a', 'p', "trace either everything or some processes" },
		{ 'a', 't', "trace either everything or some threads" },
		{ 'a', OPT_CGROUP, "trace either everything or one cgroup" },
		{ 'a', OPT_CGROUP_OF, "trace either everything or one cgroup" },
		{ OPT_CGROUP, OPT_CGROUP_OF, "both name the cgroup" },
		{ OPT_THRESHOLD, OPT_OFF_CPU_THRESH, "both set the threshold" },
		{ OPT_THRESHOLD, 'm', "both set the threshold" },
		{ OPT_OFF_CPU_THRESH, 'm', "both set the threshold" },
		{ OPT_MAX_RATE, OPT_THRESHOLD, "a fixed threshold cannot rise" },
		{ OPT_MAX_RATE, OPT_OFF_CPU_THRESH, "a fixed threshold cannot rise" },
		{ OPT_MAX_RATE, 'm', "a fixed threshold cannot rise" },
		{ OPT_MAX_RATE, 'M', "a fixed threshold cannot rise" },
		{ OPT_SHORT_WAITS, 'm', "it always drops shorter waits; use --threshold" },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(conflicts); i++)
		if (given[conflicts[i].one] && given[conflicts[i].other])
			return fail("%s does not go with %s: %s", given[conflicts[i].one],
				    given[conflicts[i].other], conflicts[i].why);
	return 0;
}

static void apply_flags(struct options *options, char *const *given)
{
	static const struct {
		int id;
		uint32_t flag;
	} flags[] = {
		{ 'k', OFFCPU_NO_USER_THREADS },
		{ 'u', OFFCPU_NO_KERNEL_THREADS },
		{ OPT_NO_CHILDREN, OFFCPU_NO_CHILDREN },
		{ 'U', OFFCPU_NO_KERNEL_STACKS },
		{ 'm', OFFCPU_NO_SHORT_WAITS },
		{ OPT_NO_OPEN_WAITS, OFFCPU_NO_OPEN_WAITS },
		{ OPT_WAKERS, OFFCPU_WAKER_STACKS },
	};
	struct selection *selection = &options->selection;
	struct view_options *view = &options->output.view;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(flags); i++)
		options->config.flags |= given[flags[i].id] ? flags[i].flag : 0;
	options->lines = given[OPT_LINES];
	selection->flags = options->config.flags;
	selection->states = options->config.states;
	selection->min_ns = given['m'] ? options->config.threshold_ns : 0;
	selection->max_ns = options->config.max_wait_ns;
	selection->no_user_stacks = given['K'];
	selection->no_idle = given[OPT_NO_IDLE];
	view->delimited = given['d'];
	view->offsets = given['s'];
	view->wants_idle = texts_have(&selection->causes, intern(CAUSE_IDLE));
	view->thins_samples = given[OPT_FOCUS] || given[OPT_IGNORE] || given[OPT_CAUSE] ||
			      given['C'];
}

static int complete_causes(struct options *options, const char *option)
{
	const struct texts *wanted = &options->selection.causes;
	size_t i;

	if (cause_table_add_builtin(&options->causes))
		return -1;
	options->output.view.causes = options->causes.causes;
	options->output.view.nr_causes = options->causes.nr_causes;
	for (i = 0; i < wanted->count; i++)
		if (!cause_table_find(&options->causes, option, wanted->items[i]))
			return -1;
	return 0;
}

static int check_window(const struct selection *selection)
{
	const struct moment *from = &selection->from, *to = &selection->to;

	if (from->kind == MOMENT_OFFSET && to->kind == MOMENT_OFFSET && from->ns >= to->ns)
		return fail("--from is not before --to: that leaves no wait");
	return 0;
}

static int check_outputs(const struct output_options *output)
{
	const struct view_type *format;
	bool has_file = false;
	size_t i = 0;

	do {
		format = output_format(output, i);
		if (output->paths.count && strcmp(output->paths.items[i], "-") != 0)
			has_file = true;
		else if (output->interval_ns && format->whole_file)
			return fail("--interval needs -o FILE for the format %s", format->name);
	} while (++i < output->paths.count);
	if (output->keep && (!output->interval_ns || !has_file))
		return fail("--keep bounds the files of --interval and -o; give both");
	return output->exec && !has_file ? fail("--exec runs on a finished file; give -o FILE") : 0;
}

static int check_replay(const struct options *options, char *const *given)
{
	static const int capturing[] = {
		OPT_NO_CHILDREN, OPT_CGROUP_OF,	  OPT_THRESHOLD,   OPT_OFF_CPU_THRESH,
		OPT_MAX_RATE,	 OPT_SHORT_WAITS, OPT_UNWIND,	   OPT_STACK_SIZE,
		OPT_LINES,	 OPT_WAKERS,	  OPT_WALL,	   'F',
		OPT_CONTEXT,	 OPT_BUFFER_SIZE, OPT_MAX_THREADS, OPT_INTERVAL,
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(capturing); i++)
		if (given[capturing[i]])
			return fail(
				"%s does not go with %s: it acts at capture, so give it when you record",
				given[capturing[i]], given['i']);
	if (options->command)
		return fail("a COMMAND does not go with %s: record it with -o FILE.offcpu",
			    given['i']);
	if (options->duration_ns)
		return fail("SECONDS does not go with %s: choose a stretch with --from and --to",
			    given['i']);
	return 0;
}

static int complete_capture(struct options *options, char *const *given)
{
	bool fixed = given[OPT_THRESHOLD] || given[OPT_OFF_CPU_THRESH] || given['m'];
	bool latency = options->output.view.weight == WEIGHT_LATENCY;
	struct offcpu_config *config = &options->config;

	if (given['M'] && !fixed)
		config->threshold_ns = 0;
	if (fixed || given['M'])
		config->max_rate = 0;
	if (given['K'])
		config->user_stack = OFFCPU_USER_NONE;
	config->states = config->states ?: ((1U << OFFCPU_NR_STATES) - 1) & ~(1U << OFFCPU_STATE_I);
	config->flags |= latency ? OFFCPU_PARALLELISM : 0;
	if ((latency || given[OPT_WALL]) && !options->period_ns)
		options->period_ns = NS_PER_S / DEFAULT_HZ;
	if (given['p'] || given['t'])
		config->scope = OFFCPU_SCOPE_TARGETS;
	else if (options->command && !given['a'] && !given[OPT_CGROUP] && !given[OPT_CGROUP_OF])
		config->scope = OFFCPU_SCOPE_COMMAND;

	if (given['U'] && config->user_stack == OFFCPU_USER_NONE)
		return fail("%s does not go with --unwind none: that leaves no stack", given['U']);
	if (given['k'] && config->scope == OFFCPU_SCOPE_COMMAND)
		return fail("%s leaves out COMMAND, which is a user process; add -a", given['k']);
	if (given[OPT_NO_CHILDREN] && config->scope == OFFCPU_SCOPE_SYSTEM)
		return fail("--no-children needs -p or a COMMAND");
#ifndef HAVE_LIBDW
	if (options->lines)
		return fail(
			"--lines needs libdw; install libdw-dev or elfutils-devel, and rebuild");
#endif
	return 0;
}

int options_complete(struct options *options, char *const *given)
{
	const struct offcpu_config *config = &options->config;

	apply_flags(options, given);
	if (check_conflicts(given) || complete_causes(options, given[OPT_CAUSE]) ||
	    check_window(&options->selection))
		return -1;
	if (given['m'] && given['M'] && config->threshold_ns > config->max_wait_ns)
		return fail("%s is more than %s: that leaves no wait", given['m'], given['M']);
	if (given['i'])
		options->action = ACTION_REPLAY;
	if (given[OPT_LIST_CAUSES])
		options->action = ACTION_LIST_CAUSES;
	if (given['i'] ? check_replay(options, given) : complete_capture(options, given))
		return -1;
	return check_outputs(&options->output);
}
