// SPDX-License-Identifier: GPL-2.0
/* Idle and stolen time come from /proc/stat, between its last two readings. */
#include <ctype.h>
#include <sched.h>
#include <stdlib.h>

#include "source/neighbours/cpus.h"
#include "symbolize/maps/procfs.h"
#include "util/file.h"

#define PERIOD_NS (500 * NS_PER_MS)
#define FIRST_PERIOD_NS (100 * NS_PER_MS)
#define MAX_CPUS 65536
/* Each takes a few reads of /proc. */
#define MAX_THREADS_A_PERIOD 512
#define LEAST_IDLE_PERCENT 20
#define LEAST_STEAL_PERCENT 10
#define POLICY_DEADLINE 6

enum {
	COLUMN_IDLE = 3,
	COLUMN_IOWAIT,
	COLUMN_STEAL = 7,
	NR_COLUMNS
};

struct cpu_times {
	uint64_t total, idle, steal; /* in ticks */
	unsigned int idle_percent,
		steal_percent; /* in steps of 10, so that they make few strings */
};

struct seen_thread {
	struct conditions conditions;
	bool has_affinity, has_policy;
};

static unsigned int tens_of_percent(uint64_t now, uint64_t before, uint64_t whole)
{
	return (min_u64(scale(now - min_u64(before, now), 100, whole), 100) + 5) / 10 * 10;
}

static void take_line(struct cpus *cpus, char *line)
{
	uint64_t cpu = strtoul(line, &line, 10), ticks[NR_COLUMNS], whole;
	struct cpu_times now = { 0 }, *before;
	size_t i;

	if (cpu >= MAX_CPUS)
		return;
	for (i = 0; i < NR_COLUMNS; i++)
		now.total += ticks[i] = strtoull(line, &line, 10);
	now.idle = ticks[COLUMN_IDLE] + ticks[COLUMN_IOWAIT];
	now.steal = ticks[COLUMN_STEAL];
	while (cpus->count <= cpu)
		*APPEND(cpus->times, cpus->count) = (struct cpu_times){ 0 };
	before = &cpus->times[cpu];
	whole = before->total ? now.total - min_u64(before->total, now.total) : 0;
	now.idle_percent = tens_of_percent(now.idle, before->idle, whole);
	now.steal_percent = tens_of_percent(now.steal, before->steal, whole);
	*before = now;
}

/* A CPU that has gone offline has no line. */
static void take_reading(struct cpus *cpus, uint64_t period_ns)
{
	struct buffer text = { 0 };
	char *line = read_file("/proc/stat", &text) ? NULL : text.data;
	size_t i;

	for (i = 0; i < cpus->count; i++)
		cpus->times[i].idle_percent = 0;
	while (line && (line = strstr(line, "\ncpu"))) {
		line += strlen("\ncpu");
		if (isdigit((unsigned char)*line))
			take_line(cpus, line);
	}
	buffer_deinit(&text);
	map_clear(&cpus->threads);
	cpus->due_ns = now_ns() + period_ns;
}

void cpus_init(struct cpus *cpus)
{
	take_reading(cpus, FIRST_PERIOD_NS);
}

void cpus_deinit(struct cpus *cpus)
{
	free(cpus->times);
	map_clear(&cpus->threads);
}

/* @list is like "0-3,8". */
static bool list_has(const char *list, uint64_t cpu)
{
	uint64_t first, last;
	char *next;

	for (; isdigit((unsigned char)*list); list = next + (*next == ',')) {
		last = first = strtoul(list, &next, 10);
		if (*next == '-')
			last = strtoul(next + 1, &next, 10);
		if (first <= cpu && cpu <= last)
			return true;
	}
	return false;
}

/* The idlest CPU that is not in @list, or cpus->count if none is idle. */
static size_t find_idle(const struct cpus *cpus, const char *list)
{
	unsigned int most = LEAST_IDLE_PERCENT - 1;
	size_t best = cpus->count, cpu;

	for (cpu = 0; cpu < cpus->count; cpu++) {
		if (cpus->times[cpu].idle_percent > most && !list_has(list, cpu)) {
			most = cpus->times[cpu].idle_percent;
			best = cpu;
		}
	}
	return best;
}

/* The thread's cpuset, if that allows just the CPUs of @list. */
static const char *find_cpuset(const struct hierarchy *cpusets, uint32_t tid, const char *list)
{
	struct buffer text = { 0 };
	const char *path = cpusets && !procfs_read(tid, "cpuset", &text) ?
				   intern_n(text.data, strcspn(text.data, "\n")) :
				   NULL;
	char *folder = path && strcmp(path, "/") != 0 ? hierarchy_folder(cpusets, path) : NULL;
	bool is_same = folder &&
		       read_in(folder, cpusets->options ? "cpuset.cpus" : "cpuset.cpus.effective",
			       &text) &&
		       starts_with(text.data, list) && text.data[strlen(list)] == '\n';

	free(folder);
	buffer_deinit(&text);
	return is_same ? path : NULL;
}

/* The system call is far cheaper than /proc, and gives no CPU that /proc would not. */
static bool may_use_all_idle(const struct cpus *cpus, uint32_t tid)
{
	cpu_set_t allowed;
	size_t cpu;

	if (cpus->count > CPU_SETSIZE || sched_getaffinity((pid_t)tid, sizeof(allowed), &allowed))
		return false;
	for (cpu = 0; cpu < cpus->count; cpu++)
		if (cpus->times[cpu].idle_percent >= LEAST_IDLE_PERCENT &&
		    !CPU_ISSET(cpu, &allowed))
			return false;
	return true;
}

static void read_affinity(const struct cpus *cpus, const struct hierarchy *cpusets, uint32_t tid,
			  struct conditions *conditions)
{
	static const char label[] = "\nCpus_allowed_list:\t";
	struct buffer text = { 0 };
	char *list = procfs_read(tid, "status", &text) ? NULL : strstr(text.data, label);
	size_t idle = list ? find_idle(cpus, list + strlen(label)) : cpus->count;

	if (idle < cpus->count) {
		list += strlen(label);
		conditions->affinity = intern_n(list, strcspn(list, "\n"));
		conditions->cpuset = find_cpuset(cpusets, tid, conditions->affinity);
		conditions->idle_cpu = intern_printf("CPU %zu was %u%% idle", idle,
						     cpus->times[idle].idle_percent);
	}
	buffer_deinit(&text);
}

static const char *read_policy(uint32_t tid)
{
	switch (sched_getscheduler((pid_t)tid) & ~SCHED_RESET_ON_FORK) {
	case SCHED_FIFO:
		return intern("SCHED_FIFO");
	case SCHED_RR:
		return intern("SCHED_RR");
	case POLICY_DEADLINE:
		return intern("SCHED_DEADLINE");
	default:
		return NULL;
	}
}

static struct seen_thread *find_thread(struct cpus *cpus, uint32_t tid)
{
	if (cpus->threads.count >= MAX_THREADS_A_PERIOD)
		return map_find(&cpus->threads, &tid, sizeof(tid));
	return map_get(&cpus->threads, &tid, sizeof(tid), sizeof(struct seen_thread), NULL);
}

/* The kernel pins its own threads, and nobody can change that. */
void cpus_describe(struct cpus *cpus, const struct hierarchy *cpusets, struct event *event)
{
	struct conditions *conditions = &event->conditions;
	struct seen_thread *thread;

	if (now_ns() >= cpus->due_ns)
		take_reading(cpus, PERIOD_NS);
	if (event->cpu < cpus->count &&
	    cpus->times[event->cpu].steal_percent >= LEAST_STEAL_PERCENT)
		conditions->steal = intern_printf("%u%%", cpus->times[event->cpu].steal_percent);
	thread = event->task.tid ? find_thread(cpus, event->task.tid) : NULL;
	if (thread && event->kind == KIND_RUNNING) {
		if (!thread->has_policy)
			thread->conditions.policy = read_policy(event->task.tid);
		thread->has_policy = true;
		conditions->policy = thread->conditions.policy;
	} else if (thread && !event->kernel_thread) {
		if (!thread->has_affinity && !may_use_all_idle(cpus, event->task.tid))
			read_affinity(cpus, cpusets, event->task.tid, &thread->conditions);
		thread->has_affinity = true;
		conditions->affinity = thread->conditions.affinity;
		conditions->cpuset = thread->conditions.cpuset;
		conditions->idle_cpu = thread->conditions.idle_cpu;
	}
}
