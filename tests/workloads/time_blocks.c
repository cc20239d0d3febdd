// SPDX-License-Identifier: GPL-2.0
/* time_blocks COUNT FILE [buffered]: writes COUNT blocks one by one, and prints the median time of a write. */
#include "workload.h"

#define BLOCK 4096L

static char block[BLOCK] __attribute__((aligned(BLOCK)));

static int by_value(const void *left, const void *right)
{
	return (*(const long *)left > *(const long *)right) -
	       (*(const long *)left < *(const long *)right);
}

int main(int argc, char **argv)
{
	long count = argument(argc, argv, 1), *times = calloc(count, sizeof(*times)), i;
	int fd = argc > 2 ? open(argv[2], O_WRONLY | O_CREAT | (argc > 3 ? 0 : O_DIRECT), 0600) :
			    -1;

	if (fd < 0 || !times)
		err(1, "cannot start");
	for (i = 0; i < count; i++) {
		/* CLOCK_MONOTONIC takes more instructions in one part of each second, for a carry. */
		times[i] = -read_clock(CLOCK_MONOTONIC_RAW);
		if (inline_syscall(SYS_pwrite64, fd, (long)block, BLOCK, i * BLOCK, 0) != BLOCK)
			errx(1, "write failed");
		times[i] += read_clock(CLOCK_MONOTONIC_RAW);
	}
	qsort(times, count, sizeof(*times), by_value);
	printf("%ld\n", times[count / 2]);
	free(times);
	return 0;
}
