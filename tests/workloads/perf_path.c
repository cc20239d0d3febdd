// SPDX-License-Identifier: GPL-2.0
/* perf_path FILE: maps FILE as code, and prints the path that the kernel gives perf for it. */
#include <linux/perf_event.h>
#include <sys/mman.h>

#include "workload.h"

struct mmap_record {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 start, size, offset;
	char path[];
};

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.mmap = 1 };
	int event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	int file = open(argv[argc - 1], O_RDONLY);
	size_t page = getpagesize();
	const struct mmap_record *record;
	char *ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);

	if (ring == MAP_FAILED)
		err(1, "perf");
	if (mmap(NULL, page, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0) == MAP_FAILED)
		err(1, "%s", argv[argc - 1]);
	record = (const void *)(ring + page);
	if (record->header.type != PERF_RECORD_MMAP)
		errx(1, "perf has no record of the mapping");
	puts(record->path);
	return 0;
}
