// SPDX-License-Identifier: GPL-2.0
/* Globs are tried once for each name, and rules once for each kind of event. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "cause/classify.h"

/* The numbers of the conditions that one name meets. Most meet none. */
struct met {
	uint16_t *numbers;
	size_t count;
};

struct key {
	const struct path *kernel;
	const struct path *user;
	const char *syscall;
	const char *comm;
	const char *process;
	uint64_t state;
};

struct verdict {
	const char *causes[NR_PARTS];
};

static bool meets(const struct condition *condition, const char *text)
{
	size_t i;

	for (i = 0; i < condition->count; i++)
		if (!fnmatch(condition->globs[i], text, 0))
			return true;
	return false;
}

static void find_met(const struct cause_table *table, enum field field, const char *text,
		     struct met *met)
{
	/* The compiler's copies of a kernel function end in ".isra.0" and the like. */
	int size = (int)(field == FIELD_KERNEL ? strcspn(text, ".") : strlen(text));
	char *name = xasprintf("%.*s", size, text);
	size_t i;

	for (i = 0; i < table->nr_conditions; i++)
		if (table->conditions[i].field == field && meets(&table->conditions[i], name))
			*APPEND(met->numbers, met->count) = i;
	free(name);
}

/* @text is NULL, or stays at its address. */
static void mark(struct classifier *classifier, enum field field, const char *text, bool *holds,
		 bool value)
{
	struct met *met;
	bool added;
	size_t i;

	if (!text)
		return;
	met = map_get(&classifier->by_text[field], &text, sizeof(text), sizeof(*met), &added);
	if (added)
		find_met(classifier->table, field, text, met);
	for (i = 0; i < met->count; i++)
		holds[met->numbers[i]] = value;
}

static const char *first_that_fits(const struct cause_table *table, const bool *holds)
{
	size_t i;

	for (i = 0; i < table->nr_rules; i++)
		if (!memchr(holds + table->rules[i].first, false, table->rules[i].count))
			return table->rules[i].cause;
	return intern(CAUSE_OTHER);
}

static void judge(struct classifier *classifier, const struct key *key, struct verdict *verdict)
{
	bool holds[MAX_CONDITIONS] = { false };
	size_t i;

	for (i = 0; i < key->kernel->count; i++)
		mark(classifier, FIELD_KERNEL, key->kernel->names[i], holds, true);
	for (i = 0; i < key->user->count; i++)
		mark(classifier, FIELD_USER, key->user->names[i], holds, true);
	mark(classifier, FIELD_STATE, state_name(key->state), holds, true);
	mark(classifier, FIELD_SYSCALL, key->syscall, holds, true);
	mark(classifier, FIELD_COMM, key->comm, holds, true);
	mark(classifier, FIELD_COMM, key->process, holds, true);
	for (i = 0; i < NR_PARTS; i++) {
		mark(classifier, FIELD_PART, part_names[i], holds, true);
		verdict->causes[i] = first_that_fits(classifier->table, holds);
		mark(classifier, FIELD_PART, part_names[i], holds, false);
	}
}

void classify(struct classifier *classifier, struct event *event)
{
	struct key key = {
		stack_path(event->kernel), stack_path(event->user), event->syscall,
		event->task.comm,	   event->process,	    event->state,
	};
	enum part rest = event->throttled ? PART_THROTTLED : PART_RUNQ;
	struct verdict *verdict;
	bool added;

	verdict = map_get(&classifier->by_event, &key, sizeof(key), sizeof(*verdict), &added);
	if (added)
		judge(classifier, &key, verdict);
	event->sleep_cause = verdict->causes[PART_SLEEP];
	event->rest_cause = verdict->causes[event->on_cpu ? PART_ON_CPU : rest];
}

void classifier_forget(struct classifier *classifier)
{
	size_t position, field;
	struct met *met;

	for (field = 0; field < NR_FIELDS; field++) {
		for (position = 0; (met = map_next(&classifier->by_text[field], &position));)
			free(met->numbers);
		map_clear(&classifier->by_text[field]);
	}
	map_clear(&classifier->by_event);
}
