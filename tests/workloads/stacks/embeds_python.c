// SPDX-License-Identifier: GPL-2.0
/* A program that has CPython linked into it, and a mutex of its own which a script waits for. */
#include <pthread.h>
#include <unistd.h>

#include "python_library.h"

pthread_mutex_t server_lock = PTHREAD_MUTEX_INITIALIZER;

static void *hold(void *unused)
{
	pthread_mutex_lock(&server_lock);
	usleep(400000);
	pthread_mutex_unlock(&server_lock);
	return unused;
}

int main(void)
{
	pthread_t holder;

	Py_Initialize();
	/* By the second sleep the reader has found the interpreter. */
	PyRun_SimpleStringFlags("import time; time.sleep(0.1); time.sleep(1)", NULL);
	pthread_create(&holder, NULL, hold, NULL);
	usleep(100000);
	pthread_mutex_lock(&server_lock);
	return 0;
}
