// SPDX-License-Identifier: GPL-2.0
/*
 * The request that a disk serves at an instant is the next one to complete. Each disk has a timeline of
 * those. An instant that none of them covers counts for nobody.
 */
#include <stdlib.h>

#include "analysis/neighbours/disk_queue.h"
#include "model/attribute.h"

#define MAX_DISKS 4096
#define MAX_USERS 65536

struct known_disk {
	uint32_t host;
	const char *name, *volumes;
};

void disk_queues_add(struct disk_queues *queues, struct profile *profile, const struct event *turn)
{
	uint32_t host = turn->actor->host, *number;
	struct value key = { turn->disk->name, host };
	uint64_t user = host_key(host, turn->task.pid);

	number = map_find(&queues->numbers, &key, sizeof(key));
	if (!number && queues->count == MAX_DISKS)
		return;
	if (!number) {
		number = map_get(&queues->numbers, &key, sizeof(key), sizeof(*number), NULL);
		*number = queues->count;
		*APPEND(queues->disks, queues->count) = (struct known_disk){ host, key.string };
	}
	queues->disks[*number].volumes = turn->disk->volumes;
	timelines_add(&profile->timelines, TIMELINE_OF_DISK(*number), turn);
	if (queues->last_used.count == MAX_USERS)
		map_clear(&queues->last_used);
	if (turn->task.pid)
		*(uint32_t *)map_get(&queues->last_used, &user, sizeof(user), sizeof(*number),
				     NULL) = *number;
}

static void choose(struct disk_choice *choice, uint32_t number)
{
	if (choice->count == MAX_DISKS_OF_WAIT)
		return;
	choice->seen_ns[choice->count] = 0;
	choice->numbers[choice->count++] = number;
}

/*
 * A multipath device has requests itself, and passes them on as those of its paths. Only its own have an owner.
 */
static bool lies_below_another(const struct disk_queues *queues, const struct known_disk *disk)
{
	const struct known_disk *other;

	for (other = queues->disks; other < queues->disks + queues->count; other++)
		if (other != disk && other->host == disk->host && starts_with(other->name, "dm-") &&
		    volumes_have(disk->volumes, other->name))
			return true;
	return false;
}

/* A wait that names no file is for the disk that its process used last, or for the only one in use. */
static void guess(const struct disk_queues *queues, const struct event *wait,
		  struct disk_choice *choice)
{
	uint64_t user = host_key(wait->actor->host, wait->task.pid);
	const uint32_t *last = map_find(&queues->last_used, &user, sizeof(user));

	/* Nothing shows that a wait which has not ended is for a disk that works. */
	if (wait->open_end || stack_has_frame(wait->kernel, "request_wait_answer") ||
	    stack_has_frame(wait->kernel, "nfs"))
		return;
	if (last)
		choose(choice, *last);
	else if (queues->count == 1 && queues->disks->host == wait->actor->host)
		choose(choice, 0);
}

/* The limit on dirty pages is the whole machine's, so the pages of any disk count towards it. */
void disk_queues_choose(const struct disk_queues *queues, const struct event *wait,
			struct disk_choice *choice)
{
	const char *throttle = wait->conditions.throttle, *device = wait->object.device;
	const struct known_disk *disk;

	choice->count = 0;
	choice->only_writeback = throttle && !strcmp(throttle, THROTTLE_DIRTY);
	if (!device && !choice->only_writeback) {
		guess(queues, wait, choice);
		return;
	}
	for (disk = queues->disks; disk < queues->disks + queues->count; disk++)
		if (disk->host == wait->actor->host &&
		    (choice->only_writeback || volumes_have(disk->volumes, device)) &&
		    !lies_below_another(queues, disk))
			choose(choice, disk - queues->disks);
}

/* Whoever waits for a commit needs these requests too, whoever sent them. */
static bool serves_everyone(const struct event *turn)
{
	uint32_t flags = turn->disk->flags;

	return flags & OFFCPU_DISK_FLUSH ||
	       (flags & OFFCPU_DISK_METADATA && flags & OFFCPU_DISK_NO_OWNER) ||
	       (turn->kernel_thread &&
		(flags & OFFCPU_DISK_METADATA || starts_with(turn->task.comm, "jbd2/")));
}

static void add_load(struct waiter *waiter, const struct event *turn, bool is_own)
{
	struct offcpu_disk_load *load = &waiter->contention.load;
	const struct disk_turn *disk = turn->disk;
	struct latencies *latencies = disk->latency_ns > disk->served_ns ? &waiter->behind :
									   &waiter->alone;

	load->requests += disk->load.requests;
	load->bytes += disk->load.bytes;
	load->latency_ns += disk->load.latency_ns;
	load->busy_ns += disk->load.busy_ns;
	if (is_own && disk->latency_ns) {
		latencies->inverse_sum += 1 / (double)disk->latency_ns;
		latencies->count++;
	}
}

static void vote_for_disk(struct waiter *waiter, const char *disk, uint64_t ns)
{
	waiter->disk_lead_ns += waiter->contention.disk == disk ? (int64_t)ns : -(int64_t)ns;
	if (waiter->disk_lead_ns < 0 || !waiter->contention.disk) {
		waiter->disk_lead_ns = -waiter->disk_lead_ns;
		waiter->contention.disk = disk;
	}
}

/* A thread that syncs a file waits for its pages, also for those that its fellow threads have written. */
static bool is_waiters(const struct event *turn, const struct event *wait)
{
	if (turn->disk->flags & OFFCPU_DISK_DIRTIED && turn->task.pid == wait->task.pid &&
	    (!turn->object.name || turn->object.name == wait->object.name))
		return true;
	return turn->task.tid == wait->task.tid;
}

static void give(struct tally *tally, const struct moment *moment, const struct event *turn,
		 uint64_t ns)
{
	struct contention *contention = &moment->waiter->contention;
	struct use use = { turn->object.name, NULL, turn->disk->flags & OFFCPU_DISK_DIRTIED };

	vote_for_disk(moment->waiter, turn->disk->name, ns);
	contention->shared_ns += serves_everyone(turn) ? ns : 0;
	if (is_waiters(turn, moment->wait) || serves_everyone(turn))
		contention->device_ns += ns;
	else if (turn->disk->flags & OFFCPU_DISK_NO_OWNER ||
		 !tally_share(tally, moment->waiter, moment->wait, turn, use, ns))
		contention->ownerless_ns += ns;
}

void disk_queues_divide(struct tally *tally, const struct profile *profile,
			struct disk_choice *choice, const struct moment *moment)
{
	const struct event *turns[MAX_DISKS_OF_WAIT], *turn;
	size_t count = 0, i;

	for (i = 0; i < choice->count; i++) {
		turn = timelines_find(&profile->timelines, TIMELINE_OF_DISK(choice->numbers[i]),
				      moment->time_ns);
		if (!turn || turn->time_ns - moment->time_ns >= turn->disk->served_ns ||
		    (choice->only_writeback &&
		     !(turn->disk->flags & (OFFCPU_DISK_DIRTIED | OFFCPU_DISK_NO_OWNER))))
			continue;
		turns[count++] = turn;
		if (choice->seen_ns[i] != turn->time_ns)
			add_load(moment->waiter, turn, is_waiters(turn, moment->wait));
		choice->seen_ns[i] = turn->time_ns;
	}
	for (i = 0; i < count; i++)
		give(tally, moment, turns[i], moment->ns / count);
}

void disk_queues_deinit(struct disk_queues *queues)
{
	free(queues->disks);
	map_clear(&queues->numbers);
	map_clear(&queues->last_used);
	*queues = (struct disk_queues){ NULL };
}
