// SPDX-License-Identifier: GPL-2.0
/* Globs are tried once for each string, and rules once for each set of values. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/classify.h"

/* The indexes of the conditions that one string matches. Most strings match none. */
struct matches {
	uint16_t *conditions;
	size_t count;
};

static bool condition_matches(const struct condition *condition, const char *string)
{
	size_t i;

	for (i = 0; i < condition->count; i++)
		if (!fnmatch(condition->globs[i], string, 0))
			return true;
	return false;
}

static void find_matches(const struct cause_table *table, enum attribute_id field,
			 const char *string, struct matches *matches)
{
	/* The compiler's copies of a kernel function end in ".isra.0" and the like. */
	int size = (int)(field == ATTRIBUTE_KERNEL ? strcspn(string, ".") : strlen(string));
	char *name = xasprintf("%.*s", size, string);
	size_t i;

	for (i = 0; i < table->nr_conditions; i++)
		if (table->conditions[i].field == field &&
		    condition_matches(&table->conditions[i], name))
			*APPEND(matches->conditions, matches->count) = i;
	free(name);
}

/* Sets holds[] to @value for each condition that @string matches. @string may be NULL. */
static void mark(struct classifier *classifier, enum attribute_id field, const char *string,
		 bool *holds, bool value)
{
	struct matches *matches;
	bool added;
	size_t i;

	if (!string)
		return;
	matches = map_get(&classifier->by_string[field], &string, sizeof(string), sizeof(*matches),
			  &added);
	if (added)
		find_matches(classifier->table, field, string, matches);
	for (i = 0; i < matches->count; i++)
		holds[matches->conditions[i]] = value;
}

static void mark_value(struct classifier *classifier, enum attribute_id field, struct value value,
		       bool *holds)
{
	const struct name_stack *stack;
	size_t i;

	if (field != ATTRIBUTE_KERNEL && field != ATTRIBUTE_USER) {
		/* comm: matches the name of the process too. */
		mark(classifier, field == ATTRIBUTE_PROGRAM ? ATTRIBUTE_COMM : field, value.string,
		     holds, true);
		return;
	}
	stack = stack_store_names(&classifier->step.profile->stacks, value.number);
	for (i = 0; i < stack->count; i++)
		mark(classifier, field, stack->names[i], holds, true);
}

static const char *first_matching_rule(const struct cause_table *table, const bool *holds)
{
	size_t i;

	for (i = 0; i < table->nr_rules; i++)
		if (!memchr(holds + table->rules[i].first, false, table->rules[i].count))
			return table->rules[i].cause;
	return intern(CAUSE_OTHER);
}

static void apply_rules(struct classifier *classifier, const struct value *values,
			struct causes *causes)
{
	bool holds[MAX_CONDITIONS] = { false };
	size_t i;

	for (i = 0; i < classifier->nr_fields; i++)
		mark_value(classifier, classifier->fields[i], values[i], holds);
	for (i = 0; i < NR_PARTS; i++) {
		mark(classifier, ATTRIBUTE_PART, part_names[i], holds, true);
		causes->by_part[i] = first_matching_rule(classifier->table, holds);
		mark(classifier, ATTRIBUTE_PART, part_names[i], holds, false);
	}
}

static const struct causes *find_causes(struct classifier *classifier, const struct event *event)
{
	struct share share = { .event = event };
	struct value values[NR_ATTRIBUTES] = { 0 };
	struct causes *causes;
	bool added;
	size_t i;

	for (i = 0; i < classifier->nr_fields; i++)
		values[i] = attribute_get(classifier->fields[i], classifier->step.profile, &share);
	causes = map_get(&classifier->by_values, values, i * sizeof(*values), sizeof(*causes),
			 &added);
	if (added)
		apply_rules(classifier, values, causes);
	if (event->kept_causes)
		*event->kept_causes = *causes;
	return causes;
}

/* When a wait for a lock ends, the lock is free or has a new owner. The waker had it last. */
static bool holder_is_waker(const struct event *event)
{
	return !event->holder.comm && event->has_waker && event->waker.kind == OFFCPU_WAKER_TASK &&
	       event->waker.task.tid && !strcmp(event->sleep_cause, CAUSE_LOCK);
}

static void classify_event(struct sink *sink, const struct event *given)
{
	struct classifier *classifier = (struct classifier *)sink;
	const struct causes *causes = given->kept_causes;
	struct event event = *given;

	event.kept_causes = NULL;
	/* A chain that ends in a running thread has no other cause, and its stacks are ever new. */
	if (event.kind == KIND_RUNNING) {
		event.sleep_cause = event.runq_cause = intern(CAUSE_ON_CPU);
	} else if (!event_is_of_requests(&event)) {
		if (!causes || !causes->by_part[PART_SLEEP])
			causes = find_causes(classifier, given);
		event.sleep_cause = causes->by_part[PART_SLEEP];
		event.runq_cause = causes->by_part[event_other_part(&event)];
		if (event.cpu_limit && !event.throttled && !strcmp(event.runq_cause, CAUSE_CPU))
			event.runq_cause = intern(CAUSE_CPU_OR_QUOTA);
		if (event.kind == KIND_TASKS && !event.user->count)
			event.sleep_cause = intern(CAUSE_UNKNOWN);
		else if (event.kind != KIND_TASKS && event.in_request &&
			 !strcmp(event.sleep_cause, CAUSE_IDLE)) {
			event.sleep_cause = intern(event_cause_in_request(&event));
			event.is_idle_by_name = strcmp(event.sleep_cause, CAUSE_IDLE) != 0;
		}
		if (holder_is_waker(&event))
			event.holder = event.waker.task;
	}
	/* Rules see names without their host. */
	event.host = profile_host(&classifier->step.profile->start, event.actor);
	classifier->step.next->event(classifier->step.next, &event);
}

static void classify_end(struct sink *sink, const struct profile_end *end)
{
	struct classifier *classifier = (struct classifier *)sink;

	classifier->step.next->end(classifier->step.next, end);
	classifier_deinit(classifier);
}

struct sink *classifier_init(struct classifier *classifier, struct sink *next,
			     const struct cause_table *table)
{
	bool used[NR_ATTRIBUTES] = { false };
	size_t i;

	*classifier = (struct classifier){ .table = table };
	step_init(&classifier->step, (struct sink){ .event = classify_event, .end = classify_end },
		  next);
	for (i = 0; i < table->nr_conditions; i++)
		used[table->conditions[i].field] = true;
	used[ATTRIBUTE_PROGRAM] = used[ATTRIBUTE_COMM];
	for (i = 0; i < NR_ATTRIBUTES; i++)
		if (used[i] && i != ATTRIBUTE_PART)
			classifier->fields[classifier->nr_fields++] = i;
	return &classifier->step.sink;
}

void classifier_deinit(struct classifier *classifier)
{
	struct matches *matches;
	size_t position, field;

	for (field = 0; field < NR_ATTRIBUTES; field++) {
		for (position = 0; (matches = map_next(&classifier->by_string[field], &position));)
			free(matches->conditions);
		map_clear(&classifier->by_string[field]);
	}
	map_clear(&classifier->by_values);
}
