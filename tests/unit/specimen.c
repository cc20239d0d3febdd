// SPDX-License-Identifier: GPL-2.0
/* Feeds the stages that find, unwind and name, without a kernel or a process. */
#include <fcntl.h>
#include <ftw.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "specimen.h"
#include "util/file.h"

static char *top;

int specimen_set_up(void **state)
{
	struct specimen *specimen = xzalloc(sizeof(*specimen));

	top = top ?: get_current_dir_name();
	snprintf(specimen->folder, sizeof(specimen->folder), "/tmp/offcpu-unit-XXXXXX");
	*state = specimen;
	if (!mkdtemp(specimen->folder) || chdir(specimen->folder) || mkdir("tmp", 0700))
		return -1;
	specimen->root = open(".", O_PATH | O_CLOEXEC);
	specimen->random = 1;
	specimen->stack = SPECIMEN_STACK;
	specimen_restart(specimen);
	return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return remove(path);
}

int specimen_tear_down(void **state)
{
	struct specimen *specimen = *state;
	int result = chdir(top) || nftw(specimen->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

	processes_deinit(&specimen->processes);
	specimen_take_warnings();
	close(specimen->root);
	free(specimen);
	return result;
}

struct buffer specimen_program(const char *name)
{
	char *path = xasprintf("%s/build/stacks/%s", top, name);
	struct buffer bytes = { 0 };

	assert_int_equal(read_file(path, &bytes), 0);
	free(path);
	return bytes;
}

void specimen_write(const char *path, const void *bytes, size_t size)
{
	int fd;

	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
	assert_int_equal(write(fd, bytes, size), size);
	close(fd);
}

struct process *specimen_restart(struct specimen *specimen)
{
	struct processes *processes = &specimen->processes;
	struct image_options options = processes->binaries.options;
	struct sighting generated = { .line = { .start = SPECIMEN_CODE,
						.end = SPECIMEN_CODE + SPECIMEN_CODE_SIZE,
						.path = "//anon" } };
	struct root_id id = { 0 };
	struct process *process;

	processes_deinit(processes);
	*processes = (struct processes){ .has_sideband = true, .follow_all = true };
	processes->binaries.options = options;
	processes->realtime_offset_ns = clock_ns(CLOCK_REALTIME) - now_ns();
	user_stacks_init(&specimen->stacks, processes, true);
	processes_fork(processes, SPECIMEN_PID, 1);
	process = processes_find(processes, SPECIMEN_PID);
	process->root = root_adopt(dup(specimen->root), &id);
	process_map(processes, process, &generated);
	return process;
}

void specimen_map(struct specimen *specimen, uint32_t pid, const char *path)
{
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t start, size, offset;
		struct file_id id;
		uint64_t generation;
		uint32_t protection, flags;
		char path[64];
		uint64_t time_ns;
	} record = { { PERF_RECORD_MMAP2, 0, sizeof(record) },
		     pid,
		     pid,
		     SPECIMEN_CODE,
		     SPECIMEN_CODE_SIZE };
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	record.id = (struct file_id){ major(status.st_dev), minor(status.st_dev), status.st_ino };
	snprintf(record.path, sizeof(record.path), "/%s", path);
	record.time_ns = now_ns() + NS_PER_MS;
	processes_apply(&specimen->processes, &record, sizeof(record));
}

struct stack *specimen_stack(struct specimen *specimen, uint32_t pid, uint64_t pc,
			     const void *words, size_t size, bool narrow)
{
	struct offcpu_record header = { .task = { pid, pid }, .image = 1 };
	struct offcpu_regs regs = { .valid = ~0ULL, .flags = narrow ? OFFCPU_REGS_32BIT : 0 };
	struct decoded record = { .header = &header, .regs = &regs };

	regs.reg[OFFCPU_X86_IP] = pc;
	regs.reg[OFFCPU_X86_SP] = specimen->stack;
	regs.reg[OFFCPU_X86_BP] = specimen->stack;
	record.copy = (struct stack_copy){ specimen->stack, words, size, OFFCPU_END_WHOLE };
	specimen->stacks.round++;
	return user_stack(&specimen->stacks, &record);
}

uint64_t specimen_random(struct specimen *specimen, uint64_t limit)
{
	specimen->random = specimen->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (specimen->random >> 24) % limit;
}

void specimen_damage(struct specimen *specimen, char *bytes, size_t size)
{
	static const uint64_t edges[] = { 0,	      1,	  0x7f,	     0x80,	0xffff,
					  0x7fffffff, 0xfffffff0, INT64_MAX, UINT64_MAX };
	uint64_t count = 1 + specimen_random(specimen, 8), value, width, at;

	while (count--) {
		width = 1U << specimen_random(specimen, 4);
		at = specimen_random(specimen, size) & -width;
		value = specimen_random(specimen, 2) ?
				edges[specimen_random(specimen, ARRAY_SIZE(edges))] :
				specimen_random(specimen, 256);
		memcpy(bytes + at, &value, min_u64(width, size - at));
	}
}

size_t specimen_take_warnings(void)
{
	size_t count = 0;
	char *warning;

	for (; (warning = warning_take()); count++)
		free(warning);
	return count;
}

void specimen_expect_warning(const char *part)
{
	char *warning = warning_take();

	if (!warning || !strstr(warning, part))
		assert_string_equal(warning ?: "no warning", part);
	free(warning);
	assert_int_equal(specimen_take_warnings(), 0);
}
