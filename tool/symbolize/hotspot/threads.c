// SPDX-License-Identifier: GPL-2.0
/*
 * A name is read some time after the wait. So it counts only if it fits the name that the kernel had
 * then, which also rules out a thread that has taken over the ID.
 */
#include "symbolize/hotspot/threads.h"
#include "symbolize/maps/procfs.h"

#define MAX_THREADS 65536
#define COMM_LENGTH (OFFCPU_COMM_SIZE - 1)
#define REREAD_NS NS_PER_S
/* A new thread may not be in the JVM's list yet. */
#define QUICK_TRIES 3
/* Newer JVMs give the kernel the first seven bytes of a long name, "..", and the last six. */
#define HEAD 7
#define TAIL 6

struct known_thread {
	const char *comm; /* the kernel's, when the name was read */
	const char *name; /* or NULL */
	uint64_t read_ns;
	uint64_t round;
	unsigned int tries;
};

uint32_t java_thread_id(const struct jvm *jvm, uint64_t thread)
{
	return jvm_int(jvm, jvm_word(jvm, thread + jvm->at.os_thread) + jvm->at.thread_id);
}

static void add_listed(struct java_threads *threads, const struct jvm *jvm, uint64_t thread)
{
	uint32_t id = java_thread_id(jvm, thread);

	*(uint64_t *)map_get(&threads->listed, &id, sizeof(id), sizeof(thread), NULL) = thread;
}

static void read_list(struct java_threads *threads, const struct jvm *jvm)
{
	const struct vm_structs *at = &jvm->at;
	uint64_t failures = jvm->remote->failures, next, count = MAX_THREADS;

	threads->listed_round = jvm->remote->round;
	map_clear(&threads->listed);
	if (at->first_thread != ABSENT) {
		for (next = jvm_word(jvm, at->first_thread); next && count--;
		     next = jvm_word(jvm, next + at->next_thread))
			add_listed(threads, jvm, next);
		return;
	}
	next = jvm_word(jvm, at->thread_list);
	count = min_u64(jvm_int(jvm, next + at->list_length), count);
	for (next = jvm_word(jvm, next + at->list_threads);
	     count-- && jvm->remote->failures < failures + QUICK_TRIES; next += sizeof(next))
		add_listed(threads, jvm, jvm_word(jvm, next));
}

const struct map *java_threads_list(struct java_threads *threads, const struct jvm *jvm)
{
	if (threads->listed_round != jvm->remote->round)
		read_list(threads, jvm);
	return &threads->listed;
}

static uint64_t find_thread(struct java_threads *threads, const struct jvm *jvm, uint32_t id,
			    bool may_list)
{
	const uint64_t *thread = map_find(&threads->listed, &id, sizeof(id));

	if (thread && java_thread_id(jvm, *thread) == id)
		return *thread;
	if (!may_list || threads->listed_round == jvm->remote->round)
		return 0;
	thread = map_find(java_threads_list(threads, jvm), &id, sizeof(id));
	return thread ? *thread : 0;
}

/* JDK 8 tells the kernel only of a name that a thread gives itself. The launcher's has none. */
static bool fits(const struct jvm *jvm, const char *name, const char *comm, const char *process)
{
	size_t size = strlen(name);

	if (!strncmp(name, comm, COMM_LENGTH) ||
	    (!strcmp(comm, process) && (jvm->version == 8 || !strcmp(name, "main"))))
		return true;
	return size > COMM_LENGTH && strlen(comm) == COMM_LENGTH && !memcmp(name, comm, HEAD) &&
	       !memcmp(comm + HEAD, "..", 2) && !strcmp(name + size - TAIL, comm + HEAD + 2);
}

static const char *read_name(struct java_threads *threads, const struct jvm *jvm,
			     const struct task *task, bool may_list)
{
	struct buffer process = { 0 };
	const char *name = NULL;
	struct proc_status status;
	uint64_t thread;

	if (!procfs_status(task->tid, &status) || status.pid != task->pid)
		return NULL;
	thread = find_thread(threads, jvm, status.inner_tid, may_list);
	if (thread && !procfs_read(task->pid, "comm", &process) && process.size) {
		process.data[process.size - 1] = '\0';
		name = java_heap_thread_name(&threads->heap, jvm, thread);
	}
	name = name && fits(jvm, name, task->comm, process.data) ? name : NULL;
	buffer_deinit(&process);
	return name;
}

const char *java_thread_name(struct java_threads *threads, const struct jvm *jvm,
			     const struct task *task)
{
	struct known_thread *known;
	uint64_t now;

	if (threads->by_tid.count >= MAX_THREADS || threads->sweeps != names_sweeps)
		map_clear(&threads->by_tid);
	threads->sweeps = names_sweeps;
	known = map_get(&threads->by_tid, &task->tid, sizeof(task->tid), sizeof(*known), NULL);
	if (known->comm != task->comm)
		*known = (struct known_thread){ task->comm };
	if (known->round == jvm->remote->round)
		return known->name;
	known->round = jvm->remote->round;
	now = now_ns();
	/* The JVM's own threads, such as the collector's, are in no list. */
	if ((!known->name && known->tries < QUICK_TRIES) || now - known->read_ns > REREAD_NS) {
		known->name = read_name(threads, jvm, task, known->tries++ < QUICK_TRIES) ?:
				      known->name;
		known->read_ns = now;
	}
	return known->name;
}

void java_threads_deinit(struct java_threads *threads)
{
	map_clear(&threads->by_tid);
	map_clear(&threads->listed);
}
