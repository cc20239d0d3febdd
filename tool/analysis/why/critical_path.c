// SPDX-License-Identifier: GPL-2.0
/*
 * The critical path is a walk back from the job's end that goes over to the waker at each wakeup, and to
 * the parent at each birth. Here it is built forwards, in one pass: each thread has the path that leads
 * to it, and takes over that of its waker. A wait that nobody in the job ends is a step itself.
 */
#include <stdlib.h>

#include "analysis/why/critical_path.h"
#include "analysis/why/path.h"
#include "model/place.h"

/* A waker may wait again, many times, before the thread that it woke gets a CPU. */
#define PATHS_KEPT 16

struct job_thread {
	struct task task;
	const struct actor *actor;
	uint64_t owed_ns; /* of short waits, which have found no room on its path yet */
	uint64_t exit_number; /* or 0 */
	size_t count;
	struct {
		uint64_t time_ns;
		struct path *path;
	} recent[PATHS_KEPT]; /* a ring */
};

static void set_path(struct job_thread *thread, uint64_t time_ns, struct path *path)
{
	size_t index = thread->count++ % PATHS_KEPT;

	path_put(thread->recent[index].path);
	thread->recent[index].time_ns = time_ns;
	thread->recent[index].path = path;
}

static uint64_t known_until(const struct job_thread *thread)
{
	return thread->recent[(thread->count - 1) % PATHS_KEPT].time_ns;
}

static void forget_paths(struct job_thread *thread)
{
	size_t i;

	for (i = 0; i < PATHS_KEPT; i++)
		path_put(thread->recent[i].path);
	*thread = (struct job_thread){ .actor = thread->actor };
}

/* The job is that of the first recording's host. */
static struct actor *actor_of(const struct critical_path *critical, uint32_t tid)
{
	return actors_get(&critical->profile->actors, 0, tid);
}

static struct job_thread *find_thread(const struct critical_path *critical, uint32_t tid)
{
	return actor_map_find(&critical->threads, actor_of(critical, tid));
}

/* A thread that is older than the profile starts with it. */
static struct job_thread *get_thread(struct critical_path *critical, const struct task *task)
{
	const struct actor *actor = actor_of(critical, task->tid);
	struct job_thread *thread = actor_map_get(&critical->threads, actor, sizeof(*thread));

	thread->actor = actor;
	if (!thread->count) {
		thread->task = *task;
		set_path(thread, critical->profile->start.time_ns, NULL);
	}
	return thread;
}

static struct path_step step_of(const struct job_thread *thread, uint64_t begin_ns, uint64_t end_ns,
				const char *cause)
{
	return (struct path_step){ end_ns, end_ns - begin_ns, thread->task, thread->actor->command,
				   cause };
}

/* Gives the path to @thread at @time_ns, for which it has run since its last wait. */
static bool path_at(const struct job_thread *thread, uint64_t time_ns, struct path **path)
{
	struct path_step step;
	size_t age, index;

	for (age = 1; thread && age <= min_u64(thread->count, PATHS_KEPT); age++) {
		index = (thread->count - age) % PATHS_KEPT;
		if (thread->recent[index].time_ns > time_ns)
			continue;
		step = step_of(thread, thread->recent[index].time_ns, time_ns,
			       intern(CAUSE_ON_CPU));
		*path = path_extend(path_get(thread->recent[index].path), &step);
		return true;
	}
	return false;
}

/*
 * Most short waits have no record, and would look like running. To make up for them, a short wait
 * that covers an instant gets the whole time that the instant stands for.
 */
static uint64_t weigh(struct critical_path *critical, struct job_thread *thread,
		      const struct event *wait)
{
	const struct instants *instants = critical->instants;
	uint64_t room_ns = event_end_ns(wait) - known_until(thread), ns;

	if (!wait->sampled || wait->kind == KIND_SUM)
		return min_u64(wait->weight_ns, room_ns);
	thread->owed_ns += instants_weight(instants, instants_after(instants, event_begin_ns(wait)),
					   instants_after(instants, wait->time_ns));
	ns = min_u64(thread->owed_ns, room_ns);
	thread->owed_ns -= ns;
	return ns;
}

static void add_wait(struct critical_path *critical, const struct event *wait)
{
	struct job_thread *thread = get_thread(critical, &wait->task);
	const struct task *waker = wait->sleep_ns ? event_waking_task(wait) : NULL;
	uint64_t woken_ns = event_sleep_end_ns(wait), end_ns = event_end_ns(wait), begin_ns, ns;
	struct path *path = NULL;
	struct path_step step;

	if (end_ns < known_until(thread))
		return;
	thread->task = wait->task;
	if (!waker || waker->tid == wait->task.tid || !family_has(&critical->job, 0, waker->pid) ||
	    !path_at(find_thread(critical, waker->tid), woken_ns, &path)) {
		ns = weigh(critical, thread, wait);
		if (!ns)
			return;
		begin_ns = end_ns - ns;
		woken_ns = begin_ns + scale(ns, wait->sleep_ns, wait->weight_ns);
		path_at(thread, begin_ns, &path);
		step = step_of(thread, begin_ns, woken_ns, wait->sleep_cause);
		step.object = wait->object.name;
		step.device = wait->object.device;
		step.place = place_of(critical->profile, wait->user, wait->kernel);
		path = path_extend(path, &step);
	}
	step = step_of(thread, woken_ns, end_ns, wait->runq_cause);
	set_path(thread, end_ns, path_extend(path, &step));
}

static void add_birth(struct critical_path *critical, const struct event *birth)
{
	struct job_thread *parent = get_thread(critical, &birth->waker.task);
	struct job_thread *child = get_thread(critical, &birth->task);
	struct path *path = NULL;

	path_at(parent, birth->time_ns, &path);
	forget_paths(child);
	child->task = birth->task;
	set_path(child, birth->time_ns, path);
}

static void add_exec(struct critical_path *critical, const struct event *exec)
{
	bool starts_job = !find_thread(critical, exec->task.tid) &&
			  exec->task.pid == critical->profile->start.job_pid;
	struct job_thread *thread = get_thread(critical, &exec->task);
	struct path *path = NULL;

	if (starts_job)
		forget_paths(thread);
	if (starts_job || path_at(thread, exec->time_ns, &path))
		set_path(thread, exec->time_ns, path);
	thread->task = exec->task;
}

void critical_path_add(struct critical_path *critical, const struct event *event)
{
	if (event_is_on_cpu(event) ||
	    !family_has(&critical->job, event->actor->host, event->task.pid))
		return;
	if (event->kind == KIND_BIRTH)
		add_birth(critical, event);
	else if (event->kind == KIND_EXEC)
		add_exec(critical, event);
	else
		add_wait(critical, event);
}

static void remove_thread(struct critical_path *critical, struct job_thread *thread)
{
	forget_paths(thread);
	map_remove(&critical->threads, thread);
}

void critical_path_add_thread(struct critical_path *critical, const struct thread_totals *totals)
{
	uint32_t *slot = &critical->exited[critical->nr_exited % EXITED_THREADS_KEPT];
	struct job_thread *thread = find_thread(critical, totals->task.tid), *oldest;

	if (totals->task.tid == critical->profile->start.job_pid) {
		critical->root_traced_ns += totals->totals.traced_ns;
		return;
	}
	if (!thread)
		return;
	thread->exit_number = ++critical->nr_exited;
	oldest = find_thread(critical, *slot);
	if (oldest && oldest->exit_number &&
	    oldest->exit_number + EXITED_THREADS_KEPT == critical->nr_exited)
		remove_thread(critical, oldest);
	*slot = totals->task.tid;
}

static size_t clip_steps(struct path_step *steps, size_t count, uint64_t from_ns, uint64_t to_ns)
{
	uint64_t begin_ns, end_ns;
	size_t kept = 0, i;

	for (i = 0; i < count; i++) {
		begin_ns = max_u64(steps[i].end_ns - steps[i].duration_ns, from_ns);
		end_ns = min_u64(steps[i].end_ns, to_ns);
		if (begin_ns >= end_ns)
			continue;
		steps[kept] = steps[i];
		steps[kept].end_ns = end_ns;
		steps[kept++].duration_ns = end_ns - begin_ns;
	}
	return kept;
}

static void forget_threads(struct critical_path *critical)
{
	struct job_thread *thread;
	size_t position = 0;

	while ((thread = map_next(&critical->threads, &position)))
		forget_paths(thread);
	map_clear(&critical->threads);
	critical->root_traced_ns = 0;
}

/* COMMAND's process is older than the trace, so its traced time says when it ended. */
void critical_path_end(struct critical_path *critical, struct explanation *explanation,
		       const struct profile_end *end)
{
	const struct profile_start *start = &critical->profile->start;
	const struct job_thread *root = find_thread(critical, start->job_pid);
	uint64_t end_ns = start->time_ns + min_u64(critical->root_traced_ns, end->duration_ns);
	struct path *path = NULL;

	if (root && path_at(root, max_u64(end_ns, known_until(root)), &path) && path) {
		explanation->steps = path_steps(path);
		explanation->nr_steps = clip_steps(explanation->steps, path->length, start->from_ns,
						   start->to_ns ?: UINT64_MAX);
	}
	path_put(path);
	forget_threads(critical);
}

void critical_path_start(struct critical_path *critical, struct profile *profile,
			 const struct instants *instants)
{
	critical->profile = profile;
	critical->instants = instants;
	family_add_job(&critical->job, &profile->start);
}

void critical_path_deinit(struct critical_path *critical)
{
	forget_threads(critical);
	family_deinit(&critical->job);
}
