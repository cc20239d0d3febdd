/* SPDX-License-Identifier: GPL-2.0 */
/* Finds who a thread that is still asleep waits for. Each kind of holder has a file in this folder. */
#ifndef SOURCE_HOLDERS_HOLDERS_H
#define SOURCE_HOLDERS_HOLDERS_H

#include "model/record.h"
#include "model/relation.h"
#include "source/holders/census.h"
#include "source/holders/tcp_table.h"

/* The start of a pthread_mutex_t of glibc. A 32-bit process has the last two the other way round. */
struct mutex_words {
	uint32_t lock;
	uint32_t count;
	uint32_t owner;
	uint32_t users;
	uint32_t kind;
};

/* The start of a 64-bit pthread_rwlock_t. The names are those from glibc 2.25 on. */
struct rwlock_words {
	uint32_t readers;
	uint32_t writers;
	uint32_t phase_futex;
	uint32_t writers_futex;
	/* Before 2.25, the readers and the writers that wait. Since then, zeros. */
	uint32_t queued[2];
	uint32_t writer;
	uint32_t shared;
};

/* An open wait, with what could be read of its thread's memory. Those pointers may be NULL. */
struct sleeper {
	const struct decoded *record;
	const struct mutex_words *mutex;
	const struct rwlock_words *rwlock;
};

/* What has been read at one end of a trace. To set one up, zero it and set the first two members. */
struct holders {
	bool (*look_up)(void *context, struct offcpu_symbol *symbol);
	void *context;
	struct map kernel_names; /* by address */
	struct census census;
	struct tcp_tables tcp;
	struct buffer locks; /* /proc/locks */
	struct map tids; /* by PID namespace and ID there; ID 0 marks a namespace as read */
	struct map titles; /* by PID; see titles.c */
	struct map mount_tables; /* by PID: its mountinfo */
};

/* @holder starts zeroed. Returns whether it has a task or a relation. */
bool holders_find(struct holders *holders, const struct sleeper *sleeper, struct holder *holder);
void holders_deinit(struct holders *holders);

/* Where the read-write lock would start that a thread waits for at @futex. */
static inline uint64_t rwlock_of(uint64_t futex)
{
	return (futex - offsetof(struct rwlock_words, phase_futex)) & ~7ULL;
}

/* The rest is for the files of this folder. A finder returns whether the wait is of its kind. */
typedef bool holder_finder(struct holders *holders, const struct sleeper *sleeper,
			   struct holder *holder);
holder_finder find_lock_owner, find_child, find_tracer, find_file_lock, find_other_end, find_mount,
	find_by_title;

/* Sets holder->task. Returns the number of threads in its process, or 0 if there is no such thread. */
uint32_t holder_identify(struct holder *holder, uint32_t tid);
/* Names one of several processes, and frees their list. It is needed if it is alone and has one thread. */
bool holder_choose(struct holder *holder, struct candidates *candidates,
		   const struct proc_status *chosen);
/* Turns an ID as the thread @tid knows it into ours. 0 if there is no such thread, or that cannot be told. */
uint32_t holders_translate(struct holders *holders, uint32_t tid, uint32_t inner_tid);
/* Whether that function can tell, for the PID namespace of @tid. */
bool holders_can_translate(struct holders *holders, uint32_t tid);
/* Whether a function of the wait's kernel stack matches one of the globs, which end in NULL. */
bool holders_waits_in(struct holders *holders, const struct decoded *record,
		      const char *const *globs);
/* A process's command line with spaces between the words, to free. NULL if it cannot be read in time. */
char *holders_read_command(uint32_t pid);

#endif
