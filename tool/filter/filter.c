// SPDX-License-Identifier: GPL-2.0
/* Whatever is taken from a thread's waits goes to its filtered_ns, so time still adds up. */
#include "filter/filter.h"

/* Someone who names the minute in which a trace began does not mean tomorrow's. */
#define LOOK_BACK_NS (3600 * NS_PER_S)

#define FOCUSED 1U
#define IGNORED 2U

struct taken {
	uint64_t ns;
	bool thread_is_wanted;
};

static void resolve_window(struct filter *filter, const struct profile_start *start)
{
	uint64_t after_ns = start->realtime_ns - min_u64(start->realtime_ns, LOOK_BACK_NS);
	const struct selection *selection = filter->selection;

	filter->to_ns = UINT64_MAX;
	if (selection->from.kind)
		filter->from_ns = moment_resolve(&selection->from, start, &after_ns);
	if (selection->to.kind)
		filter->to_ns = max_u64(moment_resolve(&selection->to, start, &after_ns), 1);
}

static void filter_start(struct sink *sink, const struct profile_start *given)
{
	struct filter *filter = (struct filter *)sink;
	struct profile_start start = *given;
	const struct label *label;
	size_t i;

	if (!filter->to_ns)
		resolve_window(filter, &start);
	start.from_ns = filter->from_ns;
	start.to_ns = filter->selection->to.kind ? filter->to_ns : 0;
	for (i = 0; i < filter->labels->count; i++) {
		label = &filter->labels->items[i];
		if (!labels_set(&start.labels, label->key, label->value))
			warn_later("there is no room for the label %s", label->key);
	}
	filter->records = 0;
	filter->next->start(filter->next, &start);
}

static unsigned int patterns_say(struct filter *filter, struct stack *stack)
{
	const struct path *path = stack_path(stack);
	unsigned int *said;
	bool added;

	said = map_get(&filter->by_path, &path, sizeof(void *), sizeof(*said), &added);
	if (added)
		*said = (patterns_match(&filter->selection->focus, path) ? FOCUSED : 0) |
			(patterns_match(&filter->selection->ignore, path) ? IGNORED : 0);
	return *said;
}

static bool has_wanted_frames(struct filter *filter, const struct event *event)
{
	const struct selection *selection = filter->selection;
	unsigned int said;

	if (!selection->focus.count && !selection->ignore.count)
		return true;
	said = patterns_say(filter, event->kernel) | patterns_say(filter, event->user);
	return !(said & IGNORED) && (!selection->focus.count || said & FOCUSED);
}

/* A sample stands for more than its own stretch, and so stays or goes whole. */
static bool clip_to_window(const struct filter *filter, struct event *event)
{
	uint64_t begin = event_begin_ns(event), end = begin + event->duration_ns, early;

	if (event->on_cpu || event->sampled || !event->duration_ns)
		return event->time_ns >= filter->from_ns && event->time_ns <= filter->to_ns;
	if (end <= filter->from_ns || begin >= filter->to_ns || filter->from_ns >= filter->to_ns)
		return false;
	if (begin < filter->from_ns) {
		early = filter->from_ns - begin;
		event->age_ns += !event->open_start || event->age_ns ? early : 0;
		event->sleep_ns -= min_u64(event->sleep_ns, early);
		event->open_start = true;
		begin += early;
	}
	if (event->time_ns > filter->to_ns) {
		event->open_end |= end > filter->to_ns;
		event->has_waker &= event->waker.time_ns <= filter->to_ns;
		event->time_ns = filter->to_ns;
		end = min_u64(end, filter->to_ns);
		event->trimmed_ns = event->time_ns - end;
	}
	event->duration_ns = end - begin;
	event->weight_ns = event->duration_ns;
	event->sleep_ns = min_u64(event->sleep_ns, event->weight_ns);
	return true;
}

static bool wants_cause(const struct filter *filter, const char *cause)
{
	const struct selection *selection = filter->selection;

	return (!selection->causes.count || texts_have(&selection->causes, cause)) &&
	       !(selection->no_idle && cause == filter->idle);
}

static bool trim_to_causes(const struct filter *filter, struct event *event)
{
	uint64_t sleep_ns = wants_cause(filter, event->sleep_cause) ? event->sleep_ns : 0;
	uint64_t rest_ns = wants_cause(filter, event->rest_cause) ?
				   event->weight_ns - event->sleep_ns :
				   0;
	uint64_t duration_ns;

	if (sleep_ns + rest_ns == event->weight_ns)
		return wants_cause(filter, event_cause(event));
	duration_ns = scale(event->duration_ns, sleep_ns + rest_ns, event->weight_ns);
	event->trimmed_ns += sleep_ns ? event->duration_ns - duration_ns : 0;
	event->duration_ns = duration_ns;
	event->weight_ns = sleep_ns + rest_ns;
	event->sleep_ns = sleep_ns;
	return event->weight_ns;
}

static void drop_stacks(const struct selection *selection, struct stack **kernel,
			struct stack **user)
{
	if (*kernel && selection->flags & OFFCPU_NO_KERNEL_STACKS)
		*kernel = &empty_stack;
	if (*user && selection->no_user_stacks)
		*user = &empty_stack;
}

static struct taken *taken_from(struct filter *filter, uint32_t tid)
{
	return map_get(&filter->by_tid, &tid, sizeof(tid), sizeof(struct taken), NULL);
}

static bool is_selected(struct filter *filter, const struct event *event)
{
	if (!filter->replays)
		return true;
	if (!selection_has_thread_of(filter->selection, event))
		return false;
	taken_from(filter, event->task.tid)->thread_is_wanted = true;
	return selection_has_wait(filter->selection, event);
}

static void filter_event(struct sink *sink, const struct event *given)
{
	struct filter *filter = (struct filter *)sink;
	struct event event = *given;
	bool kept = is_selected(filter, &event) && has_wanted_frames(filter, &event) &&
		    clip_to_window(filter, &event);
	uint64_t taken_ns;

	if (kept) {
		classify(&filter->classifier, &event);
		kept = trim_to_causes(filter, &event);
	}
	taken_ns = given->weight_ns - (kept ? event.weight_ns : 0);
	if (taken_ns && !event.on_cpu)
		taken_from(filter, event.task.tid)->ns += taken_ns;
	if (!kept)
		return;
	drop_stacks(filter->selection, &event.kernel, &event.user);
	drop_stacks(filter->selection, &event.waker.kernel, &event.waker.user);
	filter->records++;
	filter->next->event(filter->next, &event);
}

static void filter_thread(struct sink *sink, const struct thread_totals *given)
{
	struct filter *filter = (struct filter *)sink;
	struct taken *taken = taken_from(filter, given->task.tid);
	struct thread_totals thread = *given;

	thread.totals.filtered_ns += taken->ns;
	if (!filter->replays || taken->thread_is_wanted ||
	    selection_has_thread(filter->selection, &thread))
		filter->next->thread(filter->next, &thread);
	map_remove(&filter->by_tid, taken);
}

static void filter_end(struct sink *sink, const struct profile_end *given)
{
	struct filter *filter = (struct filter *)sink;
	struct profile_end end = *given;

	end.records = filter->records;
	filter->next->end(filter->next, &end);
	filter_deinit(filter);
	stacks_forget();
}

static bool filter_flush(struct sink *sink)
{
	struct sink *next = ((struct filter *)sink)->next;

	return next->flush(next);
}

void filter_init(struct filter *filter, struct sink *next, const struct selection *selection,
		 const struct cause_table *causes, const struct labels *labels, bool replays)
{
	*filter = (struct filter){
		.sink = { filter_start, filter_event, filter_thread, filter_end, filter_flush },
		.next = next,
		.selection = selection,
		.labels = labels,
		.replays = replays,
		.classifier.table = causes,
		.idle = intern(CAUSE_IDLE),
	};
}

/* It stays usable, for the next interval. */
void filter_deinit(struct filter *filter)
{
	classifier_forget(&filter->classifier);
	map_clear(&filter->by_path);
	map_clear(&filter->by_tid);
}
