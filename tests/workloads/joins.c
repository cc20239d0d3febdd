// SPDX-License-Identifier: GPL-2.0
/*
 * joins: waits for a thread, and on a condition variable that processes share. The C library
 * makes nearly the same call for both. The last join never ends, and the program prints "hanging".
 */
#include "workload.h"

#define SIGNALS 6

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition;

static void *work(void *ms)
{
	prctl(PR_SET_NAME, "worker");
	sleep_for((long)ms * MS);
	return NULL;
}

/* It exits straight after its last signal, which does not make that wait a join. */
static void *keep_signalling(void *unused)
{
	int i;

	for (i = 0; i < SIGNALS; i++) {
		sleep_for(50 * MS);
		pthread_cond_signal(&condition);
	}
	return unused;
}

static FRAME void on_shared_condition(void)
{
	pthread_condattr_t attributes;
	int i;

	pthread_condattr_init(&attributes);
	pthread_condattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_cond_init(&condition, &attributes);
	start_thread(keep_signalling, NULL);
	pthread_mutex_lock(&mutex);
	for (i = 0; i < SIGNALS; i++)
		pthread_cond_wait(&condition, &mutex);
	pthread_mutex_unlock(&mutex);
}

static FRAME void in_ended_join(void)
{
	if (pthread_join(start_thread(work, (void *)100), NULL))
		errx(1, "pthread_join failed");
}

static FRAME void in_open_join(void)
{
	pthread_t thread = start_thread(work, (void *)1000000);
	struct timespec until;

	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec += 2;
	pthread_timedjoin_np(thread, NULL, &until);
	dprintf(STDOUT_FILENO, "hanging\n");
	if (pthread_join(thread, NULL))
		errx(1, "pthread_join failed");
}

int main(void)
{
	pass_gate();
	on_shared_condition();
	in_ended_join();
	in_open_join();
	return 0;
}
