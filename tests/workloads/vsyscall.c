// SPDX-License-Identifier: GPL-2.0
/*
 * vsyscall SECONDS: calls time() through the vsyscall page, as old static programs do. The
 * call faults on its result, and the stack has untouched pages for a capture to fault on.
 */
#include <sys/mman.h>

#include "workload.h"

#define VSYSCALL_TIME 0xffffffffff600400UL

int main(int argc, char **argv)
{
	long *result = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long end = now() + argument(argc, argv, 1) * SECOND;
	char untouched[40000];

	__asm__ volatile("" : : "r"(untouched) : "memory");
	while (now() < end) {
		madvise(result, 4096, MADV_DONTNEED);
		((long (*)(long *))VSYSCALL_TIME)(result);
	}
	return 0;
}
