// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/vmstat counts what is reclaimed for the whole machine, and leaves out what is for a cgroup's limit. That
 * tells the two apart. Processes are read once at the start, and then only while somebody waits for memory.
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
#define MAX_CGROUPS 4096
#define LEAST_AVAILABLE_PART 10
#define LEAST_MISSED_PART 4
#define MISSED_FOR_NS NS_PER_S

struct size {
	uint64_t growth_kb; /* first, for map_by_first_u64() */
	uint64_t least_kb;
	struct proc_status status;
};

struct grower {
	char text[80]; /* empty for none */
};

/* The sum of the lines that start with @label. Kernels split these counts by zone or by kind of page. */
static uint64_t sum_of(const char *text, const char *label)
{
	uint64_t sum = 0;

	for (; (text = strstr(text, label)); text++)
		sum += number_after(text, " ");
	return sum;
}

/* Reading a large file once evicts pages too, but those are not missed. */
static void judge_evictions(struct evictions *evictions, uint64_t refaults, uint64_t evicted,
			    uint64_t now)
{
	uint64_t missed = refaults - min_u64(evictions->refaults, refaults);

	if (evictions->read_ns && missed &&
	    missed >= (evicted - min_u64(evictions->evicted, evicted)) / LEAST_MISSED_PART)
		evictions->missed_until_ns = now + MISSED_FOR_NS;
	*evictions = (struct evictions){ now, refaults, evicted, evictions->missed_until_ns };
}

/* kswapd also runs on a healthy machine whose page cache is full. */
static void check_machine(struct memory *memory, uint64_t now)
{
	uint64_t before_ns = memory->evictions.read_ns, before = memory->evictions.evicted;
	uint64_t available_kb, total_kb;
	struct buffer text = { 0 };
	const char *counts = read_file("/proc/vmstat", &text) ? "" : text.data;

	judge_evictions(&memory->evictions, sum_of(counts, "\nworkingset_refault"),
			sum_of(counts, "\npgsteal_kswapd") + sum_of(counts, "\npgsteal_direct"),
			now);
	if (before_ns && memory->evictions.evicted > before && !read_file("/proc/meminfo", &text)) {
		total_kb = number_after(text.data, "MemTotal:");
		available_kb = number_after(text.data, "MemAvailable:") ?:
				       number_after(text.data, "MemFree:");
		/* The reclaim may have come just after the last reading. */
		if (available_kb < total_kb / LEAST_AVAILABLE_PART ||
		    now < memory->evictions.missed_until_ns)
			memory->short_until_ns = before_ns + SHORT_FOR_NS;
		snprintf(memory->shortage, sizeof(memory->shortage),
			 "%" PRIu64 " MB of %" PRIu64 " MB are available", available_kb >> 10,
			 total_kb >> 10);
	}
	buffer_deinit(&text);
}

/* Old kernels count refaults only for the whole machine. */
static const struct evictions *check_cgroup(struct memory *memory,
					    const struct hierarchy *hierarchy, const char *cgroup,
					    uint64_t now)
{
	struct buffer text = { 0 };
	struct evictions *evictions;
	const char *counts;
	char *folder;

	if (memory->cgroups.count > MAX_CGROUPS)
		map_clear(&memory->cgroups);
	evictions = map_get(&memory->cgroups, cgroup, strlen(cgroup), sizeof(*evictions), NULL);
	if (now - evictions->read_ns < PERIOD_NS)
		return evictions;
	folder = hierarchy_folder(hierarchy, cgroup);
	counts = folder && read_in(folder, "memory.stat", &text) ? text.data : "";
	judge_evictions(evictions,
			strstr(counts, "\nworkingset_refault") ?
				sum_of(counts, "\nworkingset_refault") :
				memory->evictions.refaults,
			sum_of(counts, hierarchy->options ? "\npgpgout " : "\npgsteal "), now);
	buffer_deinit(&text);
	free(folder);
	return evictions;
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
	*memory = (struct memory){ is_restricted };
	check_machine(memory, now_ns());
	scan(memory, true);
}

void memory_deinit(struct memory *memory)
{
	map_clear(&memory->cgroups);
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

/* The starts of the frames of each. The first that a stack has counts. */
static const struct {
	const char *frame, *paging;
} frames[] = {
	{ "try_to_free_", PAGING_RECLAIM },
	{ "try_to_compact_pages", PAGING_RECLAIM },
	{ "throttle_direct_reclaim", PAGING_RECLAIM },
	{ "__alloc_pages_slowpath", PAGING_RECLAIM },
	{ "mem_cgroup_handle_over_high", PAGING_RECLAIM },
	{ "__mem_cgroup_handle_over_high", PAGING_RECLAIM },
	{ "mem_cgroup_oom", PAGING_RECLAIM },
	{ "do_swap_page", PAGING_SWAP },
	{ "swapin_readahead", PAGING_SWAP },
	{ "shmem_swapin", PAGING_SWAP },
	{ "filemap_fault", PAGING_EVICTED },
	{ "filemap_read", PAGING_EVICTED },
	{ "filemap_get_pages", PAGING_EVICTED },
	{ "generic_file_buffered_read", PAGING_EVICTED },
	{ "__lock_page_killable", PAGING_EVICTED },
};

static const char *find_paging(const struct stack *kernel)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(frames); i++)
		if (stack_has_frame(kernel, frames[i].frame))
			return frames[i].paging;
	return NULL;
}

/* A read of a file is for lack of memory only while pages that were evicted are being read again. */
void memory_describe(struct memory *memory, const struct hierarchy *hierarchy, struct event *wait)
{
	const char *cgroup = wait->conditions.memory_cgroup, *paging = find_paging(wait->kernel);
	const struct evictions *evictions = &memory->evictions;
	uint64_t now = now_ns();
	struct grower *grower;
	bool added;

	if (!paging)
		return;
	if (now - memory->evictions.read_ns >= PERIOD_NS)
		check_machine(memory, now);
	if (cgroup)
		evictions = check_cgroup(memory, hierarchy, cgroup, now);
	if (!strcmp(paging, PAGING_EVICTED) &&
	    (now >= evictions->missed_until_ns || (!cgroup && now >= memory->short_until_ns)))
		return;
	wait->conditions.paging = intern(paging);
	if (!cgroup && now >= memory->short_until_ns)
		return;
	if (!cgroup)
		wait->conditions.shortage = intern_name(memory->shortage);
	if (now >= memory->scan_due_ns)
		scan(memory, false);
	grower = map_get(&memory->growers, cgroup ?: "", strlen(cgroup ?: ""), sizeof(*grower),
			 &added);
	if (added)
		find_grower(memory, hierarchy, cgroup, grower);
	wait->conditions.grower = *grower->text ? intern_name(grower->text) : NULL;
}
