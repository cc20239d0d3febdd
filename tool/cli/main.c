// SPDX-License-Identifier: GPL-2.0
/* offcpu-read: runs what was asked for, and is the one place that prints what went wrong. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/options.h"
#include "output/reduce.h"
#include "source/live/check.h"
#include "source/live/live.h"
#include "source/recording/choose.h"
#include "util/text.h"

#define EXIT_USAGE 2

/* Messages quote paths and names that any user may have chosen. Frees @message. */
static void print_message(char *message)
{
	struct buffer text = { 0 };

	add_plain(&text, message ?: "failed", "");
	fprintf(stderr, "offcpu-read: %s\n", buffer_string(&text));
	buffer_deinit(&text);
	free(message);
}

/* If a standard descriptor stayed closed, the next file that we open would get our messages. */
static void fill_standard_fds(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDONLY);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static void print_warnings(void)
{
	char *warning;

	while ((warning = warning_take()))
		print_message(warning);
}

/* Warnings would overwrite the live screen, so they are printed after it has closed. */
static void keep_warnings(void)
{
}

static int run_source(const struct options *options, struct sink *sink,
		      const struct outputs *outputs)
{
	bool terminal_is_free = !outputs_stream_to_terminal(outputs);
	struct live_hooks hooks = { outputs_use_stdout(outputs), terminal_is_free,
				    options->shows_live ? keep_warnings : print_warnings,
				    options->shows_live };
	struct replay_options replaying = {
		&options->inputs,
		options->output.view.weight == WEIGHT_LATENCY,
		terminal_is_free,
		options->analysis.why && (!options->output.view.implies_chains ||
					  options->analysis.selection.listeners.count),
		&options->analysis.selection.from,
		&options->analysis.selection.to,
		options->reads_many,
		.reduce = options->analysis.reads_results ? reduce_in_memory : NULL,
		.obstacle = options->obstacle,
		.lists_waits = options->lists_waits
	};

	if (options->action == ACTION_TRACE)
		return live_trace(&options->live, sink, &hooks);
	/* Both show as an error from write(). */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return replay(&replaying, sink);
}

static int analyse(const struct options *options, struct sink *sink, const struct outputs *outputs)
{
	struct analysis analysis;
	struct trigger trigger;
	int status;

	if (options->trigger.length_ns) {
		sink = trigger_init(&trigger, &options->trigger, &options->analysis, sink);
		status = run_source(options, sink, outputs);
		return trigger_finish(&trigger) ?: status;
	}
	status = run_source(options, analysis_init(&analysis, &options->analysis, sink), outputs);
	analysis_deinit(&analysis);
	return status;
}

static int open_outputs(struct outputs *outputs, const struct options *options,
			const struct output_options *output)
{
	const struct strings *baseline = &options->baseline.paths;
	struct strings inputs = { 0 };
	int result;
	size_t i;

	for (i = 0; i < options->inputs.count; i++)
		*APPEND(inputs.items, inputs.count) = options->inputs.items[i];
	for (i = 0; i < baseline->count; i++)
		*APPEND(inputs.items, inputs.count) = baseline->items[i];
	result = outputs_open(outputs, output, &inputs);
	free(inputs.items);
	return result;
}

static int profile(const struct options *options)
{
	struct output_options output = options->output;
	struct comparison comparison = { 0 };
	struct outputs outputs;
	struct sink *sink = &outputs.sink;
	char *summary;
	int status;

	print_warnings();
	output.view.comparison = output.compares ? &comparison : NULL;
	status = open_outputs(&outputs, options, &output);
	if (output.compares) {
		sink = comparison_init(&comparison, &options->baseline, sink);
		status = status ?: comparison_read_baseline(&comparison, &options->analysis);
	}
	status = status ?: analyse(options, sink, &outputs);
	summary = xstrdup(buffer_string(&outputs.summary->out));
	status = outputs_close(&outputs) ?: status;
	comparison_deinit(&comparison);
	if (status >= 0 && *summary) {
		fputs(summary, stderr);
		if (!options->output.format && !options->output.paths.count &&
		    output_format(&options->output, 0) == &script_view)
			fputs("The output lists each wait, because it is not a terminal: for the report, add --format report.\n",
			      stderr);
	}
	if (status >= 0 || outputs.nr_lost_files || options->inputs.count > 1)
		print_warnings();
	free(summary);
	return status;
}

static int check_spans(const struct options *options)
{
	const struct selection *selection = &options->analysis.selection;
	const struct comparison_config *baseline = &options->baseline;
	const struct replay_options own = { &options->inputs, .from = &selection->from,
					    .to = &selection->to,
					    .is_folder = options->reads_many };
	const struct replay_options other = { &baseline->paths, .from = &baseline->from,
					      .to = &baseline->to, .is_folder = true };

	return check_span(&own, options->live.duration_ns, "") ?:
								 check_span(&other, 0, "baseline-");
}

static int print_check(void)
{
	struct buffer text = { 0 };
	bool can_trace = check_machine(&text);

	fputs(buffer_string(&text), stdout);
	buffer_deinit(&text);
	return can_trace ? 0 : EXIT_FAILURE;
}

static int reduce(const struct options *options)
{
	int result;

	/* It shows as an error from write(). */
	signal(SIGXFSZ, SIG_IGN);
	result = reduce_files(&options->inputs);
	print_warnings();
	return result;
}

static int run(const struct options *options)
{
	if (options->action == ACTION_CHECK)
		return print_check();
	if (options->action == ACTION_REDUCE)
		return reduce(options);
	if (options->action == ACTION_HELP)
		print_help(stdout);
	else if (options->action == ACTION_VERSION)
		print_version(stdout);
	else if (options->action == ACTION_LIST_OPTIONS)
		print_options(stdout);
	else if (options->action == ACTION_LIST_CAUSES)
		fputs(builtin_causes, stdout);
	else
		return profile(options);
	return fflush(stdout) ? fail("cannot write the output: %s", strerror(errno)) : 0;
}

int main(int argc, char **argv)
{
	struct options options;
	int status;

	fill_standard_fds();
	tzset();
	if (options_parse(&options, argc, argv) || check_spans(&options)) {
		print_message(failure_take());
		fputs("Try 'offcpu-read --help'.\n", stderr);
		status = EXIT_USAGE;
	} else {
		status = run(&options);
	}
	if (status < 0) {
		print_message(failure_take());
		status = EXIT_FAILURE;
	}
	options_deinit(&options);
	return status;
}
