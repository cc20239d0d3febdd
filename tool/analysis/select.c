// SPDX-License-Identifier: GPL-2.0
/* Whatever is taken from a thread's waits goes to its filtered_ns, so time still adds up. */
#include <fnmatch.h>

#include "analysis/select.h"

/* A program may start after the reader, so a series of intervals waits this long before it warns. */
#define WARN_AFTER_NS (60 * NS_PER_S)

#define CUT_PATH "unix ..."

#define FOCUSED 1U
#define IGNORED 2U

struct removed {
	uint64_t ns;
	bool thread_is_wanted;
};

static void resolve_window(struct selector *selector, const struct profile_start *start)
{
	uint64_t after_ns = start->realtime_ns - min_u64(start->realtime_ns, LOOK_BACK_NS);
	const struct selection *selection = selector->selection;

	selector->from_ns = start->from_ns;
	selector->to_ns = start->to_ns ?: UINT64_MAX;
	/* Recordings have placed it, each by its own clock. */
	if (start->from_ns || start->to_ns)
		return;
	if (selection->from.kind)
		selector->from_ns = time_option_resolve(&selection->from, start, &after_ns);
	if (selection->to.kind)
		selector->to_ns = max_u64(time_option_resolve(&selection->to, start, &after_ns), 1);
}

static void select_start(struct sink *sink, struct profile *profile)
{
	struct selector *selector = (struct selector *)sink;
	struct profile_start *start = &profile->start;
	const struct label *label;
	size_t i;

	if (!selector->to_ns)
		resolve_window(selector, start);
	start->from_ns = selector->from_ns;
	start->to_ns = selector->selection->to.kind ? selector->to_ns : 0;
	for (i = 0; i < selector->labels->count; i++) {
		label = &selector->labels->items[i];
		if (!labels_set(&start->labels, label->key, label->value))
			warn_later("there is no room for the label %s; give fewer labels",
				   label->key);
	}
	if (selector->selection->wants_job)
		family_add_job(&selector->family, start);
	/* Without --why, what only chains need stops here. */
	start->has_chains &= !!profile->explanation;
	start->is_chosen = selection_is_narrow(selector->selection, start);
	selector->records = 0;
	profile->family = &selector->family;
	step_pass_start(sink, profile);
}

static unsigned int match_patterns(struct selector *selector, struct stack *stack)
{
	struct stack_store *store = &selector->step.profile->stacks;
	uint32_t id = stack_store_names_id(store, stack);
	const struct name_stack *names = stack_store_names(store, id);
	unsigned int *matched;
	bool added;

	matched = map_get(&selector->by_stack, &id, sizeof(id), sizeof(*matched), &added);
	if (added)
		*matched = (patterns_match(&selector->selection->focus, names) ? FOCUSED : 0) |
			   (patterns_match(&selector->selection->ignore, names) ? IGNORED : 0);
	return *matched;
}

static bool has_wanted_frames(struct selector *selector, const struct event *event)
{
	const struct selection *selection = selector->selection;
	unsigned int matched;

	if (!selection->focus.count && !selection->ignore.count)
		return true;
	matched = match_patterns(selector, event->kernel) | match_patterns(selector, event->user);
	return !(matched & IGNORED) && (!selection->focus.count || matched & FOCUSED);
}

static void note_matched(struct selector *selector, const char *wanted)
{
	map_get(&selector->matched, &wanted, sizeof(wanted), 0, NULL);
}

/* Names such as "pipe:[12]" and "tcp [::1]:80" have brackets, so a name also matches itself. */
static bool has_wanted_object(struct selector *selector, const struct event *event)
{
	const struct strings *globs = &selector->selection->objects;
	bool *matches, added;
	size_t i;

	if (!globs->count || !event->object.name)
		return !globs->count;
	matches = map_get(&selector->by_object, &event->object.name, sizeof(event->object.name),
			  sizeof(*matches), &added);
	for (i = 0; added && i < globs->count; i++) {
		if (fnmatch(globs->items[i], event->object.name, 0) &&
		    strcmp(globs->items[i], event->object.name) != 0)
			continue;
		*matches = true;
		note_matched(selector, globs->items[i]);
	}
	return *matches;
}

static void note_comm(struct selector *selector, const char *comm)
{
	const char *wanted = selection_find_comm(selector->selection, comm);

	if (wanted)
		note_matched(selector, wanted);
}

/* Each name gets one warning at most, however many intervals follow. */
static bool claim_warning(struct selector *selector, const struct strings *wanted, size_t index)
{
	bool added;

	map_get(&selector->matched, &wanted->items[index], sizeof(char *), 0, &added);
	return added;
}

static void warn_of_unmatched(struct selector *selector, const struct strings *wanted,
			      const char *option, const char *key)
{
	size_t i;

	for (i = 0; i < wanted->count; i++) {
		if (claim_warning(selector, wanted, i))
			warn_later(
				"nothing matches %s '%s'; to see what there is, use --format report --by %s",
				option, wanted->items[i], key);
	}
}

/* The longest wait stays known only if all of it lies in @kept. */
static void clip_longest(struct longest *longest, const struct event *sum, struct span kept)
{
	uint64_t end_ns = event_end_ns(sum) - longest->before_end_ns;

	if (end_ns <= kept.end_ns && end_ns - longest->ns >= kept.begin_ns)
		longest->before_end_ns = kept.end_ns - end_ns;
	else
		*longest = (struct longest){ 0 };
}

/* The waits of a proven sum follow each other at once and at an even pace. */
static bool lies_in_one_wait(const struct event *sum, struct span kept)
{
	uint64_t pace_ns = (uint64_t)((double)sum->sum.span_ns / event_count(sum)) ?: 1;
	uint64_t begin_ns = event_span_begin_ns(sum);

	return sum->sum.is_proven && kept.begin_ns > begin_ns && kept.end_ns < event_end_ns(sum) &&
	       (kept.begin_ns - begin_ns) / pace_ns == (kept.end_ns - begin_ns) / pace_ns;
}

/* The window gets its share. Inside one wait it gets what that wait's own record would give. */
static bool clip_sum(const struct selector *selector, struct event *sum)
{
	struct span kept = { max_u64(event_span_begin_ns(sum), selector->from_ns),
			     min_u64(event_end_ns(sum), selector->to_ns) };
	uint64_t ns = kept.end_ns - kept.begin_ns;
	bool is_one_wait;

	if (kept.begin_ns >= kept.end_ns)
		return false;
	is_one_wait = lies_in_one_wait(sum, kept);
	clip_longest(&sum->sum.longest_sleep, sum, kept);
	clip_longest(&sum->sum.longest_runq, sum, kept);
	sum->weight_ns = scale(sum->weight_ns, ns, sum->sum.span_ns);
	sum->sleep_ns = scale(sum->sleep_ns, ns, sum->sum.span_ns);
	sum->sum.span_ns = ns;
	sum->time_ns = min_u64(sum->time_ns, selector->to_ns);
	sum->trimmed_ns = sum->time_ns - kept.end_ns;
	sum->duration_ns = min_u64(sum->duration_ns, ns);
	sum->waker.time_ns = min_u64(sum->waker.time_ns, kept.end_ns);
	if (is_one_wait) {
		sum->duration_ns = sum->weight_ns = sum->sleep_ns = ns;
		sum->kind = KIND_WAIT;
		sum->sampled = sum->has_waker = false;
		sum->open_start = sum->open_end = true;
	}
	return sum->weight_ns;
}

/* A sample stands for more than its own span of time, and so stays or goes whole. */
static bool clip_to_window(const struct selector *selector, struct event *event)
{
	uint64_t begin = event_begin_ns(event), end = begin + event->duration_ns, early;

	if (event->kind == KIND_SUM)
		return clip_sum(selector, event);
	if (event_is_on_cpu(event) || event->sampled || !event->duration_ns)
		return event->time_ns >= selector->from_ns && event->time_ns <= selector->to_ns;
	if (end <= selector->from_ns || begin >= selector->to_ns ||
	    selector->from_ns >= selector->to_ns)
		return false;
	if (begin < selector->from_ns) {
		early = selector->from_ns - begin;
		event->age_ns += !event->open_start || event->age_ns ? early : 0;
		event->sleep_ns -= min_u64(event->sleep_ns, early);
		event->open_start = true;
		begin += early;
	}
	if (event->time_ns > selector->to_ns) {
		event->open_end |= end > selector->to_ns;
		event->has_waker &= event->waker.time_ns <= selector->to_ns;
		event->time_ns = selector->to_ns;
		end = min_u64(end, selector->to_ns);
		event->trimmed_ns = event->time_ns - end;
	}
	event->duration_ns = end - begin;
	event->weight_ns = event->duration_ns;
	event->sleep_ns = min_u64(event->sleep_ns, event->weight_ns);
	return true;
}

static bool wants_cause(const struct selector *selector, const char *cause)
{
	const struct selection *selection = selector->selection;

	return (!selection->causes.count || strings_have(&selection->causes, cause)) &&
	       !(selection->no_idle && cause == selector->idle);
}

static bool trim_to_causes(const struct selector *selector, struct event *event)
{
	uint64_t sleep_ns = wants_cause(selector, event->sleep_cause) ? event->sleep_ns : 0;
	uint64_t rest_ns = wants_cause(selector, event->runq_cause) ?
				   event->weight_ns - event->sleep_ns :
				   0;
	uint64_t duration_ns;

	if (sleep_ns + rest_ns == event->weight_ns)
		return wants_cause(selector, event_cause(event));
	duration_ns = scale(event->duration_ns, sleep_ns + rest_ns, event->weight_ns);
	event->trimmed_ns += sleep_ns && event->kind != KIND_SUM ?
				     event->duration_ns - duration_ns :
				     0;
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

static struct removed *removed_from(struct selector *selector, const struct actor *actor)
{
	return actor_map_get(&selector->by_actor, actor, sizeof(struct removed));
}

static bool has_thread_of(const struct selector *selector, const struct event *event)
{
	return !selector->replays ||
	       selection_has_thread_of(selector->selection, &selector->step.profile->start,
				       &selector->family, event);
}

static bool is_selected(struct selector *selector, const struct event *event)
{
	if (!selector->replays)
		return true;
	if (!has_thread_of(selector, event))
		return false;
	removed_from(selector, event->actor)->thread_is_wanted = true;
	return selection_has_wait(selector->selection, event);
}

bool selector_keeps(struct selector *selector, struct event *event)
{
	if (!is_selected(selector, event) || !has_wanted_object(selector, event) ||
	    !has_wanted_frames(selector, event) || !clip_to_window(selector, event))
		return false;
	event->is_dormant = event_looks_dormant(event);
	if ((selector->selection->no_dormant && event->is_dormant) ||
	    !trim_to_causes(selector, event))
		return false;
	drop_stacks(selector->selection, &event->kernel, &event->user);
	drop_stacks(selector->selection, &event->waker.kernel, &event->waker.user);
	return true;
}

/* The module keeps only the end of a long path. */
static bool has_wanted_listener(struct selector *selector, const char *name)
{
	const struct strings *wanted = &selector->selection->listeners;
	bool is_cut = starts_with(name, CUT_PATH);
	size_t i;

	for (i = 0; i < wanted->count; i++) {
		if (is_cut ? ends_with(wanted->items[i], name + strlen(CUT_PATH)) :
			     !strcmp(wanted->items[i], name)) {
			note_matched(selector, wanted->items[i]);
			return true;
		}
	}
	return !wanted->count;
}

bool selector_wants_tasks(struct selector *selector, struct event *sample)
{
	if (sample->time_ns < selector->from_ns || sample->time_ns > selector->to_ns ||
	    !has_thread_of(selector, sample) || !has_wanted_object(selector, sample) ||
	    !has_wanted_frames(selector, sample) || !trim_to_causes(selector, sample))
		return false;
	drop_stacks(selector->selection, &sample->kernel, &sample->user);
	return true;
}

bool selector_wants_requests(struct selector *selector, const struct event *event)
{
	const struct endpoint *endpoint = event_endpoint(event);
	uint64_t end_ns = event_requests_end_ns(event);

	return end_ns >= selector->from_ns && end_ns <= selector->to_ns &&
	       (!event->task.pid || has_thread_of(selector, event)) &&
	       (endpoint->is_peer || has_wanted_listener(selector, endpoint->name));
}

static void warn_of_silent_listeners(struct selector *selector)
{
	const struct strings *wanted = &selector->selection->listeners;
	size_t i;

	for (i = 0; i < wanted->count; i++) {
		if (claim_warning(selector, wanted, i))
			warn_later(
				"no request came on %s; without --port, the report lists the services that had any",
				wanted->items[i]);
	}
}

static void select_event(struct sink *sink, const struct event *given)
{
	struct selector *selector = (struct selector *)sink;
	struct event event = *given;
	uint64_t removed_ns;
	bool kept;

	if (event_is_for_chains(&event)) {
		if (event.kind == KIND_EXEC || !(selector->selection->flags & OFFCPU_NO_CHILDREN))
			family_note(&selector->family, &event);
		return;
	}
	kept = selector_keeps(selector, &event);
	removed_ns = given->weight_ns - (kept ? event.weight_ns : 0);
	note_comm(selector, event.task.comm);
	note_comm(selector, event.process);
	if (removed_ns && !event_is_on_cpu(&event))
		removed_from(selector, event.actor)->ns += removed_ns;
	if (!kept)
		return;
	selector->records++;
	selector->step.next->event(selector->step.next, &event);
}

static void select_thread(struct sink *sink, const struct thread_totals *given)
{
	struct selector *selector = (struct selector *)sink;
	struct removed *removed = removed_from(selector, given->actor);
	struct thread_totals thread = *given;

	note_comm(selector, thread.task.comm);
	thread.totals.filtered_ns += removed->ns;
	if (!selector->replays || removed->thread_is_wanted ||
	    selection_has_thread(selector->selection, &selector->step.profile->start,
				 &selector->family, &thread))
		selector->step.next->thread(selector->step.next, &thread);
	map_remove(&selector->by_actor, removed);
}

bool selector_has_thread(struct selector *selector, struct event *wait)
{
	struct event clipped = *wait;

	drop_stacks(selector->selection, &wait->kernel, &wait->user);
	return has_thread_of(selector, wait) && clip_to_window(selector, &clipped);
}

static void forget_profile(struct selector *selector)
{
	map_clear(&selector->by_stack);
	map_clear(&selector->by_object);
	map_clear(&selector->by_actor);
}

static void select_end(struct sink *sink, const struct profile_end *given)
{
	struct selector *selector = (struct selector *)sink;
	struct profile_end end = *given;

	end.records = selector->records;
	selector->watched_ns += end.duration_ns;
	if (!selector->is_quiet && (!end.is_continued || selector->watched_ns >= WARN_AFTER_NS)) {
		warn_of_unmatched(selector, &selector->selection->threads.comms, "--comm",
				  "program");
		warn_of_unmatched(selector, &selector->selection->objects, "--object", "object");
		warn_of_silent_listeners(selector);
	}
	selector->step.next->end(selector->step.next, &end);
	forget_profile(selector);
}

struct sink *selector_init(struct selector *selector, struct sink *next,
			   const struct selection *selection, const struct labels *labels,
			   bool replays)
{
	size_t i;

	*selector = (struct selector){ .selection = selection,
				       .labels = labels,
				       .replays = replays,
				       .idle = intern(CAUSE_IDLE) };
	for (i = 0; i < selection->threads.pids.count; i++)
		family_add(&selector->family, EVERY_HOST, selection->threads.pids.items[i]);
	step_init(&selector->step,
		  (struct sink){ select_start, select_event, select_thread, select_end }, next);
	return &selector->step.sink;
}

void selector_deinit(struct selector *selector)
{
	forget_profile(selector);
	map_clear(&selector->matched);
	family_deinit(&selector->family);
}
