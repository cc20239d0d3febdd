// SPDX-License-Identifier: GPL-2.0
/*
 * A round's records are older than the round. So a site whose guards are the same in this round as
 * when it was read was the same at the time of each record in between. For the records that are
 * older than its first reading, unloading.c decides.
 */
#include <stdlib.h>

#include "symbolize/hotspot/method.h"
#include "symbolize/hotspot/sites.h"

#define MAX_KEPT_FRAMES (1U << 18)

enum key_kind {
	KEY_RETURN,
	KEY_EXACT,
	KEY_INTERPRETED,
};

static const struct site *keep(struct sites *sites, const struct jvm *jvm, const uint64_t key[3],
			       struct site *read, bool is_sound)
{
	struct site *site;

	/* A read that fails gives zeros, which may have passed for a value. */
	if (!is_sound || jvm->remote->is_lost) {
		free(read->frames.items);
		return NULL;
	}
	site = map_get(&sites->by_key, key, 3 * sizeof(*key), sizeof(*site), NULL);
	*site = *read;
	site->stack = stack_create(read->frames.items, read->frames.count, NOT_TRUNCATED);
	site->frames.items = site->stack->frames;
	free(read->frames.items);
	unloading_poll(&sites->unloading, jvm);
	site->since_ns = sites->unloading.reused_ns;
	site->number = sites->count;
	site->round = jvm->remote->round;
	sites->nr_frames += site->frames.count + 2;
	*APPEND(sites->by_number, sites->count) = site;
	return site;
}

static const struct site *if_old_enough(const struct sites *sites, const struct site *site)
{
	return site && site->since_ns <= sites->time_ns ? site : NULL;
}

const struct site *sites_get_compiled(struct sites *sites, const struct jvm *jvm,
				      const struct code_cache *cache, uint64_t pc, bool exact)
{
	const uint64_t key[3] = { exact ? KEY_EXACT : KEY_RETURN, pc };
	const struct site *site = map_find(&sites->by_key, key, sizeof(key));
	struct site read = { 0 };

	if (!site)
		site = keep(sites, jvm, key, &read,
			    code_cache_describe(cache, jvm, pc, exact, &read));
	return if_old_enough(sites, site);
}

const struct site *sites_get_interpreted(struct sites *sites, const struct jvm *jvm,
					 uint64_t method, uint64_t pointer)
{
	const uint64_t key[3] = { KEY_INTERPRETED, method, pointer };
	const struct site *site = map_find(&sites->by_key, key, sizeof(key));
	struct site read = { 0 };

	if (!site)
		site = keep(sites, jvm, key, &read,
			    method_add_frame(jvm, &read, method, method_bci(jvm, method, pointer)));
	return if_old_enough(sites, site);
}

struct guards {
	uint64_t addresses[REMOTE_MAX_WORDS];
	uint64_t values[REMOTE_MAX_WORDS];
	uint64_t masks[REMOTE_MAX_WORDS];
	size_t count;
};

/* What is known of a process that has gone stays true of its last records. */
static bool guards_hold(struct guards *guards, const struct jvm *jvm)
{
	size_t count = guards->count, i;
	uint64_t words[REMOTE_MAX_WORDS];

	guards->count = 0;
	if (count && !remote_read_words(jvm->remote, guards->addresses, words, count))
		return jvm->remote->is_gone;
	for (i = 0; i < count; i++)
		if ((words[i] ^ guards->values[i]) & guards->masks[i])
			return false;
	return true;
}

static void add_guards(struct guards *guards, const struct site *site)
{
	size_t i;

	for (i = 0; i < site->nr_guards; i++, guards->count++) {
		guards->addresses[guards->count] = site->guards[i].address;
		guards->values[guards->count] = site->guards[i].value;
		guards->masks[guards->count] = site->guards[i].mask;
	}
}

bool sites_are_current(struct sites *sites, const struct jvm *jvm, const struct call_list *list)
{
	bool hold = sites->nr_frames < MAX_KEPT_FRAMES;
	struct guards guards;
	struct site *site;
	uint64_t number;
	size_t i;

	guards.count = 0;
	for (i = 0; hold && i < list->count; i++) {
		number = list->calls[i] ^ CALL_RUNTIME;
		site = number < sites->count ? sites->by_number[number] : NULL;
		if (!site || site->round == jvm->remote->round)
			continue;
		site->round = jvm->remote->round;
		add_guards(&guards, site);
		if (guards.count + MAX_GUARDS > REMOTE_MAX_WORDS)
			hold = guards_hold(&guards, jvm);
	}
	if (hold && guards_hold(&guards, jvm))
		return true;
	sites_clear(sites);
	remote_forget(jvm->remote);
	return false;
}

void sites_clear(struct sites *sites)
{
	while (sites->count)
		stack_put(sites->by_number[--sites->count]->stack);
	free(sites->by_number);
	map_clear(&sites->by_key);
	*sites = (struct sites){ .unloading = sites->unloading };
}
