// SPDX-License-Identifier: GPL-2.0
/*
 * Each limit has a counter: the time throttled, or how often memory was at its limit. The kernel
 * raises it before the thread runs again, so a reading before a wait and one after it enclose that.
 */
#include <stdlib.h>
#include <string.h>

#include "source/cgroup/limits.h"
#include "util/file.h"

#define POLL_NS NS_PER_S
#define FORGET_NS (60 * NS_PER_S)
#define DEFAULT_PERIOD_US 100000
#define NR_READINGS 128
/* A shorter wait is ordinary wakeup latency, and any throttling nearby would seem to explain it. */
#define MIN_RUNQ_NS NS_PER_MS

struct reading {
	uint64_t time_ns;
	uint64_t counter;
};

struct limit {
	const char *description;
	uint64_t checked_ns;
	uint64_t used_ns;
	struct reading *readings; /* a ring; NULL until a limit is seen */
	uint64_t count;
};

static bool read_in(const char *folder, const char *name, struct buffer *text)
{
	char *path = xasprintf("%s/%s", folder, name);
	bool good = !read_file(path, text);

	free(path);
	return good;
}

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

static const char *describe_cpu_limit(const char *folder, bool is_v1)
{
	const char *name = is_v1 ? "cpu.cfs_quota_us" : "cpu.max";
	uint64_t quota = read_number(folder, name, 0), period;

	if (!quota)
		return NULL;
	period = is_v1 ? read_number(folder, "cpu.cfs_period_us", 0) : read_number(folder, name, 1);
	return intern_printf("%s of %.3g CPUs", name,
			     (double)quota / (double)(period ?: DEFAULT_PERIOD_US));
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
	return (limits->kind == LIMIT_CPU ?
			describe_cpu_limit :
			describe_memory_limit)(folder, limits->hierarchy->options);
}

static uint64_t number_after(const char *text, const char *label)
{
	const char *line = strstr(text, label);

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

/* Returns false if the cgroup has gone. */
static bool read_counter(const struct limits *limits, const char *folder, uint64_t *counter)
{
	struct buffer text = { 0 };
	bool found;

	if (limits->kind == LIMIT_CPU) {
		found = read_in(folder, "cpu.stat", &text);
		*counter = number_after(buffer_string(&text), "\nthrottled_usec") * NS_PER_US +
			   number_after(text.data, "\nthrottled_time");
	} else if (limits->hierarchy->options) {
		found = read_in(folder, "memory.failcnt", &text);
		/* Memory and swap together are charged first, so with equal limits only that fails. */
		*counter = number_after(buffer_string(&text), "") +
			   read_number(folder, "memory.memsw.failcnt", 0);
	} else {
		/* Where the first exists, the second also counts the limits of the cgroups below. */
		found = read_in(folder, "memory.events.local", &text) ||
			read_in(folder, "memory.events", &text);
		*counter = number_after(buffer_string(&text), "\nhigh") +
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

	if (!read_counter(limits, map_key(limit), &now.counter))
		return false;
	*reading(limit, limit->count++) = now;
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

void limits_deinit(struct limits *limits)
{
	struct limit *limit;
	size_t position = 0;

	while ((limit = map_next(&limits->by_folder, &position)))
		free(limit->readings);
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
			free(limit->readings);
			map_remove(&limits->by_folder, limit);
		}
	}
	free(all);
}

static bool was_hit(const struct limits *limits, struct limit *limit, uint64_t begin_ns,
		    uint64_t end_ns)
{
	uint64_t oldest, after, before;

	if (!limit->readings)
		return false;
	limit->used_ns = now_ns();
	if (reading(limit, limit->count - 1)->time_ns < end_ns)
		take_reading(limits, limit);
	oldest = limit->count - min_u64(limit->count, NR_READINGS);
	for (after = limit->count - 1;
	     after > oldest && reading(limit, after - 1)->time_ns >= end_ns;)
		after--;
	for (before = after; before > oldest && reading(limit, before)->time_ns > begin_ns;)
		before--;
	return reading(limit, after)->counter >=
	       reading(limit, before)->counter +
		       (limits->kind == LIMIT_CPU ? (end_ns - begin_ns) / 2 : 1);
}

const char *limits_find_hit(struct limits *limits, const char *path, uint64_t begin_ns,
			    uint64_t end_ns)
{
	struct limit *limit;
	char *folder;
	bool hit;

	if (!limits->hierarchy || !path ||
	    (limits->kind == LIMIT_CPU && end_ns - begin_ns < MIN_RUNQ_NS))
		return NULL;
	folder = hierarchy_folder(limits->hierarchy, path);
	if (!folder)
		return NULL;
	for (;;) {
		limit = get_limit(limits, folder);
		hit = was_hit(limits, limit, begin_ns, end_ns);
		if (hit || strlen(folder) <= strlen(limits->hierarchy->mount))
			break;
		*strrchr(folder, '/') = '\0';
	}
	free(folder);
	return hit ? limit->description : NULL;
}
