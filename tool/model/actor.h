/* SPDX-License-Identifier: GPL-2.0 */
/* Who waits. A PID or TID means something only on its own host, so the analysis and the views use actors. */
#ifndef MODEL_ACTOR_H
#define MODEL_ACTOR_H

#include "util/map.h"

/* A thread. One that takes over the TID of a thread that has ended is the same actor. */
struct actor {
	uint32_t id; /* dense, from 0, within a profile */
	uint32_t host; /* the number of a host or boot among the profile's recordings, from 0 */
	uint32_t tid; /* 0 for the host itself */
	/* These are known only where chains have noted the thread's birth or exec. Otherwise NULL. */
	const struct actor *parent;
	const char *command;
	const char *name; /* as of its last birth or exec, or of its last child's birth */
};

/* A zeroed one is empty. */
struct actors {
	struct map by_key;
};

/* An actor lasts as long as its table. */
struct actor *actors_get(struct actors *actors, uint32_t host, uint32_t tid);
/* The actor that is known by @tid on the host of @other, or NULL if no event has had it. */
const struct actor *actors_find(const struct actors *actors, const struct actor *other,
				uint32_t tid);

/* A key for a PID or a TID of a host. Unlike an actor's ID, it stays the same from one interval to the next. */
static inline uint64_t host_key(uint32_t host, uint32_t id)
{
	return (uint64_t)host << 32 | id;
}

static inline uint64_t actor_key(const struct actor *actor)
{
	return host_key(actor->host, actor->tid);
}

/* A map whose key is an actor. */
static inline void *actor_map_get(struct map *map, const struct actor *actor, size_t size)
{
	return map_get(map, &actor->id, sizeof(actor->id), size, NULL);
}

/* @actor may be NULL. */
static inline void *actor_map_find(const struct map *map, const struct actor *actor)
{
	return actor ? map_find(map, &actor->id, sizeof(actor->id)) : NULL;
}

/* A zeroed one is empty. Its owner frees the flags. */
struct actor_set {
	bool *flags; /* by ID */
	size_t size, count;
};

/* Returns whether @actor is new to the set. */
bool actor_set_add(struct actor_set *set, const struct actor *actor);

#endif
