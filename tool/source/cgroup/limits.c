// SPDX-License-Identifier: GPL-2.0
/*
 * Each limit has a counter: the time throttled, or how often memory was at its limit. The kernel
 * raises it before the thread runs again, so a reading before a wait and one after it enclose that.
 * A limit of I/O has none, so io_budget.c makes one.
 */
#include <stdlib.h>
#include <string.h>

#include "source/cgroup/io_budget.h"
#include "source/cgroup/limits.h"
#include "util/file.h"

#define POLL_NS NS_PER_S
#define FORGET_NS (60 * NS_PER_S)
#define DEFAULT_PERIOD_US 100000
#define MAX_PERIOD_US 1000000
#define NR_READINGS 128
/* A shorter wait is ordinary wakeup latency, and any throttling nearby would seem to explain it. */
#define MIN_RUNQ_NS NS_PER_MS

struct reading {
	uint64_t time_ns;
	uint64_t counter;
	uint64_t nr_throttled; /* the periods in which a quota ran out */
};

struct limit {
	const char *description;
	uint64_t checked_ns;
	uint64_t used_ns;
	struct reading *readings; /* a ring; NULL until a limit is seen */
	uint64_t count;
	uint64_t period_ns; /* of a quota; 0 if it is to be read again */
	struct throttling *throttling; /* NULL until a quota is hit */
	struct io_budget *budget; /* NULL until a limit of I/O is read */
};

/* Gives 0 for a file that is missing, or that says "max" or -1. */
static uint64_t read_number(const char *folder, const char *name, size_t index)
{
	struct buffer text = { 0 };
	long long number = 0;
	char *next;

	if (read_in(folder, name, &text))
		for (next = text.data, index++; index; index--)
			number = strtoll(next, &next, 10);
	buffer_deinit(&text);
	return number > 0 ? number : 0;
}

static uint64_t read_period_us(const char *folder, bool is_v1)
{
	uint64_t us = is_v1 ? read_number(folder, "cpu.cfs_period_us", 0) :
			      read_number(folder, "cpu.max", 1);

	return us && us <= MAX_PERIOD_US ? us : DEFAULT_PERIOD_US;
}

static const char *describe_cpu_limit(const char *folder, bool is_v1)
{
	const char *name = is_v1 ? "cpu.cfs_quota_us" : "cpu.max";
	uint64_t quota = read_number(folder, name, 0);

	if (!quota)
		return NULL;
	return intern_printf("%s of %.3g CPUs", name,
			     (double)quota / (double)read_period_us(folder, is_v1));
}

static const char *describe_memory_limit(const char *folder, bool is_v1)
{
	const char *name = is_v1 ? "memory.limit_in_bytes" : "memory.max";
	uint64_t bytes = read_number(folder, name, 0),
		 high = is_v1 ? 0 : read_number(folder, "memory.high", 0);
	uint64_t with_swap = is_v1 ? read_number(folder, "memory.memsw.limit_in_bytes", 0) : 0;

	if (high && (!bytes || high < bytes)) {
		name = "memory.high";
		bytes = high;
	}
	/* Version 1 writes "no limit" as a huge number. */
	if (with_swap > bytes && !(with_swap >> 62))
		return intern_printf("%s of %.0f MB, or %.0f MB with swap", name,
				     (double)bytes / (1 << 20), (double)with_swap / (1 << 20));
	return bytes && !(bytes >> 62) ?
		       intern_printf("%s of %.0f MB", name, (double)bytes / (1 << 20)) :
		       NULL;
}

/* NULL if there is no limit. */
static const char *describe_limit(const struct limits *limits, const char *folder)
{
	if (limits->kind == LIMIT_IO)
		return io_budget_describe(folder, limits->hierarchy->options);
	return (limits->kind == LIMIT_CPU ?
			describe_cpu_limit :
			describe_memory_limit)(folder, limits->hierarchy->options);
}

/* Returns false if the cgroup has gone. */
static bool read_counter(const struct limits *limits, const char *folder, struct reading *now)
{
	struct buffer text = { 0 };
	bool found;

	if (limits->kind == LIMIT_CPU) {
		found = read_in(folder, "cpu.stat", &text);
		now->counter = number_after(buffer_string(&text), "\nthrottled_usec") * NS_PER_US +
			       number_after(text.data, "\nthrottled_time");
		now->nr_throttled = number_after(text.data, "\nnr_throttled");
	} else if (limits->hierarchy->options) {
		found = read_in(folder, "memory.failcnt", &text);
		/*
		 * The kernel charges memory plus swap first. With equal limits, only that counter
		 * rises.
		 */
		now->counter = number_after(buffer_string(&text), "") +
			       read_number(folder, "memory.memsw.failcnt", 0);
	} else {
		/* Where the first exists, the second also counts the limits of the cgroups below. */
		found = read_in(folder, "memory.events.local", &text) ||
			read_in(folder, "memory.events", &text);
		now->counter = number_after(buffer_string(&text), "\nhigh") +
			       number_after(text.data, "\nmax");
	}
	buffer_deinit(&text);
	return found;
}

static struct reading *reading(const struct limit *limit, uint64_t index)
{
	return &limit->readings[index % NR_READINGS];
}

/* Returns false if the cgroup has gone. */
static bool take_reading(const struct limits *limits, struct limit *limit)
{
	struct reading now = { now_ns() };

	if (limits->kind == LIMIT_IO) {
		limit->budget = limit->budget ?: xzalloc(sizeof(*limit->budget));
		if (!io_budget_read(limit->budget, map_key(limit), limits->hierarchy->options))
			return false;
		now.counter = limit->budget->used_ns;
	} else if (!read_counter(limits, map_key(limit), &now)) {
		return false;
	}
	*reading(limit, limit->count++) = now;
	limit->period_ns = 0;
	limit->description = describe_limit(limits, map_key(limit)) ?: limit->description;
	return true;
}

/* A limit that is first seen during the trace starts from a reading of zero. */
static struct limit *get_limit(struct limits *limits, const char *folder)
{
	struct limit *limit = map_get(&limits->by_folder, folder, strlen(folder), sizeof(*limit),
				      NULL);
	uint64_t now = now_ns();

	if (limit->readings || (limit->checked_ns && now - limit->checked_ns < POLL_NS))
		return limit;
	limit->checked_ns = now;
	limit->description = describe_limit(limits, folder);
	if (limit->description) {
		limit->readings = xzalloc(NR_READINGS * sizeof(*limit->readings));
		limit->count = 1;
	}
	return limit;
}

static void take_baseline(const char *folder, void *limits)
{
	struct limit *limit = get_limit(limits, folder);

	if (limit->readings && take_reading(limits, limit))
		*reading(limit, 0) = *reading(limit, 1);
}

void limits_init(struct limits *limits, enum limit_kind kind, const struct hierarchy *hierarchy)
{
	*limits = (struct limits){ .kind = kind, .hierarchy = hierarchy, .polled_ns = now_ns() };
	if (hierarchy)
		walk_folders(hierarchy->mount, take_baseline, limits);
}

static void limit_deinit(struct limit *limit)
{
	free(limit->readings);
	free(limit->throttling);
	free(limit->budget);
}

void limits_deinit(struct limits *limits)
{
	struct limit *limit;
	size_t position = 0;

	while ((limit = map_next(&limits->by_folder, &position)))
		limit_deinit(limit);
	map_clear(&limits->by_folder);
}

void limits_poll(struct limits *limits)
{
	size_t count = limits->by_folder.count, i;
	uint64_t now = now_ns(), period;
	struct limit **all, *limit;
	bool keep;

	if (now - limits->polled_ns < POLL_NS)
		return;
	limits->polled_ns = now;
	all = map_sorted(&limits->by_folder, NULL);
	for (i = 0; i < count; i++) {
		limit = all[i];
		/* A cgroup that the trace has nothing to do with costs a read a minute. */
		period = limit->used_ns && now - limit->used_ns < FORGET_NS ? POLL_NS / 2 :
									      FORGET_NS;
		if (limit->readings)
			keep = now - reading(limit, limit->count - 1)->time_ns < period ||
			       take_reading(limits, limit);
		else
			keep = now - limit->checked_ns < FORGET_NS;
		if (!keep) {
			limit_deinit(limit);
			map_remove(&limits->by_folder, limit);
		}
	}
	free(all);
}

/* How much the time and the counters rose between the readings that enclose a span. */
static struct reading rise_around(const struct limits *limits, struct limit *limit,
				  uint64_t begin_ns, uint64_t end_ns)
{
	const struct reading *first, *last;
	uint64_t oldest, after, before;

	if (!limit->readings)
		return (struct reading){ 0 };
	limit->used_ns = now_ns();
	if (reading(limit, limit->count - 1)->time_ns < end_ns)
		take_reading(limits, limit);
	oldest = limit->count - min_u64(limit->count, NR_READINGS);
	for (after = limit->count - 1;
	     after > oldest && reading(limit, after - 1)->time_ns >= end_ns;)
		after--;
	for (before = after; before > oldest && reading(limit, before)->time_ns > begin_ns;)
		before--;
	first = reading(limit, before);
	last = reading(limit, after);
	return (struct reading){ .time_ns = last->time_ns - first->time_ns,
				 .counter = last->counter - min_u64(first->counter, last->counter),
				 .nr_throttled = last->nr_throttled -
						 min_u64(first->nr_throttled, last->nr_throttled) };
}

/* The innermost limit whose counter rose by @least around the span, or NULL. */
static struct limit *find_hit(struct limits *limits, const char *path, uint64_t begin_ns,
			      uint64_t end_ns, uint64_t least, struct reading *rise)
{
	char *folder = limits->hierarchy && path ? hierarchy_folder(limits->hierarchy, path) : NULL;
	struct limit *limit;

	if (!folder)
		return NULL;
	for (;;) {
		limit = get_limit(limits, folder);
		*rise = rise_around(limits, limit, begin_ns, end_ns);
		if (rise->counter >= least || strlen(folder) <= strlen(limits->hierarchy->mount))
			break;
		*strrchr(folder, '/') = '\0';
	}
	free(folder);
	return rise->counter >= least ? limit : NULL;
}

static const char *cgroup_of(const struct limits *limits, const struct limit *limit)
{
	const char *below = (const char *)map_key(limit) + strlen(limits->hierarchy->mount);

	return *limits->hierarchy->root || *below ?
		       intern_name_printf("%s%s", limits->hierarchy->root, below) :
		       intern("/");
}

const char *limits_find_memory_hit(struct limits *limits, const char *path, uint64_t begin_ns,
				   uint64_t end_ns, const char **cgroup)
{
	struct reading rise;
	const struct limit *limit = find_hit(limits, path, begin_ns, end_ns, 1, &rise);

	*cgroup = limit ? cgroup_of(limits, limit) : NULL;
	return limit ? limit->description : NULL;
}

const char *limits_find_cpu_hit(struct limits *limits, const char *path, const struct runq *runq,
				bool *is_sure)
{
	uint64_t ns = runq->end_ns - runq->begin_ns;
	struct reading rise;
	struct limit *limit = ns < MIN_RUNQ_NS ? NULL :
						 find_hit(limits, path, runq->begin_ns,
							  runq->end_ns, ns / 2, &rise);

	*is_sure = false;
	if (!limit)
		return NULL;
	if (!limit->period_ns)
		limit->period_ns = read_period_us(map_key(limit), limits->hierarchy->options) *
				   NS_PER_US;
	limit->throttling = limit->throttling ?: xzalloc(sizeof(*limit->throttling));
	*is_sure = throttling_explains(limit->throttling, runq,
				       rise.counter / max_u64(rise.nr_throttled, 1),
				       limit->period_ns);
	return limit->description;
}

/*
 * A cgroup that stays well below its limit is not throttled, however much of the limit it uses in all. The
 * readings may just miss one request, which matters under a low limit.
 */
void limits_describe_io_hit(struct limits *limits, const char *path, struct event *wait)
{
	struct reading rise;
	const struct limit *limit = find_hit(limits, path, event_begin_ns(wait), wait->time_ns,
					     wait->duration_ns / 2 + 1, &rise);

	if (!limit || !io_budget_applies(limit->budget, wait) ||
	    rise.counter + limit->budget->step_ns < rise.time_ns / 3 * 2)
		return;
	wait->conditions.throttle = intern(THROTTLE_IO_MAX);
	wait->conditions.throttle_setting = limit->budget->setting;
	wait->conditions.throttle_cgroup = cgroup_of(limits, limit);
}
