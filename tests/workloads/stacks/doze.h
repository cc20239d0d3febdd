/* SPDX-License-Identifier: GPL-2.0 */
/* A timed sleep through the C library, for 32-bit programs too. It reports as workload.h does. */
#ifndef DOZE_H
#define DOZE_H

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noinline, noclone))
#endif

#define DOZE_NS 100000000

static inline long long read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static __always_inline void doze(const char *name)
{
	long long cpu = read_clock(CLOCK_THREAD_CPUTIME_ID), first = read_clock(CLOCK_MONOTONIC);
	struct timespec time = { 0, DOZE_NS };
	long long last;

	nanosleep(&time, NULL);
	last = read_clock(CLOCK_MONOTONIC);
	cpu = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu;
	dprintf(STDOUT_FILENO, "measured %s %d %ld %lld %lld %lld %lld 1\n", name, getpid(),
		syscall(SYS_gettid), first, last, last - first, cpu);
}

/* As in workload.h. */
static inline void pass_gate(void)
{
	const char *gate = getenv("GATE");

	if (!gate)
		return;
	dprintf(STDOUT_FILENO, "ready\n");
	if (close(open(gate, O_RDONLY)))
		err(1, "%s", gate);
}

#endif
