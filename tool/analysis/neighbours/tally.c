// SPDX-License-Identifier: GPL-2.0
/* Shares are kept by party and use. Only at the end is it known which parties count for their starter. */
#include <stdlib.h>

#include "analysis/neighbours/tally.h"
#include "model/attribute.h"

#define MAX_WAITERS 20000
#define MAX_SHARES 200000
/* Fewer requests say too little about a latency. */
#define LEAST_LATENCIES 3

struct share_key {
	const struct party *party;
	const char *file, *place;
	uint32_t is_writeback, is_own;
};

struct tallied {
	uint64_t ns; /* first, for map_by_first_u64() */
	const char *cgroup, *policy;
	uint32_t pid; /* the last one */
};

/* The shares of one neighbour. */
struct group {
	struct neighbour neighbour;
	const struct party *party; /* that of its heaviest share */
	struct map parties;
	uint64_t writeback_ns;
};

struct waiter *tally_waiter(struct tally *tally, const struct event *wait, const char *cause,
			    const char *object, bool adds)
{
	uint32_t leader;
	const struct party *party = lineage_party(&tally->lineage, wait, &leader);
	const void *key[] = { party, cause, object };
	struct waiter *waiter;

	if (!party || !adds || tally->waiters.count >= MAX_WAITERS)
		return map_find(&tally->waiters, key, sizeof(key));
	waiter = map_get(&tally->waiters, key, sizeof(key), sizeof(*waiter), NULL);
	waiter->party = party;
	waiter->object = object;
	return waiter;
}

bool tally_share(struct tally *tally, struct waiter *waiter, const struct event *wait,
		 const struct event *user, struct use use, uint64_t ns)
{
	uint32_t leader, own_leader;
	struct share_key key = { lineage_party(&tally->lineage, user, &leader), use.file, use.place,
				 use.is_writeback };
	struct tallied *share;
	bool added = false;

	lineage_party(&tally->lineage, wait, &own_leader);
	key.is_own = leader == own_leader;
	share = key.party && tally->nr_shares < MAX_SHARES ?
			map_get(&waiter->shares, &key, sizeof(key), sizeof(*share), &added) :
			map_find(&waiter->shares, &key, sizeof(key));
	if (!share)
		return false;
	tally->nr_shares += added;
	*share = (struct tallied){ share->ns + ns, user->cgroup, user->conditions.policy, leader };
	waiter->contention.neighbours_ns += ns;
	return true;
}

/* The block layer shows no stack, and no file for direct I/O. The neighbour's own waits have both. */
static const struct waiter *heaviest_on_disk(struct tally *tally, const struct party *party)
{
	const struct waiter *waiter, **best;
	size_t position = 0;

	if (!tally->heaviest.count) {
		while ((waiter = map_next(&tally->waiters, &position))) {
			best = map_get(&tally->heaviest, &waiter->party, sizeof(void *),
				       sizeof(void *), NULL);
			if (waiter->contention.disk &&
			    (!*best || waiter->contention.total_ns > (*best)->contention.total_ns))
				*best = waiter;
		}
	}
	best = map_find(&tally->heaviest, &party, sizeof(void *));
	return best ? *best : NULL;
}

/* The heaviest share comes first, and describes its group. */
static void add_to_group(struct map *groups, const struct tallied *share)
{
	const struct share_key *key = map_key(share);
	const struct party *party = key->party;
	bool is_many = party->count > 1 && party->starter && !key->is_own;
	struct value name = { is_many ? party->starter : party->name,
			      (is_many	   ? party->starter_pid :
			       key->is_own ? share->pid :
					     party->first_pid) |
				      (uint64_t)key->is_own << 32 };
	struct group *group = map_get(groups, &name, sizeof(name), sizeof(*group), NULL);
	bool is_new;

	if (!group->party) {
		group->party = party;
		group->neighbour = (struct neighbour){ .name = name.string,
						       .pid = (uint32_t)name.number,
						       .cgroup = share->cgroup,
						       .file = key->file,
						       .place = key->place,
						       .policy = share->policy,
						       .is_own = key->is_own,
						       .is_kernel = party->is_kernel };
	}
	if (is_many && !group->neighbour.through)
		group->neighbour.through = party->name;
	map_get(&group->parties, &party, sizeof(void *), 0, &is_new);
	group->neighbour.processes += !is_new ? 0 : is_many ? party->count : 1;
	group->neighbour.ns += share->ns;
	group->writeback_ns += key->is_writeback ? share->ns : 0;
}

static struct neighbour describe(struct tally *tally, const struct group *group, bool is_on_disk)
{
	const struct waiter *waits = is_on_disk ? heaviest_on_disk(tally, group->party) : NULL;
	struct neighbour neighbour = group->neighbour;

	neighbour.is_writeback = group->writeback_ns > neighbour.ns / 2;
	/* The heaviest wait of the waiter's own program is likely to be the waiter's. */
	if (waits && !neighbour.is_own && (!neighbour.file || neighbour.file == waits->object)) {
		neighbour.file = waits->object;
		neighbour.place = waits->place;
	}
	return neighbour;
}

static int by_share(const void *left, const void *right)
{
	const struct tallied *a = *(void *const *)left, *b = *(void *const *)right;
	const struct share_key *one = map_key(a), *other = map_key(b);

	return compare_u64(b->ns, a->ns)	   ?:
		       compare_u64(a->pid, b->pid) ?:
		       strcmp(one->place ?: "", other->place ?: "") ?:
		       strcmp(one->file ?: "", other->file ?: "");
}

static int by_neighbour(const void *left, const void *right)
{
	const struct neighbour *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(b->ns, a->ns) ?: compare_u64(a->pid, b->pid) ?: strcmp(a->name, b->name);
}

static void find_neighbours(struct tally *tally, struct waiter *waiter)
{
	struct contention *contention = &waiter->contention;
	struct tallied **shares = map_sorted(&waiter->shares, by_share);
	struct map groups = { 0 };
	struct group **sorted;
	size_t i;

	for (i = 0; i < waiter->shares.count; i++)
		add_to_group(&groups, shares[i]);
	sorted = map_sorted(&groups, by_neighbour);
	for (i = 0; i < groups.count; i++) {
		if (i < MAX_NEIGHBOURS)
			contention->neighbours[contention->nr_neighbours++] =
				describe(tally, sorted[i], !contention->is_for_cpu);
		map_clear(&sorted[i]->parties);
	}
	map_clear(&groups);
	free(sorted);
	free(shares);
}

static uint64_t mean_of(const struct latencies *latencies)
{
	return latencies->count < LEAST_LATENCIES ?
		       0 :
		       (uint64_t)((double)latencies->count / latencies->inverse_sum);
}

/* A device that serves many requests at once may be slow and in use, and yet have nobody in the way. */
const struct contention *tally_complete(struct tally *tally, struct waiter *waiter)
{
	struct contention *contention = &waiter->contention;
	uint64_t behind_ns = mean_of(&waiter->behind);

	if (waiter->is_complete)
		return contention;
	waiter->is_complete = true;
	contention->alone_ns = mean_of(&waiter->alone);
	contention->is_parallel = behind_ns && contention->neighbours_ns &&
				  behind_ns < contention->alone_ns / 4 * 5;
	if (contention->is_parallel) {
		contention->device_ns += contention->neighbours_ns + contention->ownerless_ns;
		contention->neighbours_ns = contention->ownerless_ns = 0;
	} else {
		find_neighbours(tally, waiter);
	}
	return contention;
}

void tally_deinit(struct tally *tally)
{
	struct waiter *waiter;
	size_t position = 0;

	while ((waiter = map_next(&tally->waiters, &position)))
		map_clear(&waiter->shares);
	map_clear(&tally->waiters);
	map_clear(&tally->heaviest);
	lineage_deinit(&tally->lineage);
	tally->nr_shares = 0;
}
