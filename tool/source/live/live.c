// SPDX-License-Identifier: GPL-2.0
/* Sets a trace up, and feeds its records to the pipeline. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "source/live/ancestry.h"
#include "source/live/drain.h"
#include "source/live/live.h"
#include "source/live/machine.h"
#include "source/live/scope.h"
#include "source/live/signals.h"
#include "source/pipeline.h"
#include "symbolize/maps/newcomers.h"
#include "util/file.h"
#include "util/terminal.h"
#include "util/text.h"

#define MAX_OPEN_FILES 65536
/* A reader that has fallen behind has no time to look for new processes. */
#define POLL_IF_NEWER_NS (300 * NS_PER_MS)

struct live {
	const struct live_config *config;
	const struct live_hooks *hooks;
	struct scope scope;
	struct drain drain;
	struct device symbols; /* the drainer closes its own at each interval */
	struct feedback feedback;
	struct newcomers newcomers;
	struct sink *sink;
	struct profile profile;
	struct pipeline *pipeline;
	struct offcpu_status status; /* as of the last batch */
	struct status_line line;
	uint64_t nr_profiles;
	bool has_started; /* a profile, which has not ended yet */
};

static int check_proc(void)
{
	char self[32] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) < 0 ||
	    strtol(self, NULL, 10) != getpid())
		return fail(
			"/proc is missing, or shows another PID namespace; run `mount -t proc none /proc`, or give unshare --mount-proc");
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

static void use_runtimes(struct live *live)
{
	struct walk_sink sink = { feedback_set_walk, &live->feedback,
				  !live->config->has_stack_size };

	live->scope.config.flags |= OFFCPU_WALKS;
	user_stacks_use_runtimes(&live->pipeline->user, sink);
}

static void use_known_stacks(struct live *live)
{
	if (device_is_restricted(&live->drain.device) ||
	    live->scope.config.user_stack != OFFCPU_USER_COPY)
		return;
	live->scope.config.flags |= OFFCPU_KNOWN_STACKS;
	live->pipeline->user.known.sink = (struct known_sink){ feedback_give_stack,
							       &live->feedback };
}

/* perf first, so that whatever changes while /proc is being read is reported too. */
static void learn_mappings(struct live *live)
{
	const struct offcpu_config *module = &live->scope.config;
	struct processes *processes = &live->pipeline->processes;
	struct drain *drain = &live->drain;
	pid_t family = -1;
	size_t i;

	if (module->user_stack == OFFCPU_USER_NONE || module->flags & OFFCPU_NO_USER_THREADS)
		return;
	drain->device.feedback = &live->feedback;
	use_known_stacks(live);
	if (!live->config->no_runtimes)
		use_runtimes(live);
	/* Any process may turn out to be a waker. */
	processes->follow_all = module->scope == OFFCPU_SCOPE_SYSTEM ||
				module->flags & OFFCPU_WAKER_STACKS;
	processes->realtime_offset_ns = clock_ns(CLOCK_REALTIME) - now_ns();
	/* A user is not given whole CPUs, but may be given a command's family. */
	if (device_is_restricted(&drain->device) && module->scope == OFFCPU_SCOPE_COMMAND)
		family = drain->command.pid;
	processes->has_sideband = perf_feed_open(&drain->perf, drain->device.info.nr_cpu_ids,
						 family);
	targets_read_processes(&drain->targets, processes, !(module->flags & OFFCPU_NO_CHILDREN));
	if (module->scope == OFFCPU_SCOPE_COMMAND)
		processes_read(processes, drain->command.pid);
	for (i = 0; i < live->scope.cgroup.nr_pids; i++)
		processes_read(processes, live->scope.cgroup.pids[i]);
	user_stacks_prepare(&live->pipeline->user);
	drain->is_polled = !processes->has_sideband;
	if (drain->is_polled)
		newcomers_poll(&live->newcomers, processes, drain->command.pid);
}

static int start_module(struct live *live)
{
	const struct live_config *config = live->config;
	struct drain *drain = &live->drain;

	live->scope.config.flags |= OFFCPU_OBJECTS;
	if (device_is_restricted(&drain->device))
		live->scope.config.flags &= ~(OFFCPU_REPEATS | OFFCPU_SUM_LIKE_REPEATS);
	if (device_start(&drain->device, &live->scope.config) ||
	    device_sample(&drain->device, config->period_ns) ||
	    device_status(&drain->device, &live->status))
		return -1;
	if (!live->status.threads && config->module.flags & OFFCPU_NO_USER_THREADS &&
	    !config->threads->comms.count)
		return fail(
			"-k matches no thread: %s",
			device_is_restricted(&drain->device) ?
				"only root may trace kernel threads; run offcpu-read with sudo" :
				"a PID namespace shows no kernel threads; run outside it");
	drain->stack_size = config->module.stack_size;
	drain->overdue_ns = config->module.overdue_ns;
	drain->period_ns = config->period_ns;
	drain->interval_ns = config->interval_ns;
	drain_schedule(drain, live->status.start_ns, config->duration_ns);
	return 0;
}

static void announce(const struct live *live)
{
	const struct live_config *config = live->config;
	bool command = config->module.scope == OFFCPU_SCOPE_COMMAND;
	uint32_t processes = command ? 1 : live->status.processes;
	uint32_t threads = command ? 1 : live->status.threads;
	struct buffer text = { 0 };

	buffer_printf(&text, "Tracing %u process%s with %u thread%s", processes,
		      plural(processes, "es"), threads, plural(threads, "s"));
	if (device_is_restricted(&live->symbols))
		buffer_add_string(&text, " of your own");
	if (config->duration_ns) {
		buffer_printf(&text, " for %s", human_time(config->duration_ns).text);
	} else if (config->command) {
		buffer_add_string(&text, " until ");
		add_plain(&text, config->command[0], "");
		buffer_add_string(&text, " ends");
	}
	fprintf(stderr, "%s. Ctrl-C stops.\n", buffer_string(&text));
	buffer_deinit(&text);
}

static void start_profile(struct live *live)
{
	const struct offcpu_config *module = &live->scope.config;
	struct profile_start start = {
		.time_ns = live->status.start_ns,
		.boot = machine_setting("/proc/sys/kernel/random/boot_id"),
		.user_walk = live->symbols.info.flags & OFFCPU_INFO_KERNEL_WALK ? "kernel" : "own",
		.period_ns = live->config->period_ns,
		.has_waker_stacks = module->flags & OFFCPU_WAKER_STACKS,
		.has_parallelism = module->flags & OFFCPU_PARALLELISM,
		.has_objects = module->flags & OFFCPU_OBJECTS,
		.has_chains = module->instant_period_ns,
		.job_pid = module->flags & OFFCPU_JOB_EDGES ? live->drain.command.pid : 0,
		.job_is_running = live->nr_profiles,
		.cgroup = module->instant_period_ns ? live->scope.cgroup.name : NULL,
		.system_wide = module->scope == OFFCPU_SCOPE_SYSTEM,
	};
	struct utsname system;

	uname(&system);
	start.realtime_ns = start.time_ns + clock_ns(CLOCK_REALTIME) - now_ns();
	start.host = intern(system.nodename);
	start.kernel = intern(system.release);
	live->profile.start = start;
	live->sink->start(live->sink, &live->profile);
	if (!live->nr_profiles++ && start.has_chains)
		ancestry_read(live->sink, &live->profile);
	live->has_started = true;
}

static void end_profile(struct live *live, bool is_continued)
{
	const struct offcpu_status *status = &live->status;
	struct profile_end end = {
		.duration_ns = status->end_ns - status->start_ns,
		.lost = status->lost,
		.lost_ns = status->lost_ns,
		.lost_samples = status->lost_samples,
		.threshold_ns = live->config->module.threshold_ns,
		.max_threshold_ns = status->max_threshold_ns,
		.over_rate = 2 * status->over_rate > status->lost + status->lost_samples,
		.untracked_threads = status->untracked,
		.reordered = live->pipeline->reordered,
		.kept_rare = live->scope.config.flags & OFFCPU_KEEP_RARE,
		.is_continued = is_continued,
	};
	struct profile_end *dropped = &live->pipeline->dropped;

	end.interrupted = dropped->lost || dropped->lost_samples;
	end.lost += dropped->lost;
	end.lost_ns += dropped->lost_ns;
	end.lost_samples += dropped->lost_samples;
	*dropped = (struct profile_end){ 0 };
	status_line_clear(&live->line);
	live->sink->end(live->sink, &end);
	profile_deinit(&live->profile);
	live->pipeline->records = 0;
	live->pipeline->reordered = 0;
	live->has_started = false;
}

static void show_status(struct live *live)
{
	const struct offcpu_status *status = &live->status;
	struct buffer text = { 0 };

	if (!live->has_started || !status_line_is_due(&live->line))
		return;
	buffer_printf(&text, "%.1f s, %s records, %s lost, threshold %s%s",
		      (double)((status->end_ns ?: now_ns()) - status->start_ns) / NS_PER_S,
		      human_count(live->pipeline->records).text, human_count(status->lost).text,
		      human_time(status->threshold_ns).text, status->end_ns ? "; finishing" : "");
	status_line_show(&live->line, buffer_string(&text));
	buffer_deinit(&text);
}

/* Frees the names of programs that are gone. Between two profiles, only stacks and cgroups hold names. */
static void sweep_names(struct live *live)
{
	if (!names_want_sweep())
		return;
	stacks_keep_names();
	cgroups_keep_names(&live->pipeline->cgroups);
	names_sweep();
}

static int take_batch(struct live *live, struct batch *batch)
{
	bool is_last = batch->is_last, is_continued = batch->complete_ns != UINT64_MAX;

	live->status = batch->status;
	if (!live->has_started) {
		live->hooks->between_intervals();
		if (!live->hooks->holds_names)
			sweep_names(live);
		start_profile(live);
	}
	if (live->drain.is_polled && !batch->status.end_ns &&
	    batch->complete_ns + POLL_IF_NEWER_NS > now_ns())
		newcomers_poll(&live->newcomers, &live->pipeline->processes, 0);
	if (pipeline_feed(live->pipeline, batch))
		return -1;
	if (is_last)
		end_profile(live, is_continued);
	return 0;
}

/* The queue is emptied even if @result is a failure already. */
static int consume(struct live *live, int result)
{
	struct sink *sink = live->sink;
	struct batch *batch;
	bool wanted = !result;

	while ((batch = queue_pop(&live->drain.queue))) {
		if (!wanted) {
			batch_destroy(batch);
			continue;
		}
		result = take_batch(live, batch);
		wanted = sink->flush(sink) && !result;
		if (!wanted)
			request_stop();
		show_status(live);
	}
	status_line_clear(&live->line);
	return result;
}

static int run(struct live *live)
{
	pthread_t drainer;
	int result;

	/* COMMAND's own output would land in the middle of the line. */
	status_line_init(&live->line, live->hooks->terminal_is_free && !live->config->command);
	result = pthread_create(&drainer, NULL, drain_run, &live->drain);
	if (result)
		return fail("cannot start a thread: %s", strerror(result));
	announce(live);
	result = command_release(&live->drain.command);
	if (result)
		request_stop();
	else
		start_profile(live);
	result = consume(live, result);
	drain_set_consumed(&live->drain);
	pthread_join(drainer, NULL);
	return result ?: live->drain.result;
}

static void create_pipeline(struct live *live)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	struct pipeline_config config = {
		.use_unwind_tables = live->config->module.user_stack == OFFCPU_USER_COPY,
		.images = { live->config->lines, servers && servers[strspn(servers, " ")] },
		.kernel = { device_look_up, &live->symbols, device_is_restricted(&live->symbols) },
	};

	live->pipeline = pipeline_create(&config, &live->profile, live->sink);
	live->pipeline->is_aborting = abort_is_requested;
}

static int set_up(struct live *live)
{
	struct drain *drain = &live->drain;

	/* Before the device is open, or the child would hold the trace until its exec. */
	if (command_prepare(&drain->command, live->config->command, live->hooks->stdout_is_taken))
		return -1;
	allow_open_files();
	if (clocksource_is_slow(machine_clocksource()))
		warn_later(SLOW_CLOCK_ADVICE, machine_clocksource());
	if (device_open(&drain->device) || device_open(&live->symbols) || check_proc() ||
	    targets_open(&drain->targets, live->config, device_is_restricted(&drain->device)))
		return -1;
	create_pipeline(live);
	cgroups_init(&live->pipeline->cgroups);
	if (scope_init(&live->scope, live->config, &drain->command, &live->pipeline->cgroups,
		       drain->device.info.nr_cpu_ids))
		return -1;
	learn_mappings(live);
	members_read_all(&live->pipeline->cgroups.members);
	if (live->scope.config.instant_period_ns)
		surroundings_init(&live->pipeline->surroundings, &live->pipeline->cgroups,
				  device_is_restricted(&drain->device));
	drain->wakeup = signals_init();
	return drain->wakeup < 0 ? -1 : start_module(live);
}

int live_trace(const struct live_config *config, struct sink *sink, const struct live_hooks *hooks)
{
	struct live live = {
		.config = config,
		.hooks = hooks,
		.symbols.fd = -1,
		.feedback.lock = PTHREAD_MUTEX_INITIALIZER,
		.drain = { .device.fd = -1, .next.fd = -1, .perf.ready = -1, .queue = QUEUE_INIT },
		.sink = sink,
	};
	int result = set_up(&live) ?: run(&live);
	int status = command_finish(&live.drain.command);

	profile_deinit(&live.profile);
	pipeline_destroy(live.pipeline);
	newcomers_deinit(&live.newcomers);
	targets_close(&live.drain.targets);
	perf_feed_close(&live.drain.perf);
	device_close(&live.drain.next);
	device_close(&live.drain.device);
	device_close(&live.symbols);
	scope_deinit(&live.scope);
	return result ?: status;
}
