// SPDX-License-Identifier: GPL-2.0
/* Derives what follows from the options together, and refuses those that contradict each other. */
#include <string.h>

#include "cli/parser.h"
#include "output/save.h"
#include "source/recording/forms.h"
#include "util/map.h"
#include "view/live/screen.h"

/* About 480 instants a second. Over ten seconds, a share is then right to within two points. */
#define INSTANT_PERIOD_NS (1U << 21)
/* Of --max-rate, the instants themselves take at most this part. */
#define INSTANTS_PART 10
#define MAX_TRIGGER_INTERVAL_NS (30 * NS_PER_S)

static int check_conflicts(const struct parser_state *state)
{
	static const struct {
		const char *one, *other;
		const char *why;
	} conflicts[] = {
		{ "user-threads-only", "kernel-threads-only", "that leaves no thread" },
		{ "user-stacks-only", "kernel-stacks-only", "that leaves no stack" },
		{ "all", "pid", "trace either everything or some processes" },
		{ "all", "tid", "trace either everything or some threads" },
		{ "all", "cgroup", "trace either everything or one cgroup" },
		{ "all", "cgroup-of", "trace either everything or one cgroup" },
		{ "cgroup", "cgroup-of", "both name the cgroup" },
		{ "threshold", "off-cpu-thresh", "both set the threshold" },
		{ "threshold", "min-block-time", "both set the threshold" },
		{ "off-cpu-thresh", "min-block-time", "both set the threshold" },
		{ "max-rate", "threshold", "a fixed threshold cannot rise" },
		{ "max-rate", "off-cpu-thresh", "a fixed threshold cannot rise" },
		{ "max-rate", "min-block-time", "a fixed threshold cannot rise" },
		{ "max-rate", "max-block-time", "a fixed threshold cannot rise" },
		{ "short-waits", "min-block-time",
		  "it always drops shorter waits; use --threshold" },
		{ "baseline", "interval", "record first, and compare the files afterwards" },
		{ "why", "no-why", "give only one of them" },
		{ "trigger", "no-why", "a stall is written with its chain" },
		{ "trigger", "interval", "run one offcpu-read for each" },
		{ "trigger", "live", "run one offcpu-read for each" },
		{ "trigger", "baseline", "record first, and compare the files afterwards" },
		{ "trigger", "from", "a stall chooses the span" },
		{ "trigger", "to", "a stall chooses the span" },
		{ "live", "baseline", "press s there to save a recording, and compare that" },
		{ "live", "interval", "the screen has its own, of one second" },
		{ "live", "output", "press s there to save a recording" },
		{ "live", "format", "press s there to save a recording" },
		{ "live", "folded", "press s there to save a recording" },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(conflicts); i++)
		if (given(state, conflicts[i].one) && given(state, conflicts[i].other))
			return fail("%s does not go with %s: %s", given(state, conflicts[i].one),
				    given(state, conflicts[i].other), conflicts[i].why);
	return 0;
}

static void derive_selection(const struct parser_state *state)
{
	const struct offcpu_config *module = &state->options->live.module;
	struct selection *selection = &state->options->analysis.selection;
	struct view_options *view = &state->options->output.view;

	selection->flags = module->flags;
	selection->states = module->states;
	selection->min_ns = given(state, "min-block-time") ? module->threshold_ns : 0;
	selection->max_ns = module->max_wait_ns;
	view->wants_idle = strings_have(&selection->causes, intern(CAUSE_IDLE)) ||
			   selection->objects.count;
	view->shows_all_tables = given(state, "top");
	view->filters_samples = given(state, "focus") || given(state, "object") ||
				given(state, "ignore") || given(state, "cause") ||
				given(state, "cpu");
}

static size_t count_outputs(const struct output_options *output, const struct view_type *format)
{
	size_t count = output->paths.count ?: 1, found = 0, i;

	for (i = 0; i < count; i++)
		found += output_format(output, i) == format;
	return found;
}

/* A format that has each property which any of the outputs has. */
static struct view_type all_formats(const struct output_options *output)
{
	struct view_type all = { NULL };
	size_t i = 0;

	do {
		all.streamed |= output_format(output, i)->streamed;
		all.compares |= output_format(output, i)->compares;
		all.shows_findings |= output_format(output, i)->shows_findings;
	} while (++i < output->paths.count);
	return all;
}

/* Runs after complete_baseline(), which can change an output's format. */
static void complete_digest(const struct parser_state *state)
{
	struct options *options = state->options;
	const struct view_options *view = &options->output.view;

	options->analysis.digest = (struct digest_config){
		!options->shows_live && all_formats(&options->output).shows_findings,
		view->weight,
		view->keys,
		view->nr_keys,
		view->top,
		view->wants_idle,
		view->filters_samples || given(state, "state") ||
			given(state, "kernel-threads-only") || view->weight != WEIGHT_TOTAL,
	};
}

/* Chains need the whole machine traced. These options would make that too costly, or cannot go with it. */
static bool rules_out_chains(const struct parser_state *state)
{
	const struct options *options = state->options;
	const struct offcpu_config *module = &options->live.module;

	if (given(state, "no-why") || options->output.view.weight != WEIGHT_TOTAL ||
	    (options->output.compares && !count_outputs(&options->output, &report_view)))
		return true;
	return !given(state, "input") &&
	       (module->threshold_ns < DEFAULT_THRESHOLD_NS || module->max_wait_ns ||
		module->flags &
			(OFFCPU_NO_SHORT_WAITS | OFFCPU_WAKER_STACKS | OFFCPU_NO_USER_THREADS) ||
		given(state, "max-threads"));
}

/* Runs after complete_capture(), whose settings it reads. */
static int complete_why(const struct parser_state *state)
{
	struct options *options = state->options;
	struct analysis_config *analysis = &options->analysis;
	const struct thread_filter *threads = &analysis->selection.threads;
	struct offcpu_config *module = &options->live.module;
	const char *for_requests = given(state, "port") ?: given(state, "slower-than");

	if (options->output.view.by_listener) {
		if (!count_outputs(&options->output, &report_view))
			return fail(
				"--by listener goes only with the report; json and prom list each service by themselves");
		for_requests = "--by listener";
	}
	/*
	 * The job is selected even without chains, so that a second output cannot change the first.
	 */
	if (analysis->replays)
		analysis->selection.wants_job = !given(state, "all") && !threads->pids.count &&
						!threads->tids.count && !threads->comms.count &&
						!threads->cgroup;
	if (!analysis->why) {
		if (count_outputs(&options->output, &dot_view))
			return fail("the format dot shows who waits for whom; add --why");
		if (!(options->shows_live || all_formats(&options->output).shows_findings) ||
		    rules_out_chains(state))
			return for_requests ?
				       fail("%s needs requests, which the report follows by itself; otherwise add --why",
					    for_requests) :
				       0;
		analysis->why = true;
		analysis->is_narrowed = !analysis->replays && module->scope != OFFCPU_SCOPE_SYSTEM;
		options->output.view.implies_chains = true;
	}
	if (options->output.view.weight != WEIGHT_TOTAL)
		return fail("%s does not go with %s: chains add up time", given(state, "weight"),
			    given(state, "why") ?: given(state, "trigger"));
	analysis->digest.is_wanted |= count_outputs(&options->output, &json_view);
	analysis->follows_idle = options->output.view.wants_idle;
	analysis->only_records = count_outputs(&options->output, &raw_view) +
					 count_outputs(&options->output, &compressed_view) ==
				 (options->output.paths.count ?: 1);
	if (analysis->replays)
		return 0;
	analysis->replays = true;
	analysis->selection.states = module->states;
	analysis->selection.wants_job = module->scope == OFFCPU_SCOPE_COMMAND;
	module->flags |= module->scope == OFFCPU_SCOPE_COMMAND ? OFFCPU_JOB_EDGES : 0;
	module->flags |= OFFCPU_REQUESTS | OFFCPU_DISKS;
	module->instant_period_ns = INSTANT_PERIOD_NS;
	module->instant_rate = module->max_rate ?: DEFAULT_MAX_RATE;
	while (module->instant_period_ns < OFFCPU_MAX_INSTANT_PERIOD_NS &&
	       NS_PER_S / module->instant_period_ns > module->instant_rate / INSTANTS_PART)
		module->instant_period_ns *= 2;
	return 0;
}

static int complete_causes(struct options *options, const char *option)
{
	const struct strings *wanted = &options->analysis.selection.causes;
	size_t i;

	if (cause_table_add_builtin(&options->analysis.causes))
		return -1;
	options->output.view.causes = options->analysis.causes.causes;
	options->output.view.nr_causes = options->analysis.causes.nr_causes;
	for (i = 0; i < wanted->count; i++)
		if (!cause_table_find(&options->analysis.causes, option, wanted->items[i]))
			return -1;
	return 0;
}

static int check_window(const struct time_option *from, const struct time_option *to,
			const char *prefix)
{
	if (from->kind == TIME_OFFSET && to->kind == TIME_OFFSET && from->ns >= to->ns)
		return fail("--%sfrom is not before --%sto: that leaves no wait", prefix, prefix);
	return 0;
}

static int complete_baseline(const struct parser_state *state)
{
	const char *span = given(state, "baseline-from") ?: given(state, "baseline-to");
	struct options *options = state->options;
	struct comparison_config *baseline = &options->baseline;
	const struct view_options *view = &options->output.view;

	if (!baseline->paths.count)
		return span ? fail("%s needs --baseline FILE, which may be the file of -i too",
				   span) :
			      0;
	options->output.compares = true;
	if (!all_formats(&options->output).compares)
		return fail("the format %s cannot show --baseline; use report, folded or flame",
			    output_format(&options->output, 0)->name);
	if (given(state, "why") && !count_outputs(&options->output, &report_view))
		return fail(
			"--baseline goes with --why only in the report; on the page of --why, two spans can be compared");
	baseline->weight = view->weight;
	baseline->keys = view->keys;
	baseline->nr_keys = view->nr_keys;
	baseline->wants_idle = view->wants_idle;
	baseline->is_narrow = given(state, "pid") || given(state, "tid") ||
			      given(state, "cgroup-of");
	return check_window(&baseline->from, &baseline->to, "baseline-");
}

static int complete_live(struct options *options)
{
	if (!options->shows_live)
		return 0;
	if (options->live.command)
		return fail(
			"a COMMAND does not go with --live, because both need the terminal; start it elsewhere, and use -p");
	options->output.format = &screen_view;
	options->output.view.save = save_recordings;
	options->output.view.analysis = &options->analysis;
	/* The screen judges its last intervals together, by replaying them. */
	options->analysis.only_records = true;
	options->output.interval_ns = NS_PER_S;
	options->live.interval_ns = NS_PER_S;
	return screen_check();
}

static int check_outputs(const struct output_options *output, const char *series)
{
	const struct view_type *format;
	bool has_file = false;
	size_t i = 0;

	do {
		format = output_format(output, i);
		if (output->paths.count && strcmp(output->paths.items[i], "-") != 0)
			has_file = true;
		else if (output->interval_ns && format->whole_file)
			return fail("%s needs -o FILE for the format %s", series, format->name);
		if (output->interval_ns && format->folder_suffix)
			return fail(
				"%s does not go with the format %s; record with -o FILE.offcpu, and convert with -i",
				series, format->name);
		if (output->paths.count && (!output->format || output->paths.count > 1) &&
		    view_check_extension(output->paths.items[i]))
			return -1;
	} while (++i < output->paths.count);
	if (output->keep && (!output->interval_ns || !has_file))
		return fail(
			"--keep bounds the files of --interval or --trigger, and -o; give both");
	return output->exec && !has_file ? fail("--exec runs on a finished file; give -o FILE") : 0;
}

static int check_replay(const struct parser_state *state)
{
	const struct options *options = state->options;
	size_t row;

	for (row = 0; row < nr_option_specs; row++)
		if (option_specs[row].at_capture && state->given[row])
			return fail(
				"%s does not go with %s: it acts at capture, so give it when you record",
				state->given[row], given(state, "input"));
	if (options->live.command)
		return fail("a COMMAND does not go with %s: record it with -o FILE.offcpu",
			    given(state, "input"));
	if (options->live.duration_ns)
		return fail("SECONDS does not go with %s: choose a span with --from and --to",
			    given(state, "input"));
	return 0;
}

static int complete_capture(const struct parser_state *state)
{
	struct options *options = state->options;
	bool fixed = given(state, "threshold") || given(state, "off-cpu-thresh") ||
		     given(state, "min-block-time");
	bool latency = options->output.view.weight == WEIGHT_LATENCY;
	struct offcpu_config *config = &options->live.module;

	options->analysis.why |= !!options->trigger.length_ns;
	/* With chains, a threshold of 0 would record every wait of the machine. */
	if (given(state, "max-block-time") && !fixed && !options->analysis.why)
		config->threshold_ns = 0;
	if (fixed || given(state, "max-block-time"))
		config->max_rate = 0;
	if (given(state, "kernel-stacks-only"))
		config->user_stack = OFFCPU_USER_NONE;
	config->states = config->states ?: ((1U << OFFCPU_NR_STATES) - 1) & ~(1U << OFFCPU_STATE_I);
	config->flags |= latency ? OFFCPU_PARALLELISM : 0;
	if ((latency || given(state, "wall")) && !options->live.period_ns)
		options->live.period_ns = NS_PER_S / DEFAULT_HZ;
	if (given(state, "pid") || given(state, "tid"))
		config->scope = OFFCPU_SCOPE_TARGETS;
	else if (options->live.command && !given(state, "all") && !given(state, "cgroup") &&
		 !given(state, "cgroup-of"))
		config->scope = OFFCPU_SCOPE_COMMAND;

	if (given(state, "user-stacks-only") && config->user_stack == OFFCPU_USER_NONE)
		return fail("%s does not go with --unwind none: that leaves no stack",
			    given(state, "user-stacks-only"));
	if (given(state, "kernel-threads-only") && config->scope == OFFCPU_SCOPE_COMMAND)
		return fail("%s leaves out COMMAND, which is a user process; add -a",
			    given(state, "kernel-threads-only"));
	if (given(state, "no-children") && config->scope == OFFCPU_SCOPE_SYSTEM)
		return fail("--no-children needs -p or a COMMAND");
#ifndef HAVE_LIBDW
	if (options->live.lines)
		return fail(
			"--lines needs libdw; install libdw-dev or elfutils-devel, and rebuild");
#endif
	return 0;
}

/* Runs after complete_capture(), whose settings it adjusts. */
static int complete_recorder(const struct parser_state *state)
{
	struct options *options = state->options;
	struct offcpu_config *module = &options->live.module;
	struct trigger_config *trigger = &options->trigger;

	if (trigger->window_ns && !trigger->length_ns)
		return fail("--window is the time before a stall; give --trigger too");
	if (trigger->length_ns) {
		trigger->window_ns = trigger->window_ns ?: DEFAULT_WINDOW_NS;
		options->live.interval_ns = min_u64(max_u64(trigger->window_ns / 2, NS_PER_S),
						    MAX_TRIGGER_INTERVAL_NS);
		options->output.interval_ns = options->live.interval_ns;
		module->overdue_ns = trigger->length_ns;
		module->threshold_ns = min_u64(module->threshold_ns, trigger->length_ns);
	}
	options->output.view.is_interval = given(state, "interval");
	if (options->live.interval_ns || options->shows_live)
		module->flags |= OFFCPU_KEEP_SPARE;
	if (module->max_rate)
		module->flags |= OFFCPU_KEEP_RARE;
	return 0;
}

/* Sums lose nothing that a total needs, so only the outputs that list each wait turn them off. */
static void complete_repeats(struct options *options)
{
	struct offcpu_config *module = &options->live.module;

	if (module->context || module->flags & OFFCPU_WAKER_STACKS)
		return;
	module->flags |= OFFCPU_REPEATS;
	if (options->trigger.length_ns || options->shows_live ||
	    !all_formats(&options->output).streamed)
		module->flags |= OFFCPU_SUM_LIKE_REPEATS;
}

/* The first option that was given and is not among @names, each of which has a space on both sides. */
static const char *given_besides(const struct parser_state *state, const char *names)
{
	const char *found = NULL;
	char *name;
	size_t row;

	for (row = 0; row < nr_option_specs && !found; row++) {
		if (!state->given[row])
			continue;
		name = xasprintf(" %s ", option_specs[row].name);
		found = strstr(names, name) ? NULL : intern(state->given[row]);
		free(name);
	}
	return found;
}

/* These do not change what a query finds. A new option rules reduced recordings out until it is listed. */
#define PLAIN_OPTIONS                                                                           \
	" input from to why output format folded top label exec delimited unit offset verbose " \
	"stack-storage-size perf-max-stack-depth "

/* Runs after complete_why(), whose settings it reads. */
static void complete_reduced(const struct parser_state *state)
{
	struct options *options = state->options;
	const char *filter = given_besides(state, PLAIN_OPTIONS "by ");
	const struct view_type *format;
	size_t i = 0;

	drop_reduced_copies(&options->inputs);
	drop_reduced_copies(&options->baseline.paths);
	options->analysis.reads_results = given(state, "input") && !filter &&
					  options->analysis.why &&
					  options->analysis.digest.is_wanted;
	options->obstacle = filter ?: given_besides(state, PLAIN_OPTIONS);
	do {
		format = output_format(&options->output, i);
		options->lists_waits |= format != &report_view;
		if (!options->obstacle && !format->shows_reduced)
			options->obstacle = intern_printf("the format %s", format->name);
		else if (!options->obstacle && !format->shows_findings && !given(state, "why"))
			options->obstacle = intern_printf("%s without --why", format->name);
	} while (++i < options->output.paths.count);
	options->lists_waits |= !!options->obstacle;
}

static int check_reduce(const struct parser_state *state)
{
	const char *other = given_besides(state, " input reduce ");

	state->options->action = ACTION_REDUCE;
	if (!given(state, "input") || strings_have(&state->options->inputs, intern("-")))
		return fail("--reduce needs -i, with files or a folder");
	return other ? fail("%s does not go with --reduce, which takes only -i", other) : 0;
}

int options_combine(const struct parser_state *state)
{
	struct options *options = state->options;
	const struct offcpu_config *config = &options->live.module;

	if (given(state, "reduce"))
		return check_reduce(state) ?: check_replay(state);
	derive_selection(state);
	if (check_conflicts(state) || complete_causes(options, given(state, "cause")) ||
	    check_window(&options->analysis.selection.from, &options->analysis.selection.to, "") ||
	    complete_baseline(state))
		return -1;
	if (given(state, "min-block-time") && given(state, "max-block-time") &&
	    config->threshold_ns > config->max_wait_ns)
		return fail("%s is more than %s: that leaves no wait",
			    given(state, "min-block-time"), given(state, "max-block-time"));
	complete_digest(state);
	options->analysis.replays = given(state, "input");
	if (given(state, "input"))
		options->action = ACTION_REPLAY;
	if (given(state, "list-options"))
		options->action = ACTION_LIST_OPTIONS;
	if (given(state, "check"))
		options->action = ACTION_CHECK;
	if (given(state, "list-causes"))
		options->action = ACTION_LIST_CAUSES;
	if (given(state, "input") ? check_replay(state) : complete_capture(state))
		return -1;
	if (!given(state, "input") && complete_recorder(state))
		return -1;
	if (!given(state, "input"))
		complete_repeats(options);
	if (complete_why(state))
		return -1;
	complete_reduced(state);
	options->output.reduces = options->output.keep && given(state, "interval") &&
				  given(state, "why");
	return check_outputs(&options->output, given(state, "trigger") ?: "--interval") ?:
		       complete_live(options);
}
