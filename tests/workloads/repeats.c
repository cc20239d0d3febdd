// SPDX-License-Identifier: GPL-2.0
/*
 * repeats KIND ROUNDS: one thread waits ROUNDS times, in an irregular turn of brief and lengthy waits. The
 * two differ in length, and in only one other thing: the KIND.
 *
 * The kind "even" has lengthy waits alone, but for one twice as long in the middle.
 */
#include <poll.h>

#include "workload.h"

#define WAITED_FD 9

static const struct variant {
	const char *name;
	long ns;
} variants[] = { { "brief", 10 * MS }, { "lengthy", 40 * MS } };

static struct watch watches[2];
static int requests[2][2], answers[2];

static FRAME void nap(long ns)
{
	sleep_for(ns);
}

/* The compiler would merge functions with the same code. */
static FRAME void brief(void)
{
	nap(variants[0].ns);
	__asm__ volatile("" ::"i"(0));
}

static FRAME void lengthy(void)
{
	nap(variants[1].ns);
	__asm__ volatile("" ::"i"(1));
}

static FRAME void by_caller(int which)
{
	void (*volatile callers[])(void) = { brief, lengthy };

	callers[which]();
}

static FRAME void by_name(int which)
{
	prctl(PR_SET_NAME, variants[which].name);
	nap(variants[which].ns);
}

static FRAME void by_object(int which)
{
	struct timespec timeout = { 0, variants[which].ns };
	struct pollfd wanted = { WAITED_FD, POLLIN };
	int fifo = open(variants[which].name, O_RDWR);

	if (dup2(fifo, WAITED_FD) < 0)
		err(1, "%s", variants[which].name);
	close(fifo);
	inline_syscall(SYS_ppoll, (long)&wanted, 1, (long)&timeout, 0, 0);
}

static FRAME void by_waker(int which)
{
	write_byte(requests[which][1]);
	read_byte(answers[0]);
}

static void *answer(void *arg)
{
	long which = (long)arg;

	prctl(PR_SET_NAME, variants[which].name);
	for (;;) {
		read_byte(requests[which][0]);
		sleep_for(variants[which].ns);
		write_byte(answers[1]);
	}
	return NULL;
}

static FRAME void even(long rounds)
{
	long i;

	watch_start(&watches[1]);
	for (i = 0; i < rounds; i++)
		nap(variants[1].ns << (i == rounds / 2));
	watch_stop(&watches[1]);
	report("even", &watches[1]);
}

int main(int argc, char **argv)
{
	long rounds = argument(argc, argv, 2), i;
	void (*wait_once)(int which) = !strcmp(argv[1], "caller") ? by_caller :
				       !strcmp(argv[1], "name")	  ? by_name :
				       !strcmp(argv[1], "object") ? by_object :
								    by_waker;
	int which;

	if (!strcmp(argv[1], "even")) {
		even(rounds);
		return 0;
	}
	make_pipe(answers);
	for (i = 0; i < 2 && wait_once == by_waker; i++) {
		make_pipe(requests[i]);
		start_thread(answer, (void *)i);
	}
	for (i = 0; i < rounds; i++) {
		which = i * i % 7 < 2;
		watch_start(&watches[which]);
		wait_once(which);
		watch_stop(&watches[which]);
	}
	for (i = 0; i < 2; i++)
		report(variants[i].name, &watches[i]);
	return 0;
}
