// SPDX-License-Identifier: GPL-2.0
#include "model/actor.h"

struct actor *actors_get(struct actors *actors, uint32_t host, uint32_t tid)
{
	uint64_t key = host_key(host, tid);
	bool added;
	struct actor *actor = map_get(&actors->by_key, &key, sizeof(key), sizeof(*actor), &added);

	if (added)
		*actor = (struct actor){ actors->by_key.count - 1, host, tid };
	return actor;
}

const struct actor *actors_find(const struct actors *actors, const struct actor *other,
				uint32_t tid)
{
	uint64_t key = host_key(other->host, tid);

	return map_find(&actors->by_key, &key, sizeof(key));
}

bool actor_set_add(struct actor_set *set, const struct actor *actor)
{
	while (set->size <= actor->id)
		*APPEND(set->flags, set->size) = false;
	if (set->flags[actor->id])
		return false;
	set->flags[actor->id] = true;
	set->count++;
	return true;
}
