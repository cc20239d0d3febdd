// SPDX-License-Identifier: GPL-2.0
/* cputime PROGRAM [ARG...]: prints a program's CPU time and switches. */
#include "workload.h"

static long to_ns(struct timeval time)
{
	return time.tv_sec * SECOND + time.tv_usec * US;
}

int main(int argc, char **argv)
{
	struct rusage usage;
	int status;

	if (argc < 2)
		errx(2, "too few arguments");
	if (!start_process()) {
		execvp(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	if (wait3(&status, 0, &usage) < 0)
		err(1, "wait3");
	dprintf(STDERR_FILENO, "cputime %s %ld %ld\n", argv[1],
		to_ns(usage.ru_utime) + to_ns(usage.ru_stime), usage.ru_nvcsw + usage.ru_nivcsw);
	return exit_status(status);
}
