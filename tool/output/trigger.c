// SPDX-License-Identifier: GPL-2.0
/*
 * A stall ends the current interval early. That gives the waits that are still open, with their stacks
 * and holders, and the totals. So a file is a run of whole intervals, read as -i would read them.
 */
#include "output/trigger.h"
#include "source/live/signals.h"
#include "util/text.h"

#define MAX_KEPT_BYTES (64U << 20)
#define MAX_INTERVAL_BYTES (MAX_KEPT_BYTES / 8)
/* At most FILES_IN_BURST files are written in a row, and after that one in each FILE_PERIOD_NS. */
#define FILES_IN_BURST 10
#define FILE_PERIOD_NS (600 * NS_PER_S)

static uint64_t before(uint64_t time_ns, uint64_t ns)
{
	return time_ns - min_u64(time_ns, ns);
}

static void on_start(struct sink *sink, struct profile *profile)
{
	struct trigger *trigger = (struct trigger *)sink;

	trigger->has_asked = false;
	intervals_start(&trigger->intervals, profile);
	stalls_start_interval(&trigger->stalls, profile->start.time_ns);
}

static void announce(const struct trigger *trigger, const struct event *wait,
		     const struct stall *stall)
{
	warn_later("a stall: %s %u has waited %s since %s (%s%s%s)", wait->task.comm,
		   wait->task.tid, human_time(stall->ns).text,
		   human_timestamp(profile_realtime(&trigger->intervals.current->start,
						    stall->begin_ns),
				   "%F %T", true)
			   .text,
		   stall->cause, wait->object.name ? " " : "", wait->object.name ?: "");
}

/* Returns whether the stall that began at @begin_ns gets a file of its own. */
static bool fire(struct trigger *trigger, uint64_t begin_ns, uint64_t time_ns)
{
	uint64_t credit_ns = max_u64(trigger->credit_ns, time_ns) + FILE_PERIOD_NS;

	if (trigger->stall_ns)
		return false;
	if (credit_ns > time_ns + FILES_IN_BURST * FILE_PERIOD_NS) {
		trigger->skipped++;
		return false;
	}
	trigger->credit_ns = credit_ns;
	trigger->stall_ns = begin_ns;
	return true;
}

static void on_selected_event(struct sink *sink, const struct event *event)
{
	struct trigger *trigger = (struct trigger *)sink;
	struct stall stall;

	if (stalls_find(&trigger->stalls, event, &stall) &&
	    fire(trigger, stall.begin_ns, event->time_ns))
		announce(trigger, event, &stall);
}

/* Whoever has named a cause, an object or a frame is after such waits, and not after any slow request. */
static bool fires_on_requests(const struct selection *selection)
{
	return selection->listeners.count ||
	       (!selection->causes.count && !selection->objects.count && !selection->focus.count);
}

/* A request comes once when it is overdue, and again later. The last file has it if it was overdue by then. */
static void check_request(struct trigger *trigger, const struct event *event)
{
	const struct request *request = event->request;
	uint64_t begin_ns = event_requests_end_ns(event) - request->duration_ns;

	if (request->duration_ns < trigger->config->length_ns ||
	    begin_ns + trigger->config->length_ns <= trigger->written_ns ||
	    !fires_on_requests(&trigger->live_config.selection) ||
	    (!event->task.pid && !trigger->analysis.why.services.wants_unowned) ||
	    !selector_wants_requests(&trigger->analysis.selector, event) ||
	    !fire(trigger, max_u64(begin_ns, trigger->stalls.first_ns), event->time_ns))
		return;
	warn_later("a stall: a request on %s has lasted %s since %s", request->listener.name,
		   human_time(request->duration_ns).text,
		   human_timestamp(profile_realtime(&trigger->intervals.current->start, begin_ns),
				   "%F %T", true)
			   .text);
}

static void on_selected_thread(struct sink *sink, const struct thread_totals *thread)
{
}

static void on_event(struct sink *sink, const struct event *event)
{
	struct trigger *trigger = (struct trigger *)sink;

	if (event->kind == KIND_REQUEST && !event_is_call(event))
		check_request(trigger, event);
	if (event->kind != KIND_REQUEST || event->request->outcome != REQUEST_OVERDUE)
		intervals_add_event(&trigger->intervals, event);
}

static void on_thread(struct sink *sink, const struct thread_totals *thread)
{
	intervals_add_thread(&((struct trigger *)sink)->intervals, thread);
}

/* Files are a window apart. The stalls in between share the next one. */
static bool is_due(const struct trigger *trigger, uint64_t time_ns)
{
	return trigger->stall_ns && (!trigger->written_ns ||
				     time_ns >= trigger->written_ns + trigger->config->window_ns);
}

/* The recordings lack what only the running trace knows: the cgroup's path, and who descends from whom. */
static int play(struct trigger *trigger, size_t first, uint64_t offset_ns)
{
	struct analysis_config config = *trigger->analysis_config;
	struct analysis analysis;
	struct sink *sink;
	int result;

	config.selection.threads.cgroup = trigger->intervals.items[first]->start.cgroup;
	config.selection.from = (struct time_option){ offset_ns ? TIME_OFFSET : TIME_NONE,
						      .ns = offset_ns };
	sink = analysis_init(&analysis, &config, trigger->outputs);
	family_add_all(&analysis.selector.family, &trigger->analysis.selector.family);
	analysis.selector.is_quiet = true;
	result = intervals_replay(&trigger->intervals, first, sink);
	analysis_deinit(&analysis);
	return result;
}

static void write_stall(struct trigger *trigger)
{
	uint64_t from_ns = before(trigger->stall_ns, trigger->config->window_ns);
	const struct intervals *kept = &trigger->intervals;
	size_t first = 0;

	while (first + 1 < kept->count && interval_end_ns(kept->items[first]) <= from_ns)
		first++;
	trigger->result |= play(trigger, first, before(from_ns, kept->items[first]->start.time_ns));
	trigger->written_ns = interval_end_ns(kept->items[kept->count - 1]);
	trigger->stall_ns = 0;
}

static void drop_old(struct trigger *trigger, uint64_t time_ns)
{
	const struct trigger_config *config = trigger->config;
	/* The next stall to be found cannot begin before this, unless it is noticed late. */
	uint64_t needed_ns = before(trigger->stall_ns ?: before(time_ns, 2 * config->length_ns),
				    config->window_ns);
	struct intervals *kept = &trigger->intervals;
	size_t size = 0, i;

	for (i = 0; i < kept->count; i++)
		size += kept->items[i]->recording.size;
	while (kept->count > 1 &&
	       (interval_end_ns(kept->items[0]) <= needed_ns || size > MAX_KEPT_BYTES)) {
		if (interval_end_ns(kept->items[0]) > needed_ns)
			warn_later(
				"--window takes over %u MB, and is cut short; lower it or --max-rate",
				MAX_KEPT_BYTES >> 20);
		size -= kept->items[0]->recording.size;
		intervals_drop_oldest(kept);
	}
}

static void report_skipped(struct trigger *trigger)
{
	if (trigger->skipped)
		warn_later(
			"%s stall%s got no file: after %d files there is one in %llu minutes; raise --trigger, or select fewer waits",
			human_count(trigger->skipped).text, plural(trigger->skipped, "s"),
			FILES_IN_BURST, FILE_PERIOD_NS / NS_PER_S / 60);
	trigger->skipped = 0;
}

static void on_end(struct sink *sink, const struct profile_end *end)
{
	struct trigger *trigger = (struct trigger *)sink;
	uint64_t end_ns = trigger->intervals.current->start.time_ns + end->duration_ns;

	intervals_end(&trigger->intervals, end);
	if (is_due(trigger, end_ns)) {
		write_stall(trigger);
		report_skipped(trigger);
	}
	drop_old(trigger, end_ns);
}

static bool on_flush(struct sink *sink)
{
	struct trigger *trigger = (struct trigger *)sink;
	const struct view *recorder = trigger->intervals.recorder;

	if (recorder && !trigger->has_asked &&
	    (is_due(trigger, now_ns()) || recorder->out.size > MAX_INTERVAL_BYTES)) {
		request_new_interval();
		trigger->has_asked = true;
	}
	return trigger->outputs->flush(trigger->outputs) && !trigger->result;
}

struct sink *trigger_init(struct trigger *trigger, const struct trigger_config *config,
			  const struct analysis_config *analysis, struct sink *outputs)
{
	*trigger = (struct trigger){
		.sink = { on_start, on_selected_event, on_selected_thread, on_end, on_flush, NULL,
			  on_event, on_thread },
		.config = config,
		.analysis_config = analysis,
		.live_config = *analysis,
		.stalls = { config->length_ns, &analysis->selection.causes },
		.outputs = outputs,
	};
	trigger->live_config.only_records = true;
	trigger->live_config.digest.is_wanted = false;
	return analysis_init(&trigger->analysis, &trigger->live_config, &trigger->sink);
}

int trigger_finish(struct trigger *trigger)
{
	if (trigger->stall_ns && trigger->intervals.count)
		write_stall(trigger);
	report_skipped(trigger);
	if (!trigger->written_ns && trigger->intervals.count)
		warn_later("no selected wait lasted %s, so nothing was written",
			   human_time(trigger->config->length_ns).text);
	intervals_clear(&trigger->intervals);
	stalls_deinit(&trigger->stalls);
	analysis_deinit(&trigger->analysis);
	return trigger->result;
}
