// SPDX-License-Identifier: GPL-2.0
/* Keeps each distinct link and chain once. When there are too many, new ones lose detail. */
#include <stdlib.h>

#include "model/process_words.h"
#include "model/service.h"

/*
 * Limits on links plus chains. Past the first, the threads of a pool count as one. Past the second,
 * nothing is added.
 */
#define MAX_WITH_THREADS 30000
#define MAX_ENTRIES 150000

static size_t count_entries(const struct explanation *explanation)
{
	return explanation->links.count + explanation->chains.count;
}

/* Without its host. */
static const char *pool_of(struct profile *profile, const struct event *event)
{
	return attributes[ATTRIBUTE_POOL].get(profile, &(struct share){ event }).string;
}

static const struct link *get_link(struct explanation *explanation, struct share share,
				   const char *unknown)
{
	const struct sum *key = sums_add(&explanation->link_keys, &share);
	struct profile *profile = explanation->profile;
	struct link *link;
	bool added;

	link = map_get(&explanation->links, &key, sizeof(void *), sizeof(*link), &added);
	if (added) {
		share.event = event_copy(share.event);
		*link = (struct link){ share, pool_of(profile, share.event),
				       attribute_get(ATTRIBUTE_PLACE, profile, &share).string,
				       unknown };
	}
	return link;
}

const struct link *explanation_unknown(struct explanation *explanation, const struct task *task,
				       const char *reason)
{
	struct event event = { .task.comm = intern("[unknown]"),
			       .kernel = &empty_stack,
			       .user = &empty_stack,
			       .evidence = intern(reason) };

	if (task && count_entries(explanation) < MAX_WITH_THREADS)
		event.task = *task;
	event.process = event.task.comm;
	return get_link(explanation, (struct share){ &event, PART_SLEEP, intern(CAUSE_UNKNOWN) },
			event.evidence);
}

const struct link *explanation_link(struct explanation *explanation, const struct event *given,
				    enum part part)
{
	struct event event = *given;

	if (count_entries(explanation) >= MAX_ENTRIES)
		return explanation_unknown(explanation, NULL, UNKNOWN_TOO_MANY);
	event.has_waker = false;
	if (explanation->no_kernel_stacks)
		event.kernel = &empty_stack;
	if (explanation->no_user_stacks)
		event.user = &empty_stack;
	if (part != PART_RUNQ)
		event.preemptor = (struct task){ 0 };
	if (count_entries(explanation) >= MAX_WITH_THREADS) {
		event.task = (struct task){ .comm = pool_of(explanation->profile, given) };
		event.preemptor = (struct task){ .comm = event.preemptor.comm };
	}
	return get_link(explanation,
			(struct share){ &event, part,
					part == PART_SLEEP ? event.sleep_cause : event.runq_cause },
			NULL);
}

struct chain *explanation_chain(struct explanation *explanation, const struct link *const *links,
				size_t count)
{
	struct chain *chain = map_find(&explanation->chains, links, count * sizeof(void *));
	const struct link *too_many;
	size_t known = explanation->chains.count;

	if (chain)
		return chain;
	if (count_entries(explanation) >= MAX_ENTRIES) {
		too_many = explanation_unknown(explanation, NULL, UNKNOWN_TOO_MANY);
		links = &too_many;
		count = 1;
	}
	chain = map_get(&explanation->chains, links, count * sizeof(void *), sizeof(*chain), NULL);
	if (!chain->id) {
		*chain = (struct chain){ known + 1, .count = count, .links = map_key(chain) };
		explanation->by_id = grow_array(explanation->by_id, known, sizeof(void *));
		explanation->by_id[known] = chain;
	}
	return chain;
}

const struct main_chain *explanation_main_chain(const struct explanation *explanation,
						const struct event *event)
{
	const struct main_chain *heaviest;

	if (!explanation)
		return NULL;
	heaviest = actor_map_find(&explanation->last_sleeps, event->actor);
	return heaviest && heaviest->end_ns == event->time_ns ? heaviest : NULL;
}

void explanation_forget_thread(struct explanation *explanation, const struct actor *actor)
{
	void *last = actor_map_find(&explanation->last_sleeps, actor);

	if (last)
		map_remove(&explanation->last_sleeps, last);
}

static int by_weight(const void *left, const void *right)
{
	const struct chain *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(b->weight_ns, a->weight_ns) ?: compare_u64(a->id, b->id);
}

struct chain **explanation_heaviest_first(const struct explanation *explanation)
{
	return map_sorted(&explanation->chains, by_weight);
}

/*
 * Skips kernel threads at the end of a chain. An fsync waits for the journal's thread, which waits
 * for the disk, but the user wants to know the file.
 */
size_t chain_root(const struct chain *chain)
{
	size_t root = chain->count - 1;

	while (root && chain->links[root]->share.event->kernel_thread)
		root--;
	return chain->links[root]->share.event->kernel_thread ? chain->count - 1 : root;
}

static const char *name_without_host(const struct link *link)
{
	const struct event *event = link->share.event;

	if (event->kernel_thread)
		return *link->pool ? link->pool : intern("[unnamed]");
	if (link->pool == event->process)
		return program_name(event);
	if (starts_with(event->process, link->pool))
		return *link->pool ? link->pool : intern("[unnamed]");
	return intern_name_printf("%s/%s", program_name(event), link->pool);
}

const char *link_name(const struct link *link)
{
	return on_host(link->share.event, name_without_host(link));
}

void explanation_init(struct explanation *explanation, struct profile *profile)
{
	*explanation = (struct explanation){ profile };
	sums_init(&explanation->link_keys, profile, WEIGHT_TOTAL);
	SUMS_ADD_KEYS(&explanation->link_keys, ATTRIBUTE_THREAD, ATTRIBUTE_PROGRAM, ATTRIBUTE_CAUSE,
		      ATTRIBUTE_OBJECT, ATTRIBUTE_EVIDENCE, ATTRIBUTE_USER, ATTRIBUTE_KERNEL,
		      ATTRIBUTE_RELATION, ATTRIBUTE_NETWORK, ATTRIBUTE_WAKER_PROCESS,
		      ATTRIBUTE_PART);
}

void explanation_deinit(struct explanation *explanation)
{
	size_t position = 0;
	struct link *link;

	while ((link = map_next(&explanation->links, &position)))
		event_destroy((struct event *)link->share.event);
	map_clear(&explanation->links);
	map_clear(&explanation->chains);
	map_clear(&explanation->last_sleeps);
	sums_deinit(&explanation->link_keys);
	free(explanation->by_id);
	free(explanation->roots);
	free(explanation->steps);
	while (explanation->nr_services)
		service_destroy(explanation->services[--explanation->nr_services]);
	free(explanation->services);
	while (explanation->nr_task_places)
		event_destroy(explanation->task_places[--explanation->nr_task_places].event);
	free(explanation->task_places);
	*explanation = (struct explanation){ NULL };
}
