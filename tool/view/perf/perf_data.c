// SPDX-License-Identifier: GPL-2.0
/*
 * A perf.data file with a sample for each wait. perf looks names up in files, and we have only the
 * names. So every function gets an invented address, and every binary a small file of symbols. The
 * kernel is such a binary too, or perf would use the symbols of the machine that it runs on.
 */
#include <linux/perf_event.h>
#include <stdlib.h>

#include "util/list.h"
#include "util/text.h"
#include "view/perf/symbol_file.h"
#include "view/task_ids.h"
#include "view/view.h"

#define MAGIC 0x32454c4946524550ULL /* "PERFILE2" */
#define BINARY_SIZE (1ULL << 36)
#define MAX_SYMBOLS (BINARY_SIZE / SYMBOL_SIZE - 2)
#define MAX_FILE_NAME 200
/* A record's size has 16 bits. */
#define MAX_FRAMES 8000
#define OWN_BINARY "[offcpu]"
#define EVENT_ID 1
#define ATTR_EXCLUDE_KERNEL (1 << 5)

enum feature {
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
};

static const enum feature features[] = { FEATURE_HOSTNAME, FEATURE_OSRELEASE, FEATURE_ARCH,
					 FEATURE_NRCPUS,   FEATURE_CMDLINE,   FEATURE_EVENT_DESC };

struct section {
	uint64_t offset;
	uint64_t size;
};

/* The first version of perf_event_attr, which every perf reads. */
struct event_attr {
	uint32_t type;
	uint32_t size;
	uint64_t config;
	uint64_t period;
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t flags;
	uint64_t unused[2];
};

struct head {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size;
	struct section attrs, data, event_types;
	uint64_t features[4];
	/* The header ends here. */
	uint64_t id;
	struct event_attr attr;
	struct section ids;
};

struct binary {
	uint64_t base; /* first, for map_by_first_u64() */
	const char *file;
	struct map addresses; /* by the address of a name */
	struct strings names;
};

/* What perf believes of a TID. */
struct known_thread {
	uint32_t pid;
	const char *comm;
	uint64_t process; /* a number for its process. A PID that comes back gets a new one. */
};

struct perf_data {
	struct view view;
	struct map binaries; /* by the address of their path */
	struct map files; /* the names that are taken */
	struct map mapped; /* by the number of a process, and binary */
	struct map threads; /* by TID */
	uint64_t nr_processes;
	struct buffer record, chain;
	uint64_t data_size;
	uint32_t nr_cpus;
};

static const struct event_attr attr = {
	.type = PERF_TYPE_SOFTWARE,
	.size = sizeof(struct event_attr),
	.config = PERF_COUNT_SW_TASK_CLOCK,
	.period = 1,
	.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
		       PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
	/* Without this, perf warns that it has no kernel symbols. */
	.flags = ATTR_EXCLUDE_KERNEL,
};

static void add_u32(struct buffer *out, uint32_t value)
{
	buffer_add(out, &value, sizeof(value));
}

static void add_u64(struct buffer *out, uint64_t value)
{
	buffer_add(out, &value, sizeof(value));
}

static void end_string(struct buffer *out)
{
	buffer_add(out, "\0\0\0\0\0\0\0", 8 - out->size % 8);
}

static void finish_record(struct perf_data *perf, uint32_t type)
{
	struct perf_event_header header = { type, PERF_RECORD_MISC_USER,
					    sizeof(header) + perf->record.size };

	buffer_add(&perf->view.out, &header, sizeof(header));
	buffer_add(&perf->view.out, perf->record.data, perf->record.size);
	perf->data_size += header.size;
	perf->record.size = 0;
}

static uint64_t process_number(const struct perf_data *perf, uint32_t pid)
{
	const struct known_thread *leader = map_find(&perf->threads, &pid, sizeof(pid));

	return leader->process;
}

/* perf keeps a TID's first process, and so its mappings, until a fork gives the TID to another. */
static void add_fork(struct perf_data *perf, uint32_t pid, uint32_t tid)
{
	uint32_t parent = pid == tid ? 0 : pid;

	add_u32(&perf->record, pid);
	add_u32(&perf->record, parent);
	add_u32(&perf->record, tid);
	add_u32(&perf->record, parent);
	add_u64(&perf->record, 0);
	finish_record(perf, PERF_RECORD_FORK);
}

/* A process's first thread must be named before its others. */
static void name_thread(struct perf_data *perf, uint32_t pid, uint32_t tid, const char *comm)
{
	struct known_thread *known = map_get(&perf->threads, &tid, sizeof(tid), sizeof(*known),
					     NULL);
	uint64_t process = known->process;

	if (pid != tid)
		process = process_number(perf, pid);
	else if (!process || known->pid != pid)
		process = ++perf->nr_processes;
	if (known->comm == comm && known->process == process)
		return;
	if (known->process && known->process != process)
		add_fork(perf, pid, tid);
	*known = (struct known_thread){ pid, comm, process };
	add_u32(&perf->record, pid);
	add_u32(&perf->record, tid);
	add_plain(&perf->record, *comm ? comm : "[unnamed]", "");
	perf->record.size = min_u64(perf->record.size, MAX_FILE_NAME);
	end_string(&perf->record);
	finish_record(perf, PERF_RECORD_COMM);
}

/* perf shows the last part of a path. Two binaries that share it get different numbers. */
static const char *choose_file(struct perf_data *perf, const char *path)
{
	struct buffer name = { 0 };
	const char *file;
	size_t *uses;

	add_plain(&name, base_name(path), "");
	name.size = min_u64(name.size, MAX_FILE_NAME);
	if (strspn(buffer_string(&name), ".") == name.size)
		buffer_add_string(&name, "_");
	while ((*(uses = map_get(&perf->files, name.data, name.size, sizeof(*uses), NULL)))++)
		buffer_printf(&name, "~%zu", *uses);
	file = map_key(uses);
	buffer_deinit(&name);
	return file;
}

static struct binary *map_binary(struct perf_data *perf, uint32_t pid, const char *path)
{
	bool added;
	struct binary *binary = map_get(&perf->binaries, &path, sizeof(path), sizeof(*binary),
					&added);
	const uint64_t key[] = { process_number(perf, pid), (uintptr_t)binary };

	if (added) {
		binary->base = perf->binaries.count * BINARY_SIZE;
		binary->file = choose_file(perf, path);
	}
	map_get(&perf->mapped, key, sizeof(key), 0, &added);
	if (added) {
		add_u32(&perf->record, pid);
		add_u32(&perf->record, pid);
		add_u64(&perf->record, binary->base);
		add_u64(&perf->record, BINARY_SIZE);
		add_u64(&perf->record, 0);
		buffer_printf(&perf->record, "%s/%s", perf->view.folder ?: "", binary->file);
		end_string(&perf->record);
		finish_record(perf, PERF_RECORD_MMAP);
	}
	return binary;
}

static void add_frame(struct perf_data *perf, uint32_t pid, const char *path, const char *name,
		      uint64_t offset)
{
	struct binary *binary = map_binary(perf, pid, path);
	uint64_t *address;
	bool added;

	if (binary->names.count >= MAX_SYMBOLS &&
	    !map_find(&binary->addresses, &name, sizeof(name)))
		name = "[too many names]";
	address = map_get(&binary->addresses, &name, sizeof(name), sizeof(*address), &added);
	if (added) {
		*address = binary->base + symbol_address(binary->names.count);
		*APPEND(binary->names.items, binary->names.count) = name;
	}
	/* Readers take a caller's address for a return address, and look one byte before it. */
	add_u64(&perf->chain, *address + (offset && offset < SYMBOL_SIZE ? offset : 1));
}

static void add_mark(struct perf_data *perf, uint32_t pid, const char *mark)
{
	add_frame(perf, pid, intern(OWN_BINARY), mark, 0);
}

static void add_stack(struct perf_data *perf, uint32_t pid, const struct stack *stack)
{
	size_t count = min_u64(stack->count, MAX_FRAMES / 2), i;

	for (i = 0; i < count; i++)
		add_frame(perf, pid, stack->frames[i].dso, stack->frames[i].name,
			  stack->frames[i].has_symbol ? stack->frames[i].offset : 0);
	if (stack->truncation || count < stack->count)
		add_mark(perf, pid, "[truncated]");
}

static void perf_event(struct view *view, const struct event *given)
{
	const struct event apart = event_apart(given), *event = &apart;
	struct perf_data *perf = (struct perf_data *)view;
	struct buffer *record = &perf->record, *chain = &perf->chain;
	uint32_t pid = event->task.pid;

	if (pid != event->task.tid)
		name_thread(perf, pid, pid, event->process);
	name_thread(perf, pid, event->task.tid, event->task.comm);
	chain->size = 0;
	if (event->sampled || event_is_open(event))
		add_mark(perf, pid, event->sampled ? "[sampled]" : "[open]");
	add_stack(perf, pid, event->kernel);
	add_stack(perf, pid, event->user);
	if (!chain->size)
		add_mark(perf, pid, "[no-stack]");

	buffer_add(record, chain->data, sizeof(uint64_t));
	add_u32(record, pid);
	add_u32(record, event->task.tid);
	add_u64(record, event->time_ns);
	add_u64(record, event->cpu);
	add_u64(record, event->weight_ns);
	add_u64(record, 1 + chain->size / sizeof(uint64_t));
	add_u64(record, PERF_CONTEXT_USER);
	buffer_add(record, chain->data, chain->size);
	finish_record(perf, PERF_RECORD_SAMPLE);
	perf->nr_cpus = max_u64(perf->nr_cpus, event->cpu + 1ULL);
}

static void add_text(struct buffer *out, const char *text)
{
	struct buffer padded = { 0 };

	add_plain(&padded, text, "");
	end_string(&padded);
	add_u32(out, padded.size);
	buffer_add(out, padded.data, padded.size);
	buffer_deinit(&padded);
}

static void add_feature(struct buffer *out, const struct perf_data *perf, enum feature feature)
{
	const struct profile_start *start = &perf->view.start;

	switch (feature) {
	case FEATURE_HOSTNAME:
		add_text(out, start->host);
		break;
	case FEATURE_OSRELEASE:
		add_text(out, start->kernel);
		break;
	case FEATURE_ARCH:
		/* That of the files of symbols. Hotspot needs one. */
		add_text(out, "x86_64");
		break;
	case FEATURE_NRCPUS:
		add_u32(out, perf->nr_cpus ?: 1);
		add_u32(out, perf->nr_cpus ?: 1);
		break;
	case FEATURE_CMDLINE:
		add_u32(out, 1);
		add_text(out, "offcpu-read");
		break;
	case FEATURE_EVENT_DESC:
		add_u32(out, 1);
		add_u32(out, sizeof(attr));
		buffer_add(out, &attr, sizeof(attr));
		add_u32(out, 1);
		add_text(out, start->period_ns ? "wall-time" : "offcpu-time");
		add_u64(out, EVENT_ID);
		break;
	}
}

/* A table of their places comes first. */
static void add_features(struct perf_data *perf, struct head *head)
{
	uint64_t start = sizeof(*head) + perf->data_size +
			 ARRAY_SIZE(features) * sizeof(struct section);
	struct buffer contents = { 0 };
	size_t before, i;

	for (i = 0; i < ARRAY_SIZE(features); i++) {
		before = contents.size;
		add_feature(&contents, perf, features[i]);
		add_u64(&perf->view.out, start + before);
		add_u64(&perf->view.out, contents.size - before);
		head->features[0] |= 1ULL << features[i];
	}
	buffer_add(&perf->view.out, contents.data, contents.size);
	buffer_deinit(&contents);
}

static void perf_start(struct view *view, const struct profile_start *start)
{
	buffer_add(&view->out, &(struct head){ 0 }, sizeof(struct head));
	/* perf takes a file without any record for a broken one. */
	name_thread((struct perf_data *)view, 0, 0, "swapper");
}

static void perf_end(struct view *view, const struct profile_end *end)
{
	struct perf_data *perf = (struct perf_data *)view;
	struct head head = {
		.magic = MAGIC,
		.size = offsetof(struct head, id),
		.attr_size = sizeof(head) - offsetof(struct head, attr),
		.attrs = { offsetof(struct head, attr),
			   sizeof(head) - offsetof(struct head, attr) },
		.data = { sizeof(head), perf->data_size },
		.id = EVENT_ID,
		.attr = attr,
		.ids = { offsetof(struct head, id), sizeof(head.id) },
	};
	struct attachment *attachment;
	const struct binary *binary;
	size_t position = 0;

	add_features(perf, &head);
	buffer_add(&view->head, &head, sizeof(head));
	while ((binary = map_next(&perf->binaries, &position))) {
		attachment = APPEND(view->attachments, view->nr_attachments);
		*attachment = (struct attachment){ xstrdup(binary->file) };
		symbol_file_write(&attachment->contents, binary->names.items, binary->names.count);
	}
}

static void perf_deinit(struct view *view)
{
	struct perf_data *perf = (struct perf_data *)view;
	struct binary *binary;
	size_t position = 0;

	while ((binary = map_next(&perf->binaries, &position))) {
		map_clear(&binary->addresses);
		free(binary->names.items);
	}
	map_clear(&perf->binaries);
	map_clear(&perf->files);
	map_clear(&perf->mapped);
	map_clear(&perf->threads);
	buffer_deinit(&perf->record);
	buffer_deinit(&perf->chain);
}

const struct view_type perf_view = {
	.name = "perf",
	.extension = ".data",
	.help = "for `perf report`, `perf script` and Hotspot",
	.streamed = true,
	.binary = true,
	.whole_file = true,
	.folder_suffix = ".symbols",
	.size = sizeof(struct perf_data),
	.start = perf_start,
	.event = perf_event,
	.end = perf_end,
	.deinit = perf_deinit,
};
