// SPDX-License-Identifier: GPL-2.0
/*
 * Each reading stands for the time since the one before. A young wait that may hold a request up becomes a
 * sample at once. All others are added up for some seconds, because most tasks of most programs are idle. A
 * profile's first and last readings are samples by themselves, so that their counts can be compared.
 */
#include <stdio.h>
#include <stdlib.h>

#include "source/tasks/sampler.h"

/* Readings take at most this part of one CPU. */
#define BUDGET_PART 70
#define LEAST_PERIOD_NS (50 * NS_PER_MS)
#define FIRST_SPAN_NS (100 * NS_PER_MS)
#define YOUNG_NS (2 * NS_PER_S)
#define SUM_NS (10 * NS_PER_S)
/* In one reading. Beyond these, waits lose their object, and are added up. */
#define MAX_OBJECTS_OF_STACK 8
#define MAX_YOUNG 64

/* The tasks of one reading that have equal waits. */
struct seen {
	uint64_t count;
	struct task_object object;
};

struct tally {
	uint64_t weight_ns, oldest_ns;
};

struct watched {
	struct task_reading reading;
	struct task_objects objects;
	char comm[OFFCPU_COMM_SIZE];
	struct map seen; /* by struct task_wait. Its keys borrow from the runtime. */
	struct map sums; /* by struct task_likeness: struct tally */
	const char *language;
	uint64_t read_ns, summed_from_ns, cpu_ns;
	bool is_alive;
};

static void add_wait(struct task_reading *reading, const struct task_wait *wait)
{
	struct watched *watched = (struct watched *)reading;
	bool is_new;
	struct seen *seen = map_get(&watched->seen, wait, sizeof(*wait), sizeof(*seen), &is_new);

	if (is_new && wait->state == TASK_WAITS)
		task_object_find(&watched->objects, wait, &seen->object);
	seen->count++;
}

static void remove_gone(void *context, const void *value)
{
	const struct seen *seen = value;

	if (seen->count)
		*(struct seen *)map_get(context, map_key(seen), map_key_size(seen), sizeof(*seen),
					NULL) = *seen;
}

/* Tasks change only while their process runs. Returns whether watched->seen is as they are now. */
static bool read_again(struct watched *watched, struct runtime *runtime)
{
	uint64_t cpu_ns = 0, last_cpu_ns = watched->cpu_ns;
	struct seen *seen;
	size_t position = 0;
	clockid_t clock;
	bool is_read;

	if (!clock_getcpuclockid((pid_t)runtime->process->pid, &clock))
		cpu_ns = clock_ns(clock);
	if (cpu_ns && cpu_ns == last_cpu_ns)
		return true;
	while ((seen = map_next(&watched->seen, &position)))
		seen->count = 0;
	remote_forget(&runtime->remote);
	is_read = runtime->type->ops.read_tasks(runtime, &watched->reading);
	task_objects_end_reading(&watched->objects);
	map_rebuild(&watched->seen, remove_gone, &watched->seen);
	watched->cpu_ns = is_read ? cpu_ns : 0;
	return is_read;
}

static bool may_hold_request(const struct task_wait *wait, const char *evidence)
{
	return wait->state == TASK_WAITS ? wait->in_request || !strcmp(evidence, EVIDENCE_MUTEX) ||
						   !strcmp(evidence, EVIDENCE_ANSWER) ||
						   !strcmp(evidence, EVIDENCE_ROOM) ||
						   !strcmp(evidence, EVIDENCE_TIMER) :
					   wait->state != TASK_RACED;
}

static void drop_rare_object(struct map *objects, struct task_likeness *like)
{
	size_t *count = map_get(objects, &like->stack, sizeof(void *), sizeof(*count), NULL);
	size_t size = offsetof(struct task_likeness, reason);

	if (!*like->object.name || map_find(objects, like, size))
		return;
	if ((*count)++ < MAX_OBJECTS_OF_STACK) {
		map_get(objects, like, size, 0, NULL);
	} else {
		memset(like->object.name, 0, sizeof(like->object.name));
		like->object.kind = NULL;
	}
}

static void add_reading(struct watched *watched, struct map *young, uint64_t span_ns)
{
	const struct task_wait *wait;
	struct map objects = { 0 };
	struct task_likeness like;
	const struct seen *seen;
	struct tally *tally;
	size_t position = 0;
	bool is_young, is_new;

	while ((tally = map_next(&watched->sums, &position)))
		tally->oldest_ns = UINT64_MAX;
	for (position = 0; (seen = map_next(&watched->seen, &position));) {
		wait = map_key(seen);
		is_young = watched->read_ns - wait->since_ns < YOUNG_NS &&
			   young->count < MAX_YOUNG &&
			   may_hold_request(wait, seen->object.evidence);
		like = (struct task_likeness){ wait->stack,
					       seen->object,
					       "",
					       is_young ? wait->since_ns : 0,
					       wait->inner_tid,
					       wait->state,
					       wait->in_request };
		snprintf(like.reason, sizeof(like.reason), "%s", wait->reason);
		drop_rare_object(&objects, &like);
		tally = map_get(is_young ? young : &watched->sums, &like, sizeof(like),
				sizeof(*tally), &is_new);
		if (is_new) {
			tally->oldest_ns = UINT64_MAX;
			stack_get(like.stack);
		}
		tally->weight_ns += seen->count * span_ns;
		tally->oldest_ns = min_u64(tally->oldest_ns, wait->since_ns ?: UINT64_MAX);
	}
	map_clear(&objects);
}

/* Empties @tallies, which stand for the time from @from_ns to the last reading. */
static void enqueue(struct task_sampler *sampler, const struct watched *watched,
		    struct map *tallies, uint64_t from_ns, uint64_t time_ns)
{
	struct task_sample *sample;
	const struct tally *tally;
	size_t position = 0;

	while ((tally = map_next(tallies, &position))) {
		sample = APPEND(sampler->queue, sampler->count);
		*sample = (struct task_sample){ *(const struct task_likeness *)map_key(tally),
						time_ns,
						watched->read_ns - from_ns,
						tally->weight_ns,
						min_u64(tally->oldest_ns, time_ns),
						watched->language,
						*(const uint32_t *)map_key(watched) };
		memcpy(sample->comm, watched->comm, sizeof(sample->comm));
	}
	map_clear(tallies);
}

static void enqueue_sums(struct task_sampler *sampler, struct watched *watched, uint64_t time_ns)
{
	enqueue(sampler, watched, &watched->sums, watched->summed_from_ns, time_ns);
	watched->summed_from_ns = watched->read_ns;
}

/* A process that is found only at the end has had no record, so it has stood still all along. */
static void read_process(struct task_sampler *sampler, struct watched *watched,
			 struct runtime *runtime, struct span profile, uint64_t time_ns)
{
	bool is_last = time_ns == profile.end_ns, is_first = watched->read_ns <= profile.begin_ns;
	uint64_t from_ns = max_u64(watched->read_ns ?:
					   is_last  ? 0 :
						      time_ns - FIRST_SPAN_NS,
				   profile.begin_ns);
	struct map young = { 0 };

	watched->reading.time_ns = !watched->read_ns && is_last ? from_ns : time_ns;
	/* The sums come just before, so that the last reading has its time to itself. */
	if (is_last)
		enqueue_sums(sampler, watched, time_ns - 1);
	if (time_ns <= from_ns || !read_again(watched, runtime))
		return;
	if (is_first)
		watched->summed_from_ns = from_ns;
	watched->read_ns = time_ns;
	add_reading(watched, &young, time_ns - from_ns);
	enqueue(sampler, watched, &young, from_ns, time_ns);
	if (is_first || is_last || time_ns - watched->summed_from_ns >= SUM_NS)
		enqueue_sums(sampler, watched, time_ns);
}

static void forget(struct task_sampler *sampler, struct watched *watched, uint64_t time_ns)
{
	enqueue_sums(sampler, watched, time_ns);
	map_clear(&watched->seen);
	task_objects_deinit(&watched->objects);
}

static struct watched *watch(struct task_sampler *sampler, struct runtime *runtime,
			     struct binaries *binaries, uint64_t time_ns)
{
	uint32_t pid = runtime->process->pid;
	struct watched *watched = map_get(&sampler->processes, &pid, sizeof(pid), sizeof(*watched),
					  NULL);

	/* Of two runtimes with tasks in one process, only one is read. */
	if (watched->is_alive)
		return NULL;
	if (!runtime->is_watched) {
		forget(sampler, watched, time_ns);
		*watched = (struct watched){ { binaries, .add = add_wait },
					     { runtime, binaries },
					     .language = runtime->task_language };
		snprintf(watched->comm, sizeof(watched->comm), "%s", procfs_comm(pid) ?: "");
		runtime->is_watched = true;
	}
	watched->is_alive = watched->objects.runtime == runtime;
	return watched->is_alive ? watched : NULL;
}

static void forget_dead(struct task_sampler *sampler, uint64_t time_ns)
{
	struct watched **all = map_sorted(&sampler->processes, NULL);
	size_t i;

	for (i = sampler->processes.count; i--;) {
		if (all[i]->is_alive) {
			all[i]->is_alive = false;
			continue;
		}
		forget(sampler, all[i], time_ns);
		map_remove(&sampler->processes, all[i]);
	}
	free(all);
}

static int by_time(const void *left, const void *right)
{
	return compare_u64(((const struct task_sample *)left)->time_ns,
			   ((const struct task_sample *)right)->time_ns);
}

void task_sampler_read(struct task_sampler *sampler, struct runtimes *runtimes, struct span profile)
{
	uint64_t time_ns = min_u64(now_ns(), profile.end_ns), cpu_ns = 0;
	size_t position = 0, start = sampler->count;
	struct runtime **runtime;
	struct watched *watched;

	if (time_ns < sampler->due_ns && time_ns != profile.end_ns)
		return;
	while ((runtime = map_next(&runtimes->polled, &position))) {
		if (!(*runtime)->task_language || (*runtime)->remote.is_lost)
			continue;
		cpu_ns = cpu_ns ?: clock_ns(CLOCK_PROCESS_CPUTIME_ID);
		watched = watch(sampler, *runtime, runtimes->binaries, time_ns);
		if (watched)
			read_process(sampler, watched, *runtime, profile, time_ns);
	}
	if (sampler->processes.count)
		forget_dead(sampler, time_ns);
	if (sampler->count > start)
		qsort(sampler->queue + start, sampler->count - start, sizeof(*sampler->queue),
		      by_time);
	cpu_ns = cpu_ns ? clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns : 0;
	sampler->due_ns = time_ns + max_u64(BUDGET_PART * cpu_ns, LEAST_PERIOD_NS);
}

const struct task_sample *task_sampler_take(struct task_sampler *sampler, uint64_t time_ns)
{
	if (sampler->first < sampler->count && sampler->queue[sampler->first].time_ns <= time_ns)
		return &sampler->queue[sampler->first++];
	if (sampler->first) {
		sampler->count -= sampler->first;
		memmove(sampler->queue, sampler->queue + sampler->first,
			sampler->count * sizeof(*sampler->queue));
		sampler->first = 0;
	}
	return NULL;
}

void task_sampler_deinit(struct task_sampler *sampler)
{
	const struct task_sample *sample;

	forget_dead(sampler, 0);
	while ((sample = task_sampler_take(sampler, UINT64_MAX)))
		stack_put(sample->like.stack);
	map_clear(&sampler->processes);
	free(sampler->queue);
}
