// SPDX-License-Identifier: GPL-2.0
/* The module's records and perf's, through the whole pipeline. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "source/pipeline.h"
#include "target.h"

/* Above any pid_max, so that /proc knows nothing of it. */
#define PID 0x800000
/* The vDSO gives the unwinder real tables, without a file. */
#define VDSO 0x7f0000000000ULL
#define JIT 0x10000000ULL
#define STACK 0x7ffc00000000ULL
#define TEMPLATE 7ULL

/* An input is this, perf's records, and the module's. */
struct plan {
	uint16_t sideband_words;
	uint8_t use_tables, has_sideband;
	uint32_t first_round_ns;
};

/* The start of every record of perf's that is read. A mapping has IDs only in the first half. */
struct perf_record {
	struct perf_event_header header;
	uint32_t ids[4];
};

struct perf_mapping {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	struct file_id id;
	uint64_t generation;
	uint32_t protection, flags;
	char path[16];
	uint64_t time_ns;
};

static void add_task(struct buffer *out, uint32_t type, uint32_t pid, uint64_t time_ns)
{
	struct perf_record record = { { type, PERF_RECORD_MISC_COMM_EXEC, sizeof(record) + 8 },
				      { pid, PID, pid, PID } };

	buffer_add(out, &record, sizeof(record));
	buffer_add(out, &time_ns, sizeof(time_ns));
}

static void add_mapping(struct buffer *out, uint64_t start, uint64_t size, const char *path)
{
	struct perf_mapping record = { { PERF_RECORD_MMAP2, 0, sizeof(record) },
				       PID,
				       PID,
				       start,
				       size,
				       .id.inode = path[1] != '/',
				       .time_ns = 2 };

	snprintf(record.path, sizeof(record.path), "%s", path);
	buffer_add(out, &record, sizeof(record));
}

static void add_sideband(struct buffer *out)
{
	add_task(out, PERF_RECORD_COMM, PID, 1);
	add_mapping(out, VDSO, 0x2000, "[vdso]");
	add_mapping(out, JIT, 0x9000, "//anon");
	add_mapping(out, JIT + 0x1000, 0x1000, "/no-such-file");
	add_task(out, PERF_RECORD_FORK, PID + 1, 3);
	add_task(out, PERF_RECORD_EXIT, PID + 1, 500);
	add_task(out, PERF_RECORD_LOST, PID, 600);
}

static void add_field(struct buffer *out, uint16_t id, const void *body, size_t size)
{
	struct offcpu_field header = { sizeof(header) + size, id };

	buffer_add(out, &header, sizeof(header));
	buffer_add(out, body, size);
}

static void add_stacks(struct buffer *out, bool copied)
{
	const uint64_t kernel[] = { 1, 2, 3, 4, 5, 6, 7, 8 };
	const uint64_t user[] = { VDSO + 0x900, JIT + 8, JIT + 0x1008 };
	const uint64_t copy[] = { STACK, STACK + 16, JIT + 8, STACK + 32, VDSO + 0xa00, 0, 0 };
	struct offcpu_regs regs = { .valid = ~0ULL };

	add_field(out, OFFCPU_FIELD_KERNEL_CALLS, kernel, sizeof(kernel));
	if (!copied) {
		add_field(out, OFFCPU_FIELD_USER_CALLS, user, sizeof(user));
		return;
	}
	regs.reg[OFFCPU_X86_IP] = JIT + 16;
	regs.reg[OFFCPU_X86_SP] = STACK;
	regs.reg[OFFCPU_X86_BP] = STACK;
	add_field(out, OFFCPU_FIELD_USER_REGS, &regs, sizeof(regs));
	add_field(out, OFFCPU_FIELD_USER_STACK, copy, sizeof(copy));
}

static void add_descriptor(struct buffer *out, struct offcpu_descriptor descriptor,
			   const char name[8])
{
	struct offcpu_field header = { sizeof(header) + sizeof(descriptor) + 8,
				       OFFCPU_FIELD_DESCRIPTOR, sizeof(descriptor) };

	descriptor.name_size = 8;
	buffer_add(out, &header, sizeof(header));
	buffer_add(out, &descriptor, sizeof(descriptor));
	buffer_add(out, name, 8);
}

/* Each kind of object, for one wait after another. */
static void add_objects(struct buffer *out, uint64_t kind)
{
	const uint64_t arguments[6] = { VDSO + 0x3000, 128, 2 }, fault = JIT + 0x1008;
	const struct holder holder = { { PID, PID, "holder" }, RELATION_FULL, true, "note" };
	const struct offcpu_block_io io = { 4096 };
	const struct offcpu_set set = { 2, 2 };

	add_field(out, OFFCPU_FIELD_ARGUMENTS, arguments, sizeof(arguments));
	if (kind == 0) {
		add_field(out, FIELD_HOLDER, &holder, sizeof(holder));
	} else if (kind == 1) {
		add_descriptor(out,
			       (struct offcpu_descriptor){ 3, OFFCPU_FD_PATH | OFFCPU_FD_MOUNT_ROOT,
							   .mode = S_IFREG, .mount_root = 2 },
			       "/a/b/c/d");
	} else if (kind == 2) {
		add_field(out, OFFCPU_FIELD_SET, &set, sizeof(set));
		add_descriptor(out,
			       (struct offcpu_descriptor){ 3, OFFCPU_FD_READ | OFFCPU_FD_OPENED,
							   .mode = S_IFSOCK, .family = AF_INET6,
							   .type = SOCK_STREAM, .peer_port = 80 },
			       "unneeded");
		add_descriptor(out,
			       (struct offcpu_descriptor){ 4, OFFCPU_FD_READ | OFFCPU_FD_ACCEPTED,
							   .mode = S_IFSOCK, .family = AF_UNIX },
			       "\0abstrac");
	} else if (kind == 3) {
		add_field(out, OFFCPU_FIELD_FAULT, &fault, sizeof(fault));
	} else {
		add_field(out, OFFCPU_FIELD_BLOCK_IO, &io, sizeof(io));
		add_field(out, OFFCPU_FIELD_KNOWN_STACK, &(struct offcpu_stack_id){ STACK, 1 },
			  sizeof(struct offcpu_stack_id));
	}
}

static void add_wait(struct buffer *out)
{
	const struct offcpu_wait wait = { 50, 40, 50, OFFCPU_STATE_S };
	const struct offcpu_waker waker = { 100, { PID, PID, "waker" }, OFFCPU_WAKER_TASK };
	const struct offcpu_context context = { OFFCPU_CONTEXT_FREQ, 1, 800 };
	const struct offcpu_syscall futex = { 202, 0, STACK };
	const uint64_t word = 7;

	buffer_add(out, &wait, sizeof(wait));
	add_field(out, OFFCPU_FIELD_WAKER, &waker, sizeof(waker));
	add_field(out, OFFCPU_FIELD_PREEMPTOR, &waker.task, sizeof(waker.task));
	add_field(out, OFFCPU_FIELD_PROCESS, waker.task.comm, OFFCPU_COMM_SIZE);
	add_field(out, OFFCPU_FIELD_CONTEXT, &context, sizeof(context));
	add_field(out, OFFCPU_FIELD_SYSCALL, &futex, sizeof(futex));
	add_field(out, OFFCPU_FIELD_ASLEEP, &word, sizeof(word));
	add_field(out, OFFCPU_FIELD_AGE, &word, sizeof(word));
	add_field(out, OFFCPU_FIELD_CGROUP, &word, sizeof(word));
	add_field(out, OFFCPU_FIELD_TEMPLATE, &(uint64_t){ TEMPLATE }, sizeof(uint64_t));
}

static void add_record(struct buffer *out, uint16_t type, uint64_t time_ns, bool copied)
{
	const struct offcpu_record header = {
		0, type, 0, time_ns, { PID + 1, PID + 1, "app" }, 0, 1
	};
	const struct offcpu_wakeup wakeup = { PID + 1, OFFCPU_WAKER_SOFTIRQ };
	const struct offcpu_totals totals = { 60, 10, 40, 10 };
	const struct offcpu_sample sample = { 10, 2 };
	const struct offcpu_repeat repeat = { { 5, 4, 5, OFFCPU_STATE_S },
					      time_ns - 1,
					      { TEMPLATE } };
	const struct offcpu_sum sum = { 120, time_ns, 40, 10, 2, { TEMPLATE } };
	const struct offcpu_longest longest = { 21, 150, 6, time_ns };
	size_t start = out->size;

	buffer_add(out, &header, sizeof(header));
	if (type == OFFCPU_RECORD_WAIT) {
		add_wait(out);
		add_objects(out, time_ns % 10);
	} else if (type == OFFCPU_RECORD_WAKEUP) {
		buffer_add(out, &wakeup, sizeof(wakeup));
	} else if (type == OFFCPU_RECORD_SAMPLE) {
		buffer_add(out, &sample, sizeof(sample));
	} else if (type == OFFCPU_RECORD_REPEAT) {
		buffer_add(out, &repeat, sizeof(repeat));
	} else if (type == OFFCPU_RECORD_SUM) {
		buffer_add(out, &sum, sizeof(sum));
		add_field(out, OFFCPU_FIELD_LONGEST, &longest, sizeof(longest));
	} else {
		buffer_add(out, &totals, sizeof(totals));
	}
	if (type < OFFCPU_RECORD_SUM && type != OFFCPU_RECORD_THREAD)
		add_stacks(out, copied);
	((struct offcpu_record *)(out->data + start))->size = out->size - start;
}

static bool seed(size_t index, struct buffer *input)
{
	struct plan plan = { .use_tables = index & 1, .has_sideband = index < 3, 150 };
	uint64_t time_ns;

	if (index > 3)
		return false;
	buffer_add(input, &plan, sizeof(plan));
	add_sideband(input);
	((struct plan *)input->data)->sideband_words = (input->size - sizeof(plan)) / 8;
	add_record(input, OFFCPU_RECORD_SAMPLE, 200, index);
	add_record(input, OFFCPU_RECORD_WAKEUP, 100, false);
	for (time_ns = 110; time_ns < 115; time_ns++)
		add_record(input, OFFCPU_RECORD_WAIT, time_ns, index);
	add_record(input, OFFCPU_RECORD_REPEAT, 120, false);
	add_record(input, OFFCPU_RECORD_SUM, 650, false);
	add_record(input, OFFCPU_RECORD_THREAD, 700, false);
	return true;
}

static void confine_id(uint32_t *id)
{
	*id = *id ? PID | (*id & 0xff) : 0;
}

/* No process of this machine may be looked at, and no file in any of its folders. */
static void confine_sideband(struct buffer *records)
{
	const size_t path = offsetof(struct perf_mapping, path);
	struct perf_record *record;
	size_t done, size, i;

	for (done = 0; done + sizeof(*record) <= records->size; done += size) {
		record = (void *)(records->data + done);
		size = record->header.size;
		if (!size || size % 8 || size > records->size - done)
			return;
		for (i = 0; size >= sizeof(*record) &&
			    i < (record->header.type == PERF_RECORD_MMAP2 ? 2 : 4);
		     i++)
			confine_id(&record->ids[i]);
		for (i = done + path + 2; i < done + size; i++)
			if (records->data[i] == '/')
				records->data[i] = '_';
	}
}

static void confine_records(struct buffer *records)
{
	struct offcpu_record *record;
	size_t done;

	for (done = 0; done + sizeof(*record) <= records->size; done += record->size) {
		record = (void *)(records->data + done);
		if (!record->size || record->size % 8)
			return;
		confine_id(&record->task.pid);
		confine_id(&record->task.tid);
	}
}

static bool look_up(void *context, struct offcpu_symbol *symbol)
{
	static const char *const names[] = {
		"on_switch+0x1/0x9 [offcpu]",
		"__schedule+0x1/0x9",
		"perf_swevent_hrtimer+0x1/0x9",
		"try_to_wake_up+0x1/0x9",
		"__do_softirq+0x1/0x9",
		"apic_timer_interrupt+0x1/0x9",
		"do_IRQ+0x1/0x9",
		"0x7",
	};

	snprintf(symbol->text, sizeof(symbol->text), "%s",
		 names[symbol->address % ARRAY_SIZE(names)]);
	return symbol->address < 256;
}

struct checker {
	struct sink sink;
	uint64_t time_ns;
	bool has_callers;
};

static void check_stack(const struct stack *stack, size_t most)
{
	size_t i;

	expect(stack->references && stack->truncation < NR_TRUNCATIONS && stack->count <= most);
	for (i = 0; i < stack->count; i++)
		expect(*stack->frames[i].name && stack->frames[i].dso);
}

/* What the views rely on. */
static void check_event(struct sink *sink, const struct event *event)
{
	struct checker *checker = (struct checker *)sink;

	expect(event->time_ns >= checker->time_ns && event->waker.time_ns <= event->time_ns);
	expect(event->sleep_ns <= event->weight_ns && event->state < OFFCPU_NR_STATES);
	expect(event->waker.kind <= OFFCPU_WAKER_HARDIRQ);
	expect(strlen(event->task.comm) <= OFFCPU_COMM_SIZE);
	expect(!event->object.name == !event->object.kind);
	expect(strlen(event->process) <= OFFCPU_COMM_SIZE);
	check_stack(event->kernel, OFFCPU_MAX_KERNEL_FRAMES);
	check_stack(event->user, MAX_FRAMES);
	if (event->waker.kernel) {
		check_stack(event->waker.kernel, OFFCPU_MAX_KERNEL_FRAMES);
		check_stack(event->waker.user, MAX_FRAMES);
	}
	checker->time_ns = event->time_ns;
	checker->has_callers |= event->user->count > 1;
}

static void check_thread(struct sink *sink, const struct thread_totals *thread)
{
	expect(strlen(thread->task.comm) <= OFFCPU_COMM_SIZE);
}

/* Of the exact size, so that the sanitizer sees a read past the last record. */
static void replace(struct buffer *buffer, const char *bytes, size_t size)
{
	buffer_deinit(buffer);
	*buffer = (struct buffer){ xcopy(bytes, size), size, size };
}

static bool feed(struct pipeline *pipeline, const struct plan *plan, const char *input, size_t size)
{
	size_t sideband = min_u64(plan->sideband_words * 8UL, size);
	struct batch *batch = batch_create();

	replace(&batch->sideband, input, sideband);
	replace(&batch->records, input + sideband, size - sideband);
	batch->complete_ns = plan->first_round_ns;
	confine_sideband(&batch->sideband);
	confine_records(&batch->records);
	if (!succeeded(pipeline_feed(pipeline, batch)))
		return false;
	batch = batch_create();
	batch->complete_ns = UINT64_MAX;
	return succeeded(pipeline_feed(pipeline, batch));
}

static bool run(const char *input, size_t size)
{
	static const struct hierarchy v1 = { "", "", ",cpu," };
	struct checker checker = { { .event = check_event, .thread = check_thread } };
	const struct plan *plan = (const void *)input;
	struct profile profile = { { 0 } };
	struct pipeline *pipeline;
	bool understood;

	if (size < sizeof(*plan))
		return false;
	pipeline = pipeline_create(&(struct pipeline_config){ plan->use_tables & 1,
							      .kernel.look_up = look_up },
				   &profile, &checker.sink);
	pipeline->processes.follow_all = true;
	pipeline->processes.has_sideband = plan->has_sideband & 1;
	pipeline->cgroups.members.naming = &v1;
	understood = feed(pipeline, plan, input + sizeof(*plan), size - sizeof(*plan));
	pipeline_destroy(pipeline);
	profile_deinit(&profile);
	return understood && checker.has_callers;
}

const struct target ring_target = { "ring", seed, run };
