// SPDX-License-Identifier: GPL-2.0
/*
 * Each calling thread has a helper, which is abandoned if it gets stuck. Only time
 * spent blocked counts, so that frames still get names on a busy machine or from a large file.
 */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/deadline.h"
#include "util/file.h"

#define TICK_MS 100
#define MAX_CPU_NS (120 * NS_PER_S)
#define MAX_STUCK 64

struct helper {
	pthread_cond_t changed;
	clockid_t cpu_clock;
	pid_t tid;
	void (*work)(void *job); /* NULL while there is none */
	void (*discard)(void *job);
	void *job;
	bool abandoned;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned int nr_stuck;
static __thread struct helper *mine;

static void monotonic_cond_init(pthread_cond_t *cond)
{
	pthread_condattr_t attributes;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(cond, &attributes);
	pthread_condattr_destroy(&attributes);
}

static int monotonic_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, unsigned int ms)
{
	uint64_t end = now_ns() + ms * NS_PER_MS;
	struct timespec until = { .tv_sec = end / NS_PER_S, .tv_nsec = end % NS_PER_S };

	return pthread_cond_timedwait(cond, mutex, &until);
}

static void *serve(void *data)
{
	struct helper *helper = data;

	/* The table of causes knows this name, so a stuck helper is no finding of another trace. */
	prctl(PR_SET_NAME, "offcpu-helper");
	pthread_mutex_lock(&lock);
	helper->tid = syscall(SYS_gettid);
	while (!helper->abandoned) {
		while (!helper->work)
			pthread_cond_wait(&helper->changed, &lock);
		pthread_mutex_unlock(&lock);
		helper->work(helper->job);
		pthread_mutex_lock(&lock);
		helper->work = NULL;
		pthread_cond_signal(&helper->changed);
	}
	nr_stuck--;
	pthread_mutex_unlock(&lock);
	helper->discard(helper->job);
	pthread_cond_destroy(&helper->changed);
	free(helper);
	return NULL;
}

static struct helper *helper_create(void)
{
	struct helper *helper = xzalloc(sizeof(*helper));
	pthread_t thread;

	monotonic_cond_init(&helper->changed);
	if (nr_stuck >= MAX_STUCK || pthread_create(&thread, NULL, serve, helper)) {
		free(helper);
		return NULL;
	}
	pthread_getcpuclockid(thread, &helper->cpu_clock);
	pthread_detach(thread);
	return helper;
}

static bool is_runnable(const struct helper *helper)
{
	struct buffer text = { 0 };
	bool runnable = true;
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/task/%d/status", helper->tid);
	if (helper->tid && !read_file(path, &text))
		runnable = strstr(text.data, "\nState:\tR");
	buffer_deinit(&text);
	return runnable;
}

/* Under the lock. */
static void wait_for(struct helper *helper, unsigned int timeout_ms)
{
	uint64_t first_cpu = 0, last_cpu = 0, cpu;
	unsigned int blocked_ms = 0;

	while (helper->work && blocked_ms < timeout_ms && last_cpu - first_cpu < MAX_CPU_NS) {
		if (monotonic_cond_wait(&helper->changed, &lock, TICK_MS) != ETIMEDOUT)
			continue;
		cpu = clock_ns(helper->cpu_clock);
		blocked_ms = cpu != last_cpu || is_runnable(helper) ? 0 : blocked_ms + TICK_MS;
		first_cpu = first_cpu ?: cpu;
		last_cpu = cpu;
	}
}

bool deadline_run(void (*work)(void *), void (*discard)(void *), void *job, unsigned int timeout_ms)
{
	bool done;

	pthread_mutex_lock(&lock);
	mine = mine ?: helper_create();
	if (!mine) {
		pthread_mutex_unlock(&lock);
		discard(job);
		return false;
	}
	mine->work = work;
	mine->discard = discard;
	mine->job = job;
	pthread_cond_signal(&mine->changed);
	wait_for(mine, timeout_ms);
	done = !mine->work;
	if (!done) {
		mine->abandoned = true;
		mine = NULL;
		nr_stuck++;
	}
	pthread_mutex_unlock(&lock);
	return done;
}
