// SPDX-License-Identifier: GPL-2.0
/*
 * kswapd runs, and allocations stall, only for the whole machine and never for a cgroup's limit. So their counts
 * tell the two apart. Processes are read once at the start, and then only while somebody waits for memory.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "source/neighbours/memory.h"
#include "symbolize/maps/procfs.h"
#include "util/file.h"

#define PERIOD_NS (250 * NS_PER_MS)
/* What was reclaimed is missed a while later. */
#define SHORT_FOR_NS (5 * NS_PER_S)
#define LEAST_SCAN_PERIOD_NS NS_PER_S
#define SCAN_PERIOD_TO_LENGTH 50
#define LEAST_GROWTH_KB (8 << 10)
#define MAX_CANDIDATES 16

struct size {
	uint64_t growth_kb; /* first, for map_by_first_u64() */
	uint64_t least_kb;
	struct proc_status status;
};

struct grower {
	char text[80]; /* empty for none */
};

/* Old kernels have these for each zone. */
static uint64_t count_reclaims(void)
{
	static const char *const labels[] = { "\npgscan_kswapd", "\nallocstall" };
	struct buffer text = { 0 };
	uint64_t sum = 0;
	const char *line;
	size_t i;

	for (i = read_file("/proc/vmstat", &text) ? ARRAY_SIZE(labels) : 0; i < ARRAY_SIZE(labels);
	     i++)
		for (line = text.data; (line = strstr(line, labels[i])); line++)
			sum += number_after(line, " ");
	buffer_deinit(&text);
	return sum;
}

static void check_machine(struct memory *memory, uint64_t now)
{
	uint64_t reclaims = count_reclaims();
	struct buffer text = { 0 };

	if (reclaims > memory->reclaims && !read_file("/proc/meminfo", &text)) {
		/* The reclaim may have come just after the last reading. */
		memory->short_until_ns = memory->read_ns + SHORT_FOR_NS;
		snprintf(memory->shortage, sizeof(memory->shortage),
			 "%" PRIu64 " MB of %" PRIu64 " MB are available",
			 (number_after(text.data, "MemAvailable:") ?:
				  number_after(text.data, "MemFree:")) >>
				 10,
			 number_after(text.data, "MemTotal:") >> 10);
	}
	buffer_deinit(&text);
	memory->reclaims = reclaims;
	memory->read_ns = now;
}

/* A process that is new since the first scan has grown from nothing. */
static void scan(struct memory *memory, bool is_first)
{
	struct map before = memory->sizes;
	uint64_t began_ns = now_ns(), kb;
	struct proc_status status;
	const struct size *old;
	size_t count;
	uint32_t *pids = procfs_list(&count);

	memory->sizes = (struct map){ 0 };
	while (count--) {
		if (!procfs_status(pids[count], &status) || status.pid == (uint32_t)getpid())
			continue;
		old = map_find(&before, &status.pid, sizeof(status.pid));
		kb = min_u64(status.memory_kb, old ? old->least_kb : is_first ? UINT64_MAX : 0);
		*(struct size *)map_get(&memory->sizes, &status.pid, sizeof(status.pid),
					sizeof(*old),
					NULL) = (struct size){ status.memory_kb - kb, kb, status };
	}
	free(pids);
	map_clear(&before);
	map_clear(&memory->growers);
	memory->scan_due_ns =
		is_first ? 0 :
			   now_ns() + max_u64(LEAST_SCAN_PERIOD_NS,
					      (now_ns() - began_ns) * SCAN_PERIOD_TO_LENGTH);
}

void memory_init(struct memory *memory, bool is_restricted)
{
	*memory = (struct memory){ is_restricted, now_ns(), count_reclaims() };
	scan(memory, true);
}

void memory_deinit(struct memory *memory)
{
	map_clear(&memory->sizes);
	map_clear(&memory->growers);
}

static bool is_within(const struct hierarchy *hierarchy, uint32_t pid, const char *cgroup)
{
	struct buffer text = { 0 };
	const char *path = procfs_read(pid, "cgroup", &text) ?
				   NULL :
				   hierarchy_path_in(hierarchy, text.data);

	buffer_deinit(&text);
	return path && starts_with(path, cgroup) &&
	       (!cgroup[1] || !path[strlen(cgroup)] || path[strlen(cgroup)] == '/');
}

/* @cgroup is NULL for the whole machine. */
static void find_grower(const struct memory *memory, const struct hierarchy *hierarchy,
			const char *cgroup, struct grower *grower)
{
	struct size **sorted = map_sorted(&memory->sizes, map_by_first_u64), *size;
	size_t count = memory->sizes.count, i;

	for (i = 1; i <= min_u64(count, MAX_CANDIDATES) && !*grower->text; i++) {
		size = sorted[count - i];
		if (size->growth_kb < LEAST_GROWTH_KB ||
		    (cgroup && !is_within(hierarchy, size->status.pid, cgroup)))
			continue;
		if (memory->is_restricted && size->status.uid != geteuid())
			snprintf(grower->text, sizeof(grower->text), OFFCPU_HIDDEN_COMM " grew");
		else
			snprintf(grower->text, sizeof(grower->text),
				 "%s (%u) grew by %" PRIu64 " MB", size->status.name,
				 size->status.pid, size->growth_kb >> 10);
	}
	free(sorted);
}

/* The causes are not known yet. This takes in more than they will. */
static bool may_be_for_memory(const struct stack *kernel)
{
	static const char *const parts[] = { "fault",	"try_to_",    "shrink_",
					     "reclaim", "mem_cgroup", "alloc_pages" };
	size_t i, j;

	for (i = 0; i < kernel->count; i++)
		for (j = 0; j < ARRAY_SIZE(parts); j++)
			if (strstr(kernel->frames[i].name, parts[j]))
				return true;
	return false;
}

void memory_describe(struct memory *memory, const struct hierarchy *hierarchy, struct event *wait)
{
	const char *cgroup = wait->conditions.memory_cgroup;
	uint64_t now = now_ns();
	struct grower *grower;
	bool added;

	if (now - memory->read_ns >= PERIOD_NS)
		check_machine(memory, now);
	if ((!cgroup && now >= memory->short_until_ns) || !may_be_for_memory(wait->kernel))
		return;
	if (!cgroup)
		wait->conditions.shortage = intern_name(memory->shortage);
	if (now >= memory->scan_due_ns)
		scan(memory, false);
	grower = map_get(&memory->growers, &cgroup, sizeof(cgroup), sizeof(*grower), &added);
	if (added)
		find_grower(memory, hierarchy, cgroup, grower);
	wait->conditions.grower = *grower->text ? intern_name(grower->text) : NULL;
}
