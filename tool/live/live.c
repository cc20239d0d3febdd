// SPDX-License-Identifier: GPL-2.0
/* Sets a trace up, and feeds what is drained to the pipeline. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "live/drain.h"
#include "live/live.h"
#include "live/signals.h"
#include "live/status.h"
#include "pipeline.h"
#include "view/text.h"

#define MAX_OPEN_FILES 65536

struct live {
	const struct options *options;
	struct outputs *outputs;
	struct drain drain;
	struct pipeline *pipeline;
	struct offcpu_status status;
	struct status_line line;
};

static int check_proc(void)
{
	char self[32] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) < 0 ||
	    strtol(self, NULL, 10) != getpid())
		return fail(
			"/proc is missing, or shows another PID namespace; run `mount -t proc proc /proc`, or give unshare --mount-proc");
	return 0;
}

/* Each mapped file is held open. This comes after the fork, so COMMAND keeps its own limit. */
static void allow_open_files(void)
{
	struct rlimit limit, wanted = { MAX_OPEN_FILES, MAX_OPEN_FILES };

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= MAX_OPEN_FILES)
		return;
	limit.rlim_cur = min_u64(limit.rlim_max, MAX_OPEN_FILES);
	if (limit.rlim_max >= MAX_OPEN_FILES || setrlimit(RLIMIT_NOFILE, &wanted))
		setrlimit(RLIMIT_NOFILE, &limit);
}

/* perf first, so that whatever changes while /proc is being read is reported too. */
static void learn_mappings(struct live *live)
{
	const struct offcpu_config *config = &live->options->config;
	struct processes *processes = &live->pipeline->processes;
	const char *servers = getenv("DEBUGINFOD_URLS");
	struct drain *drain = &live->drain;

	if (config->user_stack == OFFCPU_USER_NONE || config->flags & OFFCPU_NO_USER_THREADS)
		return;
	processes->binaries.options.lines = live->options->lines;
	processes->binaries.options.debuginfod = servers && servers[strspn(servers, " ")];
	processes->follow_all = config->scope == OFFCPU_SCOPE_SYSTEM;
	processes->realtime_offset_ns = clock_ns(CLOCK_REALTIME) - now_ns();
	processes->has_sideband = perf_feed_open(&drain->perf, drain->device.info.nr_cpu_ids);
	targets_seed(&drain->targets, processes, !(config->flags & OFFCPU_NO_CHILDREN));
	if (config->scope == OFFCPU_SCOPE_COMMAND)
		processes_seed(processes, drain->command.pid);
}

static int start_module(struct live *live)
{
	const struct options *options = live->options;
	struct offcpu_config config = options->config;
	struct drain *drain = &live->drain;
	bool command = config.scope == OFFCPU_SCOPE_COMMAND;

	config.pids = (uintptr_t)(command ? &drain->command.pid : options->pids.items);
	config.nr_pids = command ? 1 : options->pids.count;
	config.tids = (uintptr_t)options->tids.items;
	config.nr_tids = options->tids.count;
	if (device_start(&drain->device, &config) || device_status(&drain->device, &live->status))
		return -1;
	if (!live->status.threads && config.flags & OFFCPU_NO_USER_THREADS)
		return fail(
			"-k matches no thread: a PID namespace shows no kernel threads; run outside it");
	drain->stack_size = config.stack_size;
	drain->deadline_ns = options->duration_ns ? live->status.start_ns + options->duration_ns :
						    UINT64_MAX;
	return 0;
}

static void announce(const struct live *live)
{
	const struct options *options = live->options;
	bool command = options->config.scope == OFFCPU_SCOPE_COMMAND;
	uint32_t processes = command ? 1 : live->status.processes;
	uint32_t threads = command ? 1 : live->status.threads;
	struct buffer text = { 0 };

	buffer_printf(&text, "Tracing %u process%s with %u thread%s", processes,
		      plural(processes, "es"), threads, plural(threads, "s"));
	if (options->duration_ns) {
		buffer_printf(&text, " for %s", human_time(options->duration_ns).text);
	} else if (options->command) {
		buffer_add_text(&text, " until ");
		add_plain(&text, options->command[0], "");
		buffer_add_text(&text, " ends");
	}
	fprintf(stderr, "%s. Ctrl-C stops.\n", buffer_text(&text));
	buffer_deinit(&text);
}

static void start_profile(struct live *live)
{
	struct profile_start start = { .time_ns = live->status.start_ns };
	struct utsname system;

	uname(&system);
	start.realtime_ns = start.time_ns + clock_ns(CLOCK_REALTIME) - now_ns();
	start.host = intern(system.nodename);
	start.kernel = intern(system.release);
	start.user_walk = live->drain.device.info.flags & OFFCPU_INFO_KERNEL_WALK ? "kernel" :
										    "own";
	live->outputs->sink.start(&live->outputs->sink, &start);
}

static void show_status(struct live *live)
{
	const struct offcpu_status *status = &live->status;
	struct buffer text = { 0 };

	if (!status_line_is_due(&live->line) || device_status(&live->drain.device, &live->status))
		return;
	buffer_printf(&text, "%.1f s, %s records, %s lost, threshold %s%s",
		      (double)((status->end_ns ?: now_ns()) - status->start_ns) / NS_PER_S,
		      human_count(live->pipeline->records).text, human_count(status->lost).text,
		      human_time(status->threshold_ns).text, status->end_ns ? "; finishing" : "");
	status_line_show(&live->line, buffer_text(&text));
	buffer_deinit(&text);
}

/* Returns whether the whole trace went through. The queue is emptied either way. */
static bool consume(struct live *live, int *result)
{
	struct batch *batch;
	bool wanted = !*result;

	while ((batch = queue_pop(&live->drain.queue))) {
		if (!wanted) {
			batch_destroy(batch);
			continue;
		}
		*result = pipeline_feed(live->pipeline, batch);
		wanted = outputs_flush(live->outputs) && !*result;
		if (!wanted)
			request_stop();
		show_status(live);
	}
	status_line_clear(&live->line);
	return wanted;
}

static int end_profile(struct live *live)
{
	const struct offcpu_status *status = &live->status;
	struct profile_end end;

	if (device_status(&live->drain.device, &live->status))
		return -1;
	end = (struct profile_end){
		.duration_ns = status->end_ns - status->start_ns,
		.records = live->pipeline->records,
		.lost = status->lost,
		.lost_ns = status->lost_ns,
		.threshold_ns = live->options->config.threshold_ns,
		.max_threshold_ns = status->max_threshold_ns,
		.untracked_threads = status->untracked,
	};
	live->outputs->sink.end(&live->outputs->sink, &end);
	return 0;
}

static int run(struct live *live)
{
	const char *terminal = getenv("TERM");
	pthread_t drainer;
	int result;
	bool whole;

	/* COMMAND's own output would land in the middle of the line. */
	live->line.enabled = isatty(STDERR_FILENO) && !live->options->command &&
			     !outputs_stream_to_terminal(live->outputs) &&
			     (!terminal || strcmp(terminal, "dumb") != 0);
	result = pthread_create(&drainer, NULL, drain_run, &live->drain);
	if (result)
		return fail("cannot start a thread: %s", strerror(result));
	announce(live);
	result = command_release(&live->drain.command);
	if (result)
		request_stop();
	else
		start_profile(live);
	whole = consume(live, &result);
	pthread_join(drainer, NULL);
	return result ?: live->drain.result ?: whole ? end_profile(live) : 0;
}

static int set_up(struct live *live)
{
	struct drain *drain = &live->drain;

	/* Before the device is open, or the child would hold the trace until its exec. */
	if (command_prepare(&drain->command, live->options->command,
			    outputs_use_stdout(live->outputs)))
		return -1;
	allow_open_files();
	if (device_open(&drain->device) || check_proc() ||
	    targets_open(&drain->targets, live->options))
		return -1;
	live->pipeline->kernel.look_up = device_look_up;
	live->pipeline->kernel.context = &drain->device;
	learn_mappings(live);
	drain->wakeup = signals_init();
	return drain->wakeup < 0 ? -1 : start_module(live);
}

int live_trace(const struct options *options, struct outputs *outputs)
{
	struct live live = {
		.options = options,
		.outputs = outputs,
		.drain = { .device.fd = -1, .perf.ready = -1, .queue = QUEUE_INIT },
		.pipeline = pipeline_create(&outputs->sink,
					    options->config.user_stack == OFFCPU_USER_COPY),
	};
	int result = set_up(&live) ?: run(&live);
	int status = command_finish(&live.drain.command);

	pipeline_destroy(live.pipeline);
	targets_close(&live.drain.targets);
	perf_feed_close(&live.drain.perf);
	device_close(&live.drain.device);
	return result ?: status;
}
