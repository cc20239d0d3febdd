// SPDX-License-Identifier: GPL-2.0
/*
 * Each wait counts once, at the instants that it covers, however many chains lead to it. It counts even if its
 * thread is not selected, because a chain may end in any thread.
 */
#include <stdlib.h>

#include "analysis/neighbours/neighbours.h"
#include "model/place.h"

#define HOLD_NS (500 * NS_PER_MS)
#define MAX_HELD_SLEEPS 4096

struct held_sleep {
	struct event *wait;
	const struct instants *instants;
};

/* The instants of one part of a wait. */
struct covered {
	const struct instants *instants;
	size_t first, end;
};

void neighbours_add_disk(struct neighbours *neighbours, const struct event *turn)
{
	disk_queues_add(&neighbours->queues, neighbours->profile, turn);
}

/* Those after @begin_ns and up to @end_ns, between --from and --to. */
static struct covered cover(const struct neighbours *neighbours, const struct instants *instants,
			    uint64_t begin_ns, uint64_t end_ns)
{
	const struct profile_start *start = &neighbours->profile->start;

	return (struct covered){
		instants, instants_after(instants, max_u64(begin_ns, start->from_ns)),
		instants_after(instants, min_u64(end_ns, start->to_ns ?: end_ns))
	};
}

static uint64_t weight_of(const struct covered *covered)
{
	return instants_weight(covered->instants, covered->first, covered->end);
}

static struct waiter *count(struct neighbours *neighbours, const struct covered *covered,
			    const struct event *wait, const char *cause, const char *object)
{
	struct waiter *waiter = covered->first < covered->end ?
					tally_waiter(&neighbours->tally, wait, cause, object,
						     true) :
					NULL;

	if (waiter) {
		waiter->contention.total_ns += weight_of(covered);
		waiter->contention.instants += covered->end - covered->first;
	}
	return waiter;
}

static void constrain(struct waiter *waiter, enum constraint_id id, struct constraint now)
{
	struct constraint *all = &waiter->contention.constraints[id];

	*all = (struct constraint){ all->ns + now.ns, now.setting ?: all->setting,
				    now.cgroup ?: all->cgroup, now.detail ?: all->detail };
}

static bool is_for_memory(const struct event *wait)
{
	return wait->conditions.paging || !strcmp(wait->sleep_cause, "page-fault");
}

/* A cgroup's page cache fills it to its limit in normal use, so that limit explains only waits for memory. */
static void add_memory(struct waiter *waiter, const struct event *wait, uint64_t ns)
{
	const struct conditions *conditions = &wait->conditions;

	if (conditions->memory_cgroup)
		constrain(waiter, CONSTRAINT_MEMORY_LIMIT,
			  (struct constraint){ ns, wait->memory_limit, conditions->memory_cgroup,
					       conditions->grower });
	else if (conditions->shortage)
		constrain(waiter, CONSTRAINT_SHORTAGE,
			  (struct constraint){ ns, conditions->shortage, NULL,
					       conditions->grower });
	if (!strcmp(conditions->paging, PAGING_SWAP))
		constrain(waiter, CONSTRAINT_SWAP, (struct constraint){ ns });
	else if (!strcmp(conditions->paging, PAGING_EVICTED))
		constrain(waiter, CONSTRAINT_EVICTED, (struct constraint){ ns });
}

/* Returns whether the disk's other users have no part in the wait. */
static bool add_throttle(struct waiter *waiter, const struct conditions *conditions, uint64_t ns)
{
	size_t id = 0;

	while (id <= CONSTRAINT_DIRTY && strcmp(constraint_names[id], conditions->throttle) != 0)
		id++;
	if (id <= CONSTRAINT_DIRTY)
		constrain(waiter, id,
			  (struct constraint){ ns, conditions->throttle_setting,
					       conditions->throttle_cgroup });
	return id == CONSTRAINT_IO_MAX;
}

static bool is_for_disk(const struct event *wait)
{
	return cause_has(wait->sleep_cause, TRAIT_DISK) || wait->conditions.throttle;
}

static void add_sleep(struct neighbours *neighbours, const struct instants *instants,
		      const struct event *wait)
{
	struct moment moment = { wait };
	struct disk_choice choice;
	struct covered covered;
	size_t i;

	covered = cover(neighbours, instants, event_begin_ns(wait), event_sleep_end_ns(wait));
	moment.waiter = count(neighbours, &covered, wait, wait->sleep_cause, wait->object.name);
	if (!moment.waiter)
		return;
	moment.waiter->place = place_of(neighbours->profile, wait->user, wait->kernel);
	if (wait->conditions.paging)
		add_memory(moment.waiter, wait, weight_of(&covered));
	if ((wait->conditions.throttle &&
	     add_throttle(moment.waiter, &wait->conditions, weight_of(&covered))) ||
	    (!is_for_disk(wait) && wait->state != OFFCPU_STATE_IO))
		return;
	disk_queues_choose(&neighbours->queues, wait, &choice);
	for (i = covered.first; i < covered.end && choice.count; i++) {
		moment.time_ns = instants->items[i].time_ns;
		moment.ns = instants_weight(instants, i, i + 1);
		disk_queues_divide(&neighbours->tally, neighbours->profile, &choice, &moment);
	}
}

static void add_oldest_sleep(struct neighbours *neighbours)
{
	struct held_sleep *oldest = &neighbours->held[neighbours->nr_added++ % MAX_HELD_SLEEPS];

	add_sleep(neighbours, oldest->instants, oldest->wait);
	event_destroy(oldest->wait);
}

/* Adds the sleeps that ended before @time_ns. */
static void add_held_sleeps(struct neighbours *neighbours, uint64_t time_ns)
{
	while (neighbours->nr_added < neighbours->nr_held &&
	       neighbours->held[neighbours->nr_added % MAX_HELD_SLEEPS].wait->time_ns < time_ns)
		add_oldest_sleep(neighbours);
}

/* A throttled thread wakes before the request completes that its disk is serving. So sleeps are added later. */
static void hold_sleep(struct neighbours *neighbours, const struct instants *instants,
		       const struct event *wait)
{
	struct covered covered;

	if (!is_for_disk(wait) && !is_for_memory(wait))
		return;
	covered = cover(neighbours, instants, event_begin_ns(wait), event_sleep_end_ns(wait));
	if (covered.first >= covered.end)
		return;
	neighbours->held = neighbours->held ?: xzalloc(MAX_HELD_SLEEPS * sizeof(*neighbours->held));
	if (neighbours->nr_held - neighbours->nr_added == MAX_HELD_SLEEPS)
		add_oldest_sleep(neighbours);
	neighbours->held[neighbours->nr_held++ % MAX_HELD_SLEEPS] =
		(struct held_sleep){ event_copy(wait), instants };
}

/* A user has no records of others' threads, but is told when one of them takes the CPU. */
static void add_cpu_user(struct neighbours *neighbours, const struct moment *moment)
{
	const struct event *wait = moment->wait;
	const struct event *running = timelines_find(&neighbours->profile->timelines,
						     TIMELINE_OF_CPU(wait->actor, wait->cpu),
						     moment->time_ns);
	struct event hidden = { .actor = wait->actor, .process = wait->preemptor.comm };
	struct use use = { NULL };

	if (running && running->time_ns <= moment->time_ns) {
		if (running->user->count || running->kernel->count)
			use.place = place_of(neighbours->profile, running->user, running->kernel);
	} else if (hidden.process && !strcmp(hidden.process, OFFCPU_HIDDEN_COMM)) {
		running = &hidden;
	} else {
		return;
	}
	tally_share(&neighbours->tally, moment->waiter, wait, running, use, moment->ns);
}

static void add_runq(struct neighbours *neighbours, const struct instants *instants,
		     const struct event *wait)
{
	struct covered covered = cover(neighbours, instants, event_sleep_end_ns(wait),
				       event_end_ns(wait));
	struct moment moment = { wait, count(neighbours, &covered, wait, wait->runq_cause, NULL) };
	const struct conditions *conditions = &wait->conditions;
	size_t i;

	if (!moment.waiter)
		return;
	moment.waiter->contention.is_for_cpu = true;
	if (conditions->affinity)
		constrain(moment.waiter,
			  conditions->cpuset ? CONSTRAINT_CPUSET : CONSTRAINT_AFFINITY,
			  (struct constraint){ weight_of(&covered), conditions->affinity,
					       conditions->cpuset, conditions->idle_cpu });
	if (conditions->steal)
		constrain(moment.waiter, CONSTRAINT_STEAL,
			  (struct constraint){ weight_of(&covered), conditions->steal });
	for (i = covered.first; i < covered.end; i++) {
		moment.time_ns = instants->items[i].time_ns;
		moment.ns = instants_weight(instants, i, i + 1);
		add_cpu_user(neighbours, &moment);
	}
}

/* A thread seems to run while the hypervisor has taken its CPU. */
static void add_running(struct neighbours *neighbours, const struct instants *instants,
			const struct event *running)
{
	struct covered covered = cover(neighbours, instants, running->time_ns - !!running->time_ns,
				       running->time_ns + running->ran_on_ns);
	struct waiter *waiter = count(neighbours, &covered, running, running->runq_cause, NULL);

	if (waiter && running->conditions.steal)
		constrain(waiter, CONSTRAINT_STEAL,
			  (struct constraint){ weight_of(&covered), running->conditions.steal });
}

void neighbours_add(struct neighbours *neighbours, const struct instants *instants,
		    const struct event *event)
{
	add_held_sleeps(neighbours, event->time_ns - min_u64(HOLD_NS, event->time_ns));
	if (event->kind == KIND_BIRTH)
		lineage_add_birth(&neighbours->tally.lineage, event);
	if (event->kind == KIND_RUNNING)
		add_running(neighbours, instants, event);
	if (event->kind != KIND_WAIT && event->kind != KIND_WAITING)
		return;
	if (event->sleep_ns)
		hold_sleep(neighbours, instants, event);
	if (event->weight_ns > event->sleep_ns && !strcmp(event->runq_cause, CAUSE_CPU))
		add_runq(neighbours, instants, event);
}

static bool says_something(const struct contention *contention)
{
	size_t id = 0;

	while (id < NR_CONSTRAINTS && !contention->constraints[id].ns)
		id++;
	return id < NR_CONSTRAINTS || contention->disk || contention->nr_neighbours;
}

void neighbours_end(struct neighbours *neighbours, struct explanation *explanation)
{
	const struct contention *contention;
	const struct event *event;
	struct waiter *waiter;
	size_t position = 0;
	struct link *link;

	add_held_sleeps(neighbours, UINT64_MAX);
	while ((link = map_next(&explanation->links, &position))) {
		event = link->share.event;
		if (link->unknown || !event->task.pid)
			continue;
		waiter = tally_waiter(&neighbours->tally, event, link->share.cause,
				      link->share.part == PART_SLEEP ? event->object.name : NULL,
				      false);
		contention = waiter ? tally_complete(&neighbours->tally, waiter) : NULL;
		link->contention = contention && says_something(contention) ? contention : NULL;
	}
}

void neighbours_deinit(struct neighbours *neighbours)
{
	while (neighbours->nr_added < neighbours->nr_held)
		event_destroy(neighbours->held[neighbours->nr_added++ % MAX_HELD_SLEEPS].wait);
	free(neighbours->held);
	neighbours->held = NULL;
	tally_deinit(&neighbours->tally);
	disk_queues_deinit(&neighbours->queues);
}
