// SPDX-License-Identifier: GPL-2.0
/* Memory and open files stay bounded while processes come and go. */
#include <dirent.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "fixture.h"

#define PROCESSES 100000
#define PROGRAMS (PROCESSES / 100)
#define BATCH 250

static size_t count_open_files(void)
{
	DIR *folder = opendir("/proc/self/fd");
	size_t count = 0;

	while (folder && readdir(folder))
		count++;
	if (folder)
		closedir(folder);
	return count;
}

static void report(struct fixture *fixture, uint32_t type, uint16_t misc, uint32_t pid)
{
	struct {
		struct perf_event_header header;
		uint32_t pid, parent_pid, tid, parent_tid;
		uint64_t time_ns;
	} record = { { type, misc, sizeof(record) }, pid, FIXTURE_PID, pid, FIXTURE_PID };

	processes_apply(&fixture->processes, &record, sizeof(record));
}

/* Each hundredth runs another program, and each tenth exit goes unreported. */
static void live_briefly(struct fixture *fixture, uint32_t number)
{
	uint32_t pid = FIXTURE_PID + number;
	struct stack *stack;
	char path[32];

	snprintf(path, sizeof(path), "program%u", number / 100 % PROGRAMS);
	report(fixture, PERF_RECORD_FORK, 0, pid);
	report(fixture, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, pid);
	fixture_map(fixture, pid, path);
	stack = fixture_stack(fixture, pid, FIXTURE_CODE + 0x1000, "", 0, false);
	assert_string_equal(stack->frames[0].name, "_init");
	if (number % 10)
		report(fixture, PERF_RECORD_EXIT, 0, pid);
}

static void short_processes_leave_nothing_behind(void **state)
{
	struct buffer program = fixture_program("chain-pie");
	size_t files[2] = { 0 }, bytes[2] = { 0 };
	struct fixture *fixture = *state;
	uint32_t number;
	char path[32];
	bool late;

	for (number = 0; number < PROGRAMS; number++) {
		snprintf(path, sizeof(path), "program%u", number);
		fixture_write(path, program.data, program.size);
	}
	buffer_deinit(&program);
	for (number = 1; number <= PROCESSES; number++) {
		live_briefly(fixture, number);
		if (number % BATCH)
			continue;
		late = number > PROCESSES / 2;
		files[late] = max_u64(files[late], count_open_files());
		bytes[late] = max_u64(bytes[late], __sanitizer_get_current_allocated_bytes());
		/* The parent stands for a process that lives on. */
		processes_find(&fixture->processes, FIXTURE_PID)->gone_ns = 0;
		processes_remove_exited(&fixture->processes, now_ns());
	}
	print_message("At most %zu open files and %zu bytes\n", (size_t)max_u64(files[0], files[1]),
		      (size_t)max_u64(bytes[0], bytes[1]));
	assert_in_range(files[1], MAX_IDLE_BINARIES, PROGRAMS / 4);
	assert_in_range(bytes[1], 1, 16 << 20);
	assert_int_equal(fixture_take_warnings(), 0);
}

static void change_to_a_childs_mappings_is_its_own(void **state)
{
	struct fixture *fixture = *state;
	struct processes *processes = &fixture->processes;
	struct process *parent = fixture_restart(fixture), *child;
	uint32_t i;

	for (i = 1; i <= 2; i++)
		processes_fork(processes, FIXTURE_PID + i, FIXTURE_PID);
	child = processes_find(processes, FIXTURE_PID + 1);
	mappings_find_own(&child->code, FIXTURE_CODE)->is_no_copy = true;
	assert_false(process_mapping(parent, FIXTURE_CODE)->is_no_copy);

	child = processes_find(processes, FIXTURE_PID + 2);
	mappings_insert(&child->code, &processes->binaries, (struct mapping){ 0x1000, 0x2000 });
	assert_non_null(process_mapping(child, 0x1000));
	assert_non_null(process_mapping(child, FIXTURE_CODE));
	assert_null(process_mapping(parent, 0x1000));
}

static const char *name_at(struct fixture *fixture, uint32_t pid)
{
	return fixture_stack(fixture, pid, FIXTURE_CODE + 0x1000, "", 0, false)->frames[0].name;
}

static void children_use_their_parents_unwinds_while_they_have_its_code(void **state)
{
	struct buffer program = fixture_program("chain-pie");
	struct fixture *fixture = *state;
	uint64_t unwinds;
	uint32_t i;

	fixture_write("program", program.data, program.size);
	buffer_deinit(&program);
	fixture_write("other", "no ELF file", strlen("no ELF file"));
	fixture_restart(fixture);
	fixture_map(fixture, FIXTURE_PID, "program");
	assert_string_equal(name_at(fixture, FIXTURE_PID), "_init");
	unwinds = fixture->stacks.unwinds;
	for (i = 1; i <= 3; i++) {
		processes_fork(&fixture->processes, FIXTURE_PID + i, FIXTURE_PID);
		assert_string_equal(name_at(fixture, FIXTURE_PID + i), "_init");
	}
	assert_int_equal(fixture->stacks.unwinds, unwinds);

	fixture_map(fixture, FIXTURE_PID + 1, "other");
	assert_string_not_equal(name_at(fixture, FIXTURE_PID + 1), "_init");
	assert_string_equal(name_at(fixture, FIXTURE_PID + 2), "_init");
	fixture_map(fixture, FIXTURE_PID, "other");
	assert_string_not_equal(name_at(fixture, FIXTURE_PID), "_init");
	assert_string_equal(name_at(fixture, FIXTURE_PID + 3), "_init");
	fixture_take_warnings();
}

static void childs_generated_code_is_named_by_its_own_perf_map(void **state)
{
	static const char parents[] = "10001000 10 parents\n", childs[] = "10001000 10 childs\n";
	struct fixture *fixture = *state;

	fixture_restart(fixture);
	fixture_write("tmp/perf-5000000.map", parents, strlen(parents));
	fixture_write("tmp/perf-5000001.map", childs, strlen(childs));
	assert_string_equal(name_at(fixture, FIXTURE_PID), "parents");
	processes_fork(&fixture->processes, FIXTURE_PID + 1, FIXTURE_PID);
	assert_string_equal(name_at(fixture, FIXTURE_PID + 1), "childs");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(short_processes_leave_nothing_behind),
		fixture_test(change_to_a_childs_mappings_is_its_own),
		fixture_test(children_use_their_parents_unwinds_while_they_have_its_code),
		fixture_test(childs_generated_code_is_named_by_its_own_perf_map),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
