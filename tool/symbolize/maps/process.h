/* SPDX-License-Identifier: GPL-2.0 */
/* Each process's mappings, as they were at the time of the current record. */
#ifndef SYMBOLIZE_MAPS_PROCESS_H
#define SYMBOLIZE_MAPS_PROCESS_H

#include "offcpu.h"
#include "symbolize/maps/mappings.h"

struct process {
	uint32_t pid;
	uint32_t inner_pid; /* in its own PID namespace */
	uint32_t exec_id; /* "image" in its records; 0 until it is known */
	struct root *root;
	uint32_t parent_pid; /* or 0 */
	struct mappings code;
	struct mappings files; /* code and data */
	uint64_t changes; /* grows whenever an address may have changed its meaning */
	uint64_t gaps; /* processes->gaps, when the mappings were last known to be whole */
	uint64_t read_ns; /* when /proc was last asked */
	uint64_t mapped_ns; /* when it last gave the mappings */
	uint64_t looked_ns; /* without perf's records: when the mappings were last checked */
	uint64_t code_hash; /* of the code that /proc showed then; 0 if some of it was left out */
	uint64_t gone_ns; /* when it was found to be gone */
	bool exiting;
	bool hung;
	void *cache; /* a later stage's */
};

struct processes {
	struct map by_pid;
	struct map read_ahead; /* of struct process, by PID and exec ID */
	struct binaries binaries;
	bool follow_all; /* else only those seeded, and their descendants */
	bool has_sideband;
	uint64_t gaps; /* how often perf has lost records */
	uint64_t unreported_until_ns; /* perf may not have reported an exec before this */
	uint64_t realtime_offset_ns;
	uint64_t swept_ns;
	unsigned int sweeps;
	size_t added_since_sweep;
	void (*drop_cache)(void *cache);
	/* If set, it is told of each file that a process maps as code. */
	void (*on_code)(void *context, const struct process *process, struct binary *binary);
	void *context;
};

void processes_deinit(struct processes *processes);

/* Reads a process from /proc. */
void processes_read(struct processes *processes, uint32_t pid);
/* Reads a process as it is now, for when its records come and it has gone. */
void processes_read_ahead(struct processes *processes, uint32_t pid);
/* Takes one of perf's records of a fork, exec, mapping or exit. */
void processes_apply(struct processes *processes, const void *bytes, size_t size);
/* Forgets processes that were gone by @time_ns, which the merge has reached. */
void processes_remove_exited(struct processes *processes, uint64_t time_ns);

/* The process of a record. It has no mappings if those of the record's exec are not known. */
struct process *processes_get(struct processes *processes, const struct offcpu_record *record);
/* Without perf's records, takes newer mappings that were read ahead. Returns whether it did. */
bool processes_refresh(struct processes *processes, struct process *process);

/* Its exec_id, which is asked of /proc if no record has given it yet. 0 if it is gone. */
uint32_t process_exec_id(const struct process *process);

static inline const struct mapping *process_mapping(const struct process *process, uint64_t address)
{
	return mappings_find(&process->code, address);
}

/* For the file that parses perf's records. */
struct process *processes_find(struct processes *processes, uint32_t pid);
void processes_fork(struct processes *processes, uint32_t pid, uint32_t parent_pid);
void processes_exec(struct processes *processes, uint32_t pid);
void process_map(struct processes *processes, struct process *process,
		 struct mmap_event *mmap_event);

#endif
