// SPDX-License-Identifier: GPL-2.0
/* offcpu-read: runs what was asked for, and is the one place that prints what went wrong. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "live/live.h"
#include "view/text.h"

#define EXIT_USAGE 2

/* Messages quote paths and names that any user may have chosen. Frees @message. */
static void print_message(char *message)
{
	struct buffer text = { 0 };

	add_plain(&text, message ?: "failed", "");
	fprintf(stderr, "offcpu-read: %s\n", buffer_text(&text));
	buffer_deinit(&text);
	free(message);
}

/* Or a file that we open would take the place of a closed one, and get our messages. */
static void fill_standard_fds(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDONLY);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static int trace(const struct options *options)
{
	struct outputs outputs;
	char *summary, *warning;
	bool ended;
	int status;

	status = outputs_open(&outputs, options->paths, options->nr_paths, options->format,
			      &options->view);
	status = status ?: live_trace(options, &outputs);
	summary = xstrdup(buffer_text(&outputs.summary->out));
	status = outputs_close(&outputs) ?: status;
	ended = status >= 0 && *summary;
	if (ended)
		fputs(summary, stderr);
	while (ended && (warning = warning_take()))
		print_message(warning);
	free(summary);
	return status;
}

static int run(const struct options *options)
{
	if (options->action == ACTION_TRACE)
		return trace(options);
	if (options->action == ACTION_HELP)
		print_help(stdout);
	else
		print_version(stdout);
	return fflush(stdout) ? fail("cannot write the output: %s", strerror(errno)) : 0;
}

int main(int argc, char **argv)
{
	struct options options;
	int status;

	fill_standard_fds();
	if (options_parse(&options, argc, argv)) {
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
