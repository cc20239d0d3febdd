// SPDX-License-Identifier: GPL-2.0
/* A false holder would make a false deadlock, so whatever does not check out gives none. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/holders/holders.h"
#include "util/deadline.h"
#include "util/mmap_lock.h"

#define MAX_KERNEL_NAME 64

static uint64_t pid_namespace_of(uint32_t id)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/ns/pid", id);
	return stat(path, &status) ? 0 : status.st_ino;
}

static uint32_t *tid_slot(struct holders *holders, uint64_t namespace, uint32_t inner_tid,
			  bool *added)
{
	const uint64_t key[] = { namespace, inner_tid };

	return map_get(&holders->tids, key, sizeof(key), sizeof(uint32_t), added);
}

/* Returns how many threads it has found. Before Linux 4.1, /proc shows none of their inner IDs. */
static uint32_t read_namespace(struct holders *holders, uint64_t namespace)
{
	size_t nr_pids, nr_tids;
	uint32_t *pids = procfs_list(&nr_pids), *tids, found = 0;
	struct proc_status status;

	while (nr_pids--) {
		if (pid_namespace_of(pids[nr_pids]) != namespace)
			continue;
		tids = procfs_list_threads(pids[nr_pids], &nr_tids);
		while (nr_tids--) {
			if (!procfs_status(tids[nr_tids], &status) ||
			    status.inner_tid == tids[nr_tids])
				continue;
			*tid_slot(holders, namespace, status.inner_tid, NULL) = tids[nr_tids];
			found++;
		}
		free(tids);
	}
	free(pids);
	return found;
}

bool holders_can_translate(struct holders *holders, uint32_t tid)
{
	uint64_t namespace = pid_namespace_of(tid);
	bool is_new;
	uint32_t *found = tid_slot(holders, namespace, 0, &is_new);

	if (is_new && namespace)
		*found = namespace == pid_namespace_of(getpid()) ||
			 read_namespace(holders, namespace);
	return *found;
}

uint32_t holders_translate(struct holders *holders, uint32_t tid, uint32_t inner_tid)
{
	uint64_t namespace = pid_namespace_of(tid);

	if (namespace == pid_namespace_of(getpid()) || !inner_tid)
		return inner_tid;
	return holders_can_translate(holders, tid) ?
		       *tid_slot(holders, namespace, inner_tid, NULL) :
		       0;
}

uint32_t holder_identify(struct holder *holder, uint32_t tid)
{
	struct offcpu_task *task = &holder->task;
	struct buffer comm = { 0 };
	struct proc_status status;
	bool found = tid && procfs_status(tid, &status) && status.has_memory &&
		     !procfs_read(tid, "comm", &comm) && comm.size;

	*task = (struct offcpu_task){ 0 };
	if (found) {
		*task = (struct offcpu_task){ status.pid, tid };
		memcpy(task->comm, comm.data, min_u64(comm.size - 1, sizeof(task->comm) - 1));
	}
	buffer_deinit(&comm);
	return found ? status.threads : 0;
}

bool holder_choose(struct holder *holder, struct candidates *candidates,
		   const struct proc_status *chosen)
{
	uint32_t threads = holder_identify(holder, chosen ? chosen->pid : 0);

	holder->is_needed = threads == 1 && candidates->count == 1;
	free(candidates->items);
	return threads;
}

static const char *kernel_name(struct holders *holders, uint64_t address)
{
	bool is_new;
	char *name = map_get(&holders->kernel_names, &address, sizeof(address), MAX_KERNEL_NAME,
			     &is_new);
	struct offcpu_symbol symbol;

	if (is_new) {
		symbol = (struct offcpu_symbol){ address - 1 };
		if (holders->look_up(holders->context, &symbol))
			snprintf(name, MAX_KERNEL_NAME, "%.*s", (int)strcspn(symbol.text, "+."),
				 symbol.text);
	}
	return name;
}

bool holders_waits_in(struct holders *holders, const struct decoded *record,
		      const char *const *globs)
{
	size_t i;

	for (i = 0; i < record->kernel.count; i++)
		if (matches_any(kernel_name(holders, record->kernel.addresses[i]), globs))
			return true;
	return false;
}

struct command_job {
	uint32_t pid;
	struct buffer text;
};

static void read_command(void *data)
{
	struct command_job *job = data;

	wait_for_mmap_lock(job->pid);
	procfs_read(job->pid, "cmdline", &job->text);
}

static void destroy_command_job(void *data)
{
	buffer_deinit(&((struct command_job *)data)->text);
	free(data);
}

char *holders_read_command(uint32_t pid)
{
	struct command_job *job = xcopy(&(struct command_job){ pid }, sizeof(*job));
	char *command;
	size_t size;

	if (!deadline_run(read_command, destroy_command_job, job, DEADLINE_MS))
		return NULL;
	command = buffer_string(&job->text);
	size = job->text.size;
	while (size && (!command[size - 1] || command[size - 1] == ' '))
		command[--size] = '\0';
	while (size--)
		command[size] = (char)(command[size] ?: ' ');
	free(job);
	return command;
}

bool holders_find(struct holders *holders, const struct sleeper *sleeper, struct holder *holder)
{
	static const __typeof__(&find_tracer) finders[] = { find_tracer,     find_mount,
							    find_child,	     find_file_lock,
							    find_lock_owner, find_by_title,
							    find_other_end };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(finders); i++) {
		if (finders[i](holders, sleeper, holder))
			return true;
		memset(holder, 0, sizeof(*holder));
	}
	return false;
}

static void free_texts(struct map *map)
{
	size_t position = 0;
	char **text;

	while ((text = map_next(map, &position)))
		free(*text);
	map_clear(map);
}

void holders_deinit(struct holders *holders)
{
	map_clear(&holders->kernel_names);
	census_deinit(&holders->census);
	tcp_tables_deinit(&holders->tcp);
	buffer_deinit(&holders->locks);
	map_clear(&holders->tids);
	free_texts(&holders->titles);
	free_texts(&holders->mount_tables);
}
