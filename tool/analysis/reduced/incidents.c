// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/reduced/incidents.h"
#include "analysis/reduced/restore.h"

/* A fault that comes and goes is one incident, unless it stays away for longer than this. */
#define MAX_PAUSE_NS (300 * NS_PER_S)
#define MAX_INCIDENTS 20000
#define MAX_TEXT_SIZE 8192

struct incident {
	struct finding finding; /* without its text */
	const char *text; /* interned */
	struct event *victim; /* a copy, or NULL */
	uint64_t worst_lost_ns;
};

struct incident_key {
	uint32_t host;
	uint32_t stuck_pid; /* one program can have several hangs */
	const char *kind, *victim, *listener, *cause;
	const char *root_program, *root_cause, *root_object;
};

/* As chain_root() does. */
static const struct stored_link *root_of(const struct stored_chain *chain)
{
	size_t root = chain->count - 1;

	while (root && chain->links[root]->event->kernel_thread)
		root--;
	return chain->links[root];
}

static struct incident_key key_of(const struct result *result)
{
	const struct event *victim = result->subject ? result->subject->event : NULL;
	const struct finding *finding = &result->finding;
	bool is_stuck = !strcmp(finding->kind, FINDING_HANG) ||
			!strcmp(finding->kind, FINDING_DEADLOCK);
	struct incident_key key = {
		result->host,	       is_stuck && victim ? victim->task.pid : 0,
		finding->kind,	       victim ? victim->process : NULL,
		result->endpoint.name, finding->cause
	};
	const struct stored_link *root = result->chain.count ? root_of(&result->chain) : NULL;

	if (root) {
		key.root_program = root->event->process;
		key.root_cause = root->event->sleep_cause;
		key.root_object = root->part == PART_SLEEP ? root->event->object.name : NULL;
	}
	return key;
}

static void take_as_worst(struct incident *incident, struct profile *profile,
			  const struct result *result, const struct service *service)
{
	struct finding *finding = &incident->finding, before = *finding;
	struct event victim;

	*finding = result->finding;
	finding->lost_ns = before.lost_ns;
	finding->span = before.span;
	finding->nr_recordings = before.nr_recordings;
	finding->worst = result->span;
	finding->chain = restore_chain(profile, result->host, &result->chain);
	finding->service = service;
	incident->text = result->text;
	incident->worst_lost_ns = result->finding.lost_ns;
	event_destroy(incident->victim);
	incident->victim = NULL;
	if (!result->subject)
		return;
	victim = restore_event(profile, result->host, result->subject);
	finding->victim = incident->victim = event_copy(&victim);
	finding->program = finding->cause ? event_program(&victim) : NULL;
}

/* Two findings of one recording were told apart there, and stay apart. */
static bool continues(const struct incident *incident, struct span span)
{
	return span.end_ns > incident->finding.span.end_ns &&
	       span.begin_ns <= incident->finding.span.end_ns + MAX_PAUSE_NS;
}

void incidents_add(struct incidents *incidents, struct profile *profile,
		   const struct result *result, const struct service *service)
{
	struct incident_key key = key_of(result);
	size_t *index = map_find(&incidents->latest, &key, sizeof(key));
	struct incident *incident = index ? &incidents->items[*index] : NULL;

	if (!incident || !continues(incident, result->span)) {
		if (incidents->count == MAX_INCIDENTS) {
			warn_later(
				"there are over 20,000 incidents, and the later ones are left out; ask for a shorter span");
			return;
		}
		*(size_t *)map_get(&incidents->latest, &key, sizeof(key), sizeof(*index),
				   NULL) = incidents->count;
		incident = APPEND(incidents->items, incidents->count);
		*incident = (struct incident){ { .span = result->span } };
	}
	if (!incident->text || result->finding.lost_ns > incident->worst_lost_ns)
		take_as_worst(incident, profile, result, service);
	incident->finding.span.end_ns = result->span.end_ns;
	incident->finding.lost_ns += result->finding.lost_ns;
	incident->finding.nr_recordings++;
}

static int by_rank(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return compare_u64(a->rank, b->rank)			       ?:
		       compare_u64(b->lost_ns, a->lost_ns)	       ?:
		       compare_u64(a->span.begin_ns, b->span.begin_ns) ?:
									 strcmp(a->text, b->text);
}

void incidents_give(const struct incidents *incidents, struct profile *profile)
{
	struct finding *finding;
	size_t i;

	for (i = 0; i < incidents->count; i++) {
		finding = APPEND(profile->findings, profile->nr_findings);
		*finding = incidents->items[i].finding;
		finding->text = xasprintf("%.*s", MAX_TEXT_SIZE, incidents->items[i].text);
	}
	if (profile->findings)
		qsort(profile->findings, profile->nr_findings, sizeof(*finding), by_rank);
}

void incidents_deinit(struct incidents *incidents)
{
	while (incidents->count)
		event_destroy(incidents->items[--incidents->count].victim);
	free(incidents->items);
	map_clear(&incidents->latest);
	incidents->items = NULL;
}
