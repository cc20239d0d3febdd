// SPDX-License-Identifier: GPL-2.0
#include "model/hang_words.h"
#include "model/place.h"
#include "model/words.h"
#include "util/text.h"

/* Returns false if the wait lacks what @letter stands for. */
static bool add_variable(struct buffer *out, const struct hang_wait *wait, char letter)
{
	const struct event *event = wait->wait;

	if (letter == 'o' && event_object_name(event))
		add_object(out, event_object_name(event), NULL);
	else if (letter == 'n' && event->note)
		add_object(out, event->note, NULL);
	else if (letter == 'h' && event->holder.comm)
		add_thread(out, &event->holder, NULL);
	else if (letter == 'p' && event->holder.pid)
		buffer_printf(out, "%u", event->holder.pid);
	else
		return false;
	return true;
}

/* See struct relation. */
static void add_words(struct buffer *out, const struct hang_wait *wait, const char *words)
{
	bool is_whole = true;
	size_t start = 0;

	for (; *words; words++) {
		if (*words == '{') {
			start = out->size;
			is_whole = true;
		} else if (*words == '}') {
			out->size = is_whole ? out->size : start;
		} else if (*words != '%') {
			buffer_add(out, words, 1);
		} else if (!add_variable(out, wait, *++words)) {
			buffer_add_string(out, "[unknown]");
			is_whole = false;
		}
	}
}

static void add_reason_of(struct buffer *out, const struct hang_wait *wait)
{
	const struct event *event = wait->wait;
	const char *words = relations[relation_find(event->relation)].words;

	if (words)
		add_words(out, wait, words);
	else if (event_reads_terminal(event))
		add_words(out, wait, "for input from the terminal %o");
	else if (event->holder.comm && !strcmp(event->sleep_cause, CAUSE_CHILD))
		add_words(out, wait, "for the end of %h");
	else if (event->holder.comm)
		add_words(out, wait, "for a lock{ on %o}, which %h holds");
	else if (event_has_evidence(event, EVIDENCE_ANSWER))
		add_words(out, wait, "for an answer{ from %o}");
	else if (event_has_evidence(event, EVIDENCE_ROOM))
		add_words(out, wait, "to write to {%o, }a socket that is full");
	else if (!strcmp(event->sleep_cause, CAUSE_SLEEP))
		buffer_add_string(out, "in a sleep");
	else
		add_reason(out, event->sleep_cause, event_object_name(event), event->object.device);
}

void add_hang_wait(struct buffer *out, struct profile *profile, const struct hang_wait *wait)
{
	const struct event *event = wait->wait;
	bool is_at_least = (event->open_start && !event->age_ns) || wait->is_retried;
	const char *place = place_of(profile, event->user, event->kernel);

	if (event_is_stopped(event) && !event->relation) {
		buffer_printf(out, "has been %s for %s%s",
			      event->state == OFFCPU_STATE_T ? "stopped" : "frozen",
			      is_at_least ? "at least " : "", human_time(wait->ns).text);
		return;
	}
	buffer_printf(out, "has %s %s%s ", wait->is_retried ? "retried for" : "waited",
		      is_at_least ? "at least " : "", human_time(wait->ns).text);
	/* A place without names would only be in the way. */
	if (event->user->count && !strstr(place, "+0x") && *place != '[' &&
	    !event_relation_has(event, RELATION_IS_CHILD))
		buffer_printf(out, "in %s, ", place);
	add_reason_of(out, wait);
}

bool add_hang_remedy(struct buffer *out, const struct hang_wait *wait)
{
	const struct event *event = wait->wait;
	const char *words = relations[relation_find(event->relation)].remedy;
	size_t start = out->size;

	buffer_add_string(out, " ");
	if (words)
		add_words(out, wait, words);
	else if (event->state == OFFCPU_STATE_T)
		buffer_printf(out, "kill -CONT %u lets it go on.", event->task.pid);
	else if (event_is_stopped(event))
		add_words(out, wait, "Thaw its cgroup, or unpause its container.");
	else if (event_reads_terminal(event))
		buffer_add_string(out, "It goes on once someone types there.");
	if (out->size == start + 1)
		out->size = start;
	return out->size > start;
}
