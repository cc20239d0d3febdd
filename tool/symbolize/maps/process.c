// SPDX-License-Identifier: GPL-2.0
/* Keeps the table of processes, from /proc and from what perf reports after that. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "symbolize/maps/process.h"
#include "util/deadline.h"
#include "util/file.h"
#include "util/mmap_lock.h"

#define REREAD_NS (200 * NS_PER_MS)
#define READ_AHEAD_NS (30 * NS_PER_S)
#define MAX_READ_AHEAD 1024
#define SWEEP_NS NS_PER_S
#define SWEEP_AFTER_ADDED 1000
/* Exits can go unreported, so now and then every process is checked. */
#define FULL_SWEEP_EVERY 16
#define HASH_FACTOR 0x9e3779b97f4a7c15ULL

static void clear_mappings(struct processes *processes, struct process *process)
{
	mappings_clear(&process->code, &processes->binaries);
	mappings_clear(&process->files, &processes->binaries);
	process->changes++;
}

static void map_code(struct processes *processes, struct process *process,
		     struct mmap_event *mmap_event)
{
	const struct map_line *line = &mmap_event->line;
	const struct mapping *old = process_mapping(process, line->start);
	struct binaries *binaries = &processes->binaries;
	struct binary *binary;
	uint64_t realtime_ns;

	mmap_event->pid = process->pid;
	mmap_event->root = process->root;
	binary = binaries_get(binaries, mmap_event);
	/* A JIT that flips the protection of its pages changes nothing. */
	if (!binary && old && !old->binary && old->end >= line->end)
		return;
	realtime_ns = old && binary == old->binary ? old->realtime_ns : mmap_event->realtime_ns;
	mappings_insert(&process->code, binaries,
			(struct mapping){ line->start, line->end, line->offset, binary,
					  .realtime_ns = realtime_ns });
	process->changes++;
	if (binary && processes->on_code)
		processes->on_code(processes->context, process, binary);
}

void process_map(struct processes *processes, struct process *process,
		 struct mmap_event *mmap_event)
{
	const struct map_line *line = &mmap_event->line;
	struct binaries *binaries = &processes->binaries;
	struct mapped_file *file = binaries_get_file(binaries, line);

	/* Anonymous memory matters only where it takes the place of a file. */
	if (file || mappings_overlap(&process->files, line->start, line->end))
		mappings_insert(&process->files, binaries,
				(struct mapping){ line->start, line->end, line->offset, NULL,
						  file });
	if (line->executable)
		map_code(processes, process, mmap_event);
}

struct process *processes_find(struct processes *processes, uint32_t pid)
{
	return map_find(&processes->by_pid, &pid, sizeof(pid));
}

static void forget(struct processes *processes, struct process *process)
{
	clear_mappings(processes, process);
	root_put(process->root);
	if (process->cache)
		processes->drop_cache(process->cache);
	memset(process, 0, sizeof(*process));
}

static struct process *add(struct processes *processes, uint32_t pid)
{
	struct process *process = map_get(&processes->by_pid, &pid, sizeof(pid), sizeof(*process),
					  NULL);

	forget(processes, process);
	process->pid = pid;
	process->inner_pid = pid;
	processes->added_since_sweep++;
	return process;
}

struct proc_info {
	uint32_t id;
	bool want_maps;
	struct buffer maps;
	uint32_t exec_id; /* 0 if the maps could not be read */
	uint32_t inner_pid;
	uint32_t parent_pid;
	int root;
	struct root_id root_id;
};

static uint32_t read_exec_id(uint32_t id)
{
	struct buffer text = { 0 };
	uint32_t exec_id = procfs_read(id, "stat", &text) ? 0 : procfs_start_stack(text.data);

	buffer_deinit(&text);
	return exec_id;
}

static void replace_by_exec_id(void *id)
{
	wait_for_mmap_lock(*(uint32_t *)id);
	*(uint32_t *)id = read_exec_id(*(uint32_t *)id);
}

uint32_t process_exec_id(const struct process *process)
{
	uint32_t *id, exec_id;

	if (process->exec_id || process->hung)
		return process->exec_id;
	id = xcopy(&process->pid, sizeof(*id));
	if (!deadline_run(replace_by_exec_id, free, id, DEADLINE_MS))
		return 0;
	exec_id = *id;
	free(id);
	return exec_id;
}

static void read_proc_info(void *data)
{
	struct proc_info *info = data;
	struct proc_status status;

	info->root = root_open(info->id, &info->root_id);
	if (info->root < 0 || !procfs_status(info->id, &status))
		return;
	info->inner_pid = status.inner_pid;
	info->parent_pid = status.parent;
	if (!info->want_maps)
		return;
	wait_for_mmap_lock(info->id);
	/* The same exec ID before and after, so that no exec came in between. */
	info->exec_id = read_exec_id(info->id);
	if (!info->exec_id || procfs_read(info->id, "maps", &info->maps) || !info->maps.size ||
	    info->exec_id != read_exec_id(info->id))
		info->exec_id = 0;
}

static void proc_info_destroy(void *data)
{
	struct proc_info *info = data;

	close_fd(info->root);
	buffer_deinit(&info->maps);
	free(info);
}

static bool is_gone(uint32_t id)
{
	return kill((pid_t)id, 0) && errno == ESRCH;
}

/* Asks /proc/@id, and takes the root from the answer. Returns NULL if there is none. */
static struct proc_info *ask_proc(struct process *process, uint32_t id, bool want_maps)
{
	struct root *old = process->root;
	struct proc_info *info;

	/* A reader that has fallen behind would ask mostly about processes that have exited. */
	if (is_gone(id))
		return NULL;
	info = xzalloc(sizeof(*info));
	info->id = id;
	info->want_maps = want_maps;
	info->root = -1;
	if (!deadline_run(read_proc_info, proc_info_destroy, info, DEADLINE_MS)) {
		process->hung = true;
		warn_later(WARNING_STUCK, process->pid);
		return NULL;
	}
	if (info->root >= 0) {
		process->root = root_adopt(info->root, &info->root_id);
		process->inner_pid = info->inner_pid ?: process->inner_pid;
		process->parent_pid = process->parent_pid ?: info->parent_pid;
		info->root = -1;
		root_put(old);
	}
	return info;
}

static uint64_t hash_code(const char *maps)
{
	char *copy = xstrdup(maps), *text = copy;
	struct map_line line;
	uint64_t hash = 1;
	size_t i;

	while (procfs_next_mapping(&text, &line)) {
		const uint64_t words[] = { line.start,	  line.end,	 line.offset,
					   line.id.inode, line.id.major, line.id.minor };

		for (i = 0; line.executable && i < ARRAY_SIZE(words); i++)
			hash = (hash ^ hash >> 29 ^ words[i]) * HASH_FACTOR;
	}
	free(copy);
	return hash;
}

/* Whether the code of another file, or another part of this one, lay where @line is. */
static bool replaces_code(const struct mappings *code, const struct map_line *line)
{
	const struct mapping *old;

	for (old = code->items;
	     line->executable && line->id.inode && old < code->items + code->count; old++)
		if (old->binary && old->start < line->end && line->start < old->end &&
		    (memcmp(&old->binary->id, &line->id, sizeof(line->id)) != 0 ||
		     old->start - old->offset != line->start - line->offset))
			return true;
	return false;
}

/*
 * Without perf's records, nothing says when a library took the place of another. A record from before
 * now may be of either, so the place is left empty. It is filled for the first record that is newer.
 */
static void take_mappings(struct processes *processes, struct process *process, char *maps)
{
	struct mmap_event mmap_event = { 0 };
	struct process before = *process;

	/* The old mappings go last, so that their files stay open. */
	process->code = (struct mappings){ 0 };
	process->files = (struct mappings){ 0 };
	while (procfs_next_mapping(&maps, &mmap_event.line)) {
		if (!processes->has_sideband && replaces_code(&before.code, &mmap_event.line))
			process->code_hash = 0;
		else
			process_map(processes, process, &mmap_event);
	}
	clear_mappings(processes, &before);
}

/* Replaces the mappings by those in /proc/@id, if they belong to @exec_id or that is 0. */
static bool read_mappings(struct processes *processes, struct process *process, uint32_t id,
			  uint32_t exec_id)
{
	struct proc_info *info;
	uint64_t hash;
	bool good;

	process->looked_ns = now_ns();
	info = ask_proc(process, id, true);
	if (!info)
		return false;
	good = info->exec_id && (!exec_id || exec_id == info->exec_id);
	if (good) {
		process->exec_id = info->exec_id;
		process->gaps = processes->gaps;
		process->mapped_ns = now_ns();
		hash = processes->has_sideband ? 0 : hash_code(info->maps.data);
		/* New mappings would empty the cache of stacks. */
		if (!hash || hash != process->code_hash || !process->code.count) {
			process->code_hash = hash;
			take_mappings(processes, process, info->maps.data);
		}
	}
	proc_info_destroy(info);
	return good;
}

void processes_read(struct processes *processes, uint32_t pid)
{
	read_mappings(processes, add(processes, pid), pid, 0);
}

void processes_read_ahead(struct processes *processes, uint32_t pid)
{
	struct process fresh = { .pid = pid, .inner_pid = pid, .read_ns = now_ns() }, *kept;
	uint32_t key[] = { pid, 0 };

	if (processes->read_ahead.count >= MAX_READ_AHEAD ||
	    !read_mappings(processes, &fresh, pid, 0)) {
		forget(processes, &fresh);
		return;
	}
	key[1] = fresh.exec_id;
	kept = map_get(&processes->read_ahead, key, sizeof(key), sizeof(*kept), NULL);
	forget(processes, kept);
	*kept = fresh;
}

static bool take_read_ahead(struct processes *processes, struct process *process)
{
	const uint32_t key[] = { process->pid, process->exec_id };
	struct process *kept = map_find(&processes->read_ahead, key, sizeof(key)), old = *process;

	if (!kept || (process->code.count && kept->read_ns <= process->mapped_ns))
		return false;
	process->code = kept->code;
	process->files = kept->files;
	process->root = kept->root;
	process->inner_pid = kept->inner_pid;
	process->mapped_ns = kept->read_ns;
	process->looked_ns = kept->looked_ns;
	process->code_hash = kept->code_hash;
	process->changes++;
	map_remove(&processes->read_ahead, kept);
	old.cache = NULL;
	forget(processes, &old);
	return true;
}

/* Drops what was read too long before @time_ns to be of use. */
static void expire_read_ahead(struct processes *processes, uint64_t time_ns)
{
	struct process **all = map_sorted(&processes->read_ahead, NULL);
	size_t count = processes->read_ahead.count;

	while (count--) {
		if (all[count]->read_ns + READ_AHEAD_NS >= time_ns)
			continue;
		forget(processes, all[count]);
		map_remove(&processes->read_ahead, all[count]);
	}
	free(all);
}

void processes_fork(struct processes *processes, uint32_t pid, uint32_t parent_pid)
{
	struct process *parent = processes_find(processes, parent_pid);
	struct process *child;

	if (!parent && !processes->follow_all && !processes_find(processes, pid))
		return;
	child = add(processes, pid);
	child->parent_pid = parent_pid;
	if (!parent)
		return;
	child->exec_id = parent->exec_id;
	child->gaps = parent->gaps;
	child->root = root_get(parent->root);
	child->code = mappings_share(&parent->code);
	child->files = mappings_share(&parent->files);
}

void processes_exec(struct processes *processes, uint32_t pid)
{
	struct process *process = processes_find(processes, pid);
	struct proc_info *info;

	if (!process && !processes->follow_all)
		return;
	process = process ?: add(processes, pid);
	clear_mappings(processes, process);
	process->exec_id = 0;
	process->gaps = processes->gaps;
	process->exiting = false;
	process->hung = false;
	/* Entering a container ends with an exec. */
	info = ask_proc(process, pid, false);
	if (info)
		proc_info_destroy(info);
}

static bool reread(struct processes *processes, struct process *process, uint32_t tid)
{
	uint64_t now = now_ns();

	if (take_read_ahead(processes, process))
		return true;
	if (process->hung || (process->read_ns && now - process->read_ns < REREAD_NS))
		return false;
	process->read_ns = now;
	/* By thread, because a process whose first thread has exited shows no mappings. */
	return read_mappings(processes, process, tid, process->exec_id);
}

struct process *processes_get(struct processes *processes, const struct offcpu_record *record)
{
	struct process *process = processes_find(processes, record->task.pid);

	process = process ?: add(processes, record->task.pid);
	if (process->exec_id != record->image) {
		/* An exec that went unreported: better no names than the old program's. */
		if (process->exec_id || process->gaps != processes->gaps ||
		    record->time_ns < processes->unreported_until_ns)
			clear_mappings(processes, process);
		process->exec_id = record->image;
		process->read_ns = 0;
	}
	if (!process->code.count || process->gaps != processes->gaps)
		reread(processes, process, record->task.tid);
	/* Only a look after the record shows that no library was replaced before it. */
	if (!processes->has_sideband && !process->hung && record->time_ns > process->looked_ns)
		read_mappings(processes, process, record->task.tid, process->exec_id);
	return process;
}

bool processes_refresh(struct processes *processes, struct process *process)
{
	return !processes->has_sideband && take_read_ahead(processes, process);
}

void processes_remove_exited(struct processes *processes, uint64_t time_ns)
{
	size_t count = processes->by_pid.count, i;
	struct process **all, *process;
	bool full;

	if (time_ns - processes->swept_ns < SWEEP_NS &&
	    processes->added_since_sweep < SWEEP_AFTER_ADDED)
		return;
	processes->swept_ns = time_ns;
	processes->added_since_sweep = 0;
	expire_read_ahead(processes, time_ns);
	full = !processes->has_sideband || ++processes->sweeps % FULL_SWEEP_EVERY == 0;
	all = map_sorted(&processes->by_pid, NULL);
	for (i = 0; i < count; i++) {
		process = all[i];
		/* Its first thread may have left others behind, whose records are still to come. */
		if (!process->gone_ns && (full || process->exiting) && is_gone(process->pid))
			process->gone_ns = now_ns();
		if (process->gone_ns && process->gone_ns < time_ns) {
			forget(processes, process);
			map_remove(&processes->by_pid, process);
		}
	}
	free(all);
	binaries_close_idle(&processes->binaries, now_ns());
}

void processes_deinit(struct processes *processes)
{
	struct process *process;
	size_t position = 0;

	while ((process = map_next(&processes->by_pid, &position)))
		forget(processes, process);
	map_clear(&processes->by_pid);
	expire_read_ahead(processes, UINT64_MAX);
	map_clear(&processes->read_ahead);
	binaries_deinit(&processes->binaries);
}
