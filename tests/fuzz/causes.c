// SPDX-License-Identifier: GPL-2.0
/* Tables of causes, which then judge a few waits. */
#include "cause/classify.h"
#include "target.h"

static bool seed(size_t index, struct buffer *input)
{
	const char *const tables[] = {
		"mine user:take_*|ns::[a-f]?x state:S|D # why\nquota part:throttled|runq comm:db\n",
		"\xef\xbb\xbf# saved on Windows\r\n\r\nlog.write\tkernel:vfs_* syscall:*sync\r\n",
		"a user:[[:alpha:]]\\*[!x]\rb part:on-cpu\r",
		builtin_causes,
	};

	return seed_from_texts(tables, ARRAY_SIZE(tables), index, input);
}

static bool has_cause(const struct cause_table *table, const char *cause)
{
	return cause_table_find(table, "", cause) == cause;
}

static void judge_waits(const struct cause_table *table)
{
	const struct frame frames[] = { { .name = "take_lock" },
					{ .name = "vfs_fsync.isra.0" },
					{ .name = "" } };
	struct stack *stack = stack_create(frames, ARRAY_SIZE(frames), CUT_NONE);
	struct event event = {
		.task.comm = "db", .process = "\xff", .kernel = stack, .user = stack
	};
	struct classifier classifier = { .table = table };

	for (event.state = 0; event.state < OFFCPU_NR_STATES; event.state++) {
		event.syscall = event.state % 2 ? "fsync" : NULL;
		event.throttled = event.state == OFFCPU_STATE_D;
		event.on_cpu = event.state == OFFCPU_STATE_T;
		classify(&classifier, &event);
		expect(has_cause(table, event.sleep_cause) && has_cause(table, event.rest_cause));
	}
	classifier_forget(&classifier);
	stack_release(stack);
	stacks_forget();
}

static bool run(const char *input, size_t size)
{
	struct cause_table table = { 0 };
	bool understood = succeeded(cause_table_add_text(&table, "input", input, size) ?:
					    cause_table_add_builtin(&table));
	size_t i;

	expect(table.nr_causes <= MAX_CAUSES && table.nr_conditions <= MAX_CONDITIONS);
	for (i = 0; i < table.nr_rules; i++)
		expect(table.rules[i].count &&
		       table.rules[i].first + table.rules[i].count <= table.nr_conditions);
	if (understood)
		judge_waits(&table);
	cause_table_deinit(&table);
	return understood;
}

const struct target causes_target = { "causes", seed, run };
