// SPDX-License-Identifier: GPL-2.0
/* Tables of causes, which then classify a few waits. */
#include "analysis/classify.h"
#include "target.h"

static bool seed(size_t index, struct buffer *input)
{
	const char *const tables[] = {
		"mine user:take_*|ns::[a-f]?x state:S|D # why\nquota part:throttled|runq comm:db\n",
		"\xef\xbb\xbf# saved on Windows\r\n\r\nlog.write\tkernel:vfs_* syscall:*sync\r\n",
		"a user:[[:alpha:]]\\*[!x]\rb part:on-cpu\r",
		builtin_causes,
	};

	return seed_from_strings(tables, ARRAY_SIZE(tables), index, input);
}

struct checker {
	struct sink sink;
	const struct cause_table *table;
};

static void ignore_start(struct sink *sink, struct profile *profile)
{
}

static void check_causes(struct sink *sink, const struct event *event)
{
	const struct cause_table *table = ((struct checker *)sink)->table;

	expect(cause_table_find(table, "", event->sleep_cause) == event->sleep_cause);
	expect(cause_table_find(table, "", event->runq_cause) == event->runq_cause);
}

static void classify_waits(const struct cause_table *table)
{
	const struct frame frames[] = { { .name = "take_lock" },
					{ .name = "vfs_fsync.isra.0" },
					{ .name = "" } };
	struct stack *stack = stack_create(frames, ARRAY_SIZE(frames), NOT_TRUNCATED);
	struct event event = {
		.task.comm = "db", .process = "\xff", .kernel = stack, .user = stack
	};
	struct checker checker = { { ignore_start, check_causes }, table };
	struct profile profile = { { 0 } };
	struct classifier classifier;
	struct sink *sink = classifier_init(&classifier, &checker.sink, table);

	sink->start(sink, &profile);
	for (event.state = 0; event.state < OFFCPU_NR_STATES; event.state++) {
		event.syscall = event.state % 2 ? "fsync" : NULL;
		event.throttled = event.state == OFFCPU_STATE_D;
		event.kind = event.state == OFFCPU_STATE_T ? KIND_SAMPLE : KIND_WAIT;
		sink->event(sink, &event);
	}
	classifier_deinit(&classifier);
	stack_put(stack);
	profile_deinit(&profile);
}

static bool run(const char *input, size_t size)
{
	struct cause_table table = { 0 };
	bool understood = succeeded(cause_table_add_text(&table, "input", input, size) ?:
					    cause_table_add_builtin(&table));
	size_t i;

	expect(table.nr_causes <= ARRAY_SIZE(table.causes) &&
	       table.nr_conditions <= MAX_CONDITIONS);
	for (i = 0; i < table.nr_rules; i++)
		expect(table.rules[i].count &&
		       table.rules[i].first + table.rules[i].count <= table.nr_conditions);
	if (understood)
		classify_waits(&table);
	cause_table_deinit(&table);
	return understood;
}

const struct target causes_target = { "causes", seed, run };
