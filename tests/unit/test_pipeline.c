// SPDX-License-Identifier: GPL-2.0
/* From ring data to events, with no module. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

#include "analysis/classify.h"
#include "source/pipeline.h"

/* The kernel's functions lie 0x100 apart, from 0x100 on. */
static const char *const functions[] = {
	"on_waking", "try_to_wake_up", "hrtimer_wakeup", "sysvec_apic_timer_interrupt",
	"bystander", "__schedule",     "schedule",
};

static struct profile profile;
static struct pipeline *pipeline;
static struct batch *batch;
static size_t record_start;
static struct buffer seen;

static bool look_up(void *context, struct offcpu_symbol *symbol)
{
	snprintf(symbol->text, sizeof(symbol->text), "%s+0x1/0x100",
		 functions[symbol->address / 0x100 - 1]);
	return true;
}

static void note_stack(const struct stack *stack)
{
	size_t i;

	for (i = 0; stack && i < stack->count; i++)
		buffer_printf(&seen, " %s", stack->frames[i].name);
}

static void on_event(struct sink *sink, const struct event *event)
{
	buffer_printf(&seen, "%u", (unsigned int)event->time_ns);
	note_stack(event->kernel);
	note_stack(event->waker.kernel);
	if (event->context[1].known)
		buffer_printf(&seen, " context %x", event->context[1].known);
	buffer_add_string(&seen, ";");
}

static void add_record(uint16_t type, uint64_t time_ns, const void *body, size_t size)
{
	struct offcpu_record header = {
		sizeof(header) + size, type, 0, time_ns, { FIXTURE_PID, 1, "app" }
	};

	batch = batch ?: batch_create();
	record_start = batch->records.size;
	buffer_add(&batch->records, &header, sizeof(header));
	buffer_add(&batch->records, body, size);
}

static void add_field_with_detail(uint16_t id, uint16_t detail, const void *body, size_t size)
{
	struct offcpu_field header = { sizeof(header) + size, id, detail };

	buffer_add(&batch->records, &header, sizeof(header));
	buffer_add(&batch->records, body, size);
	((struct offcpu_record *)(batch->records.data + record_start))->size += header.size;
}

static void add_field(uint16_t id, const void *body, size_t size)
{
	add_field_with_detail(id, 0, body, size);
}

static void add_wait(uint64_t time_ns)
{
	struct offcpu_wait wait = { 5, 5, 5, OFFCPU_STATE_S };

	add_record(OFFCPU_RECORD_WAIT, time_ns, &wait, sizeof(wait));
}

static int feed(uint64_t complete_ns)
{
	struct batch *full = batch;

	batch = NULL;
	full->complete_ns = complete_ns;
	return pipeline_feed(pipeline, full);
}

static int set_up(void **state)
{
	static struct sink sink = { .event = on_event };

	pipeline = pipeline_create(&(struct pipeline_config){ true, .kernel.look_up = look_up },
				   &profile, &sink);
	return 0;
}

static int tear_down(void **state)
{
	pipeline_destroy(pipeline);
	profile_deinit(&profile);
	buffer_deinit(&seen);
	fixture_take_warnings();
	return 0;
}

static void records_come_in_order_and_only_once_complete(void **state)
{
	add_wait(30);
	add_wait(10);
	assert_int_equal(feed(20), 0);
	assert_string_equal(buffer_string(&seen), "10;");
	add_wait(25);
	add_wait(9);
	assert_int_equal(feed(40), 0);
	assert_string_equal(buffer_string(&seen), "10;10;25;30;");
}

static void what_a_newer_module_adds_is_skipped(void **state)
{
	const struct offcpu_context context[] = { { 31, 1, 7 }, { OFFCPU_CONTEXT_FREQ, 1, 7 } };
	const uint64_t calls[] = { 0x602, 0x702 };

	add_record(999, 5, calls, sizeof(calls));
	add_wait(10);
	add_field(999, calls, sizeof(calls));
	add_field(OFFCPU_FIELD_CONTEXT, context, sizeof(context));
	add_field(OFFCPU_FIELD_KERNEL_CALLS, calls, sizeof(calls));
	assert_int_equal(feed(20), 0);
	assert_string_equal(buffer_string(&seen), "10 schedule context 2;");
}

static void wakers_stack_goes_to_its_own_wait_without_the_bystander(void **state)
{
	const struct offcpu_wakeup wakeup = { 1, OFFCPU_WAKER_HARDIRQ };
	struct offcpu_waker waker = { .time_ns = 8, .kind = OFFCPU_WAKER_HARDIRQ };
	const uint64_t calls[] = { 0x102, 0x202, 0x302, 0x402, 0x502 };

	add_record(OFFCPU_RECORD_WAKEUP, 8, &wakeup, sizeof(wakeup));
	add_field(OFFCPU_FIELD_KERNEL_CALLS, calls, sizeof(calls));
	for (; waker.time_ns < 20; waker.time_ns += 10) {
		add_wait(waker.time_ns + 2);
		add_field(OFFCPU_FIELD_WAKER, &waker, sizeof(waker));
	}
	assert_int_equal(feed(30), 0);
	assert_string_equal(buffer_string(&seen),
			    "10 try_to_wake_up hrtimer_wakeup sysvec_apic_timer_interrupt;20;");
}

static void short_field_is_a_failure(void **state)
{
	const uint64_t word = 0;
	char *message;

	add_wait(10);
	add_field(OFFCPU_FIELD_WAKER, &word, sizeof(word));
	assert_int_equal(feed(20), -1);
	message = failure_take();
	assert_non_null(strstr(message, "broken record"));
	assert_int_equal(seen.size, 0);
	free(message);
}

#define CODE 0x10000ULL
#define TEMPLATE 6

static void map_library(const char *path, uint64_t inode, uint64_t time_ns)
{
	struct mmap_event event = { { .start = CODE, .end = 2 * CODE, .executable = true },
				    .realtime_ns = time_ns };

	event.line.path = path;
	event.line.id.inode = inode;
	process_map(&pipeline->processes, processes_find(&pipeline->processes, FIXTURE_PID),
		    &event);
}

static void on_repeated(struct sink *sink, const struct event *event)
{
	buffer_printf(&seen, "%u x%.0f %s;", (unsigned int)event->weight_ns, event_count(event),
		      event->user->count ? event->user->frames[0].dso : "truncated");
}

/* A wait at time 10, in the library /a. @end says how its stack ends. */
static void feed_template_with_end(uint16_t end)
{
	static struct sink sink = { .event = on_repeated };
	const uint64_t calls[] = { CODE + 8 }, number = TEMPLATE;

	pipeline->sink = &sink;
	pipeline->processes.follow_all = true;
	pipeline->processes.has_sideband = true;
	processes_fork(&pipeline->processes, FIXTURE_PID, 0);
	map_library("/a", 1, 1);
	add_wait(10);
	add_field_with_detail(OFFCPU_FIELD_USER_CALLS, end, calls, sizeof(calls));
	add_field(OFFCPU_FIELD_TEMPLATE, &number, sizeof(number));
	assert_int_equal(feed(10), 0);
}

static void feed_template(void)
{
	feed_template_with_end(OFFCPU_END_WHOLE);
}

static void feed_repeat(uint64_t time_ns, uint32_t template)
{
	struct offcpu_repeat repeat = { { 7, 7, 7, OFFCPU_STATE_S }, 0, { template } };

	add_record(OFFCPU_RECORD_REPEAT, time_ns, &repeat, sizeof(repeat));
	assert_int_equal(feed(time_ns), 0);
}

static void feed_sum(uint64_t first_ns, uint64_t last_ns)
{
	struct offcpu_sum sum = { first_ns, last_ns, 24, 0, 3, { TEMPLATE } };

	add_record(OFFCPU_RECORD_SUM, 1000, &sum, sizeof(sum));
	add_field(OFFCPU_FIELD_LONGEST, &(struct offcpu_longest){ 9, last_ns - 1 },
		  sizeof(struct offcpu_longest));
	assert_int_equal(feed(1000), 0);
}

static void repeat_is_named_by_the_mappings_of_its_own_time(void **state)
{
	feed_template();
	feed_repeat(20, TEMPLATE);
	map_library("/b", 2, 25);
	feed_repeat(40, TEMPLATE);
	feed_repeat(50, TEMPLATE);
	assert_string_equal(buffer_string(&seen), "5 x1 /a;7 x1 /a;7 x1 /b;7 x1 /b;");
}

static void sum_keeps_the_names_of_code_that_was_replaced_after_it(void **state)
{
	feed_template();
	map_library("/b", 2, 60);
	feed_sum(10, 50);
	assert_string_equal(buffer_string(&seen), "5 x1 /a;24 x3 /a;");
}

static void truncated_sum_keeps_them_too(void **state)
{
	feed_template_with_end(OFFCPU_END_LIMIT);
	map_library("/b", 2, 60);
	feed_sum(10, 50);
	assert_string_equal(buffer_string(&seen), "5 x1 /a;24 x3 /a;");
}

static void ignore_totals(struct sink *sink, const struct thread_totals *thread)
{
}

static void feed_totals(uint64_t time_ns)
{
	const struct offcpu_totals totals = { 0 };

	pipeline->sink->thread = ignore_totals;
	add_record(OFFCPU_RECORD_THREAD, time_ns, &totals, sizeof(totals));
	assert_int_equal(feed(1000), 0);
}

static void totals_end_the_templates_of_their_own_thread_alone(void **state)
{
	feed_template();
	feed_totals(4);
	feed_sum(10, 50);
	feed_totals(1000);
	feed_sum(10, 50);
	assert_string_equal(buffer_string(&seen), "5 x1 /a;24 x3 /a;");
}

static void sum_has_no_stack_if_its_code_was_replaced_meanwhile(void **state)
{
	feed_template();
	map_library("/b", 2, 20);
	map_library("/a", 1, 30);
	feed_sum(10, 50);
	assert_string_equal(buffer_string(&seen), "5 x1 /a;24 x3 truncated;");
}

static bool always(void)
{
	return true;
}

static void sum_is_kept_in_a_hurry(void **state)
{
	feed_template();
	pipeline->is_aborting = always;
	feed_sum(10, 50);
	assert_string_equal(buffer_string(&seen), "5 x1 /a;24 x3 /a;");
}

static void repeat_of_a_dropped_template_counts_as_lost(void **state)
{
	feed_template();
	feed_repeat(20, TEMPLATE + OFFCPU_MAX_TEMPLATES);
	assert_string_equal(buffer_string(&seen), "5 x1 /a;");
	assert_int_equal(pipeline->dropped.lost_ns, 7);
}

static void on_classified(struct sink *sink, const struct event *event)
{
	assert_null(event->kept_causes);
	buffer_printf(&seen, "%s;", event->sleep_cause);
}

static void repeats_have_the_same_cause_until_their_code_is_replaced(void **state)
{
	static const char rules[] = "in-a user:*a+*\n";
	struct cause_table table = { 0 };
	struct classifier classifier;
	uint64_t time_ns;

	feed_template();
	/* A file that cannot be read counts as generated code, whose repeats are all named anew. */
	templates_find(&pipeline->templates, 1, TEMPLATE)->may_change = false;
	assert_int_equal(cause_table_add_text(&table, "rules", rules, strlen(rules)), 0);
	pipeline->sink = classifier_init(&classifier, &(struct sink){ .event = on_classified },
					 &table);
	classifier.step.profile = &profile;
	for (time_ns = 20; time_ns <= 60; time_ns += 10) {
		if (time_ns == 40)
			map_library("/b", 2, 35);
		feed_repeat(time_ns, TEMPLATE);
	}
	assert_string_equal(buffer_string(&seen), "5 x1 /a;in-a;in-a;other;other;other;");
	classifier_deinit(&classifier);
	cause_table_deinit(&table);
}

#define pipeline_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		pipeline_test(records_come_in_order_and_only_once_complete),
		pipeline_test(what_a_newer_module_adds_is_skipped),
		pipeline_test(wakers_stack_goes_to_its_own_wait_without_the_bystander),
		pipeline_test(short_field_is_a_failure),
		pipeline_test(repeat_is_named_by_the_mappings_of_its_own_time),
		pipeline_test(sum_keeps_the_names_of_code_that_was_replaced_after_it),
		pipeline_test(truncated_sum_keeps_them_too),
		pipeline_test(totals_end_the_templates_of_their_own_thread_alone),
		pipeline_test(sum_has_no_stack_if_its_code_was_replaced_meanwhile),
		pipeline_test(sum_is_kept_in_a_hurry),
		pipeline_test(repeat_of_a_dropped_template_counts_as_lost),
		pipeline_test(repeats_have_the_same_cause_until_their_code_is_replaced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
