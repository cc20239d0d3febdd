// SPDX-License-Identifier: GPL-2.0
/* Reads a sleeper's memory without stopping or waking it, and checks that it has not run since. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "source/live/sleepers.h"
#include "source/object/futex.h"
#include "symbolize/maps/procfs.h"
#include "symbolize/runtime/sleeper_walk.h"
#include "symbolize/unwind/machine.h"
#include "util/deadline.h"
#include "util/mmap_lock.h"

enum area {
	AREA_STACK,
	AREA_MUTEX,
	AREA_RWLOCK,
	AREA_PATH,
	AREA_SET, /* two of these */
	NR_AREAS = AREA_SET + 2
};

struct job {
	uint32_t tid;
	bool is_first; /* of its process */
	uint64_t switches;
	struct iovec remote[NR_AREAS];
	struct buffer copies[NR_AREAS];
	struct offcpu_needs_walk walk; /* its tag is 0 for none */
	struct buffer frames;
};

static bool read_sleeper(void *job, void *to, uint64_t address, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)address, size };

	return process_vm_readv(((struct job *)job)->tid, &local, 1, &remote, 1, 0) ==
	       (ssize_t)size;
}

static void copy_memory(void *data)
{
	struct job *job = data;
	struct iovec local;
	ssize_t got;
	size_t i;

	if (job->is_first)
		wait_for_mmap_lock(job->tid);
	for (i = 0; i < NR_AREAS; i++) {
		if (!job->remote[i].iov_len)
			continue;
		local.iov_len = job->remote[i].iov_len;
		local.iov_base = buffer_reserve(&job->copies[i], local.iov_len);
		got = process_vm_readv(job->tid, &local, 1, &job->remote[i], 1, 0);
		job->copies[i].size = got > 0 ? got : 0;
	}
	if (job->walk.walk.tag && !(job->walk.walk.flags & OFFCPU_WALK_NO_FRAMES))
		sleeper_walk(&job->walk, read_sleeper, job, &job->frames);
}

static void job_destroy(void *data)
{
	struct job *job = data;
	size_t i;

	for (i = 0; i < NR_AREAS; i++)
		buffer_deinit(&job->copies[i]);
	buffer_deinit(&job->frames);
	free(job);
}

static bool stack_fits(const struct sleepers *sleepers, const struct decoded *record)
{
	const struct offcpu_needs_walk *needs = record->walked.needs;
	const struct offcpu_regs *regs = record->regs;

	return regs->stack_top &&
	       regs->stack_top - (regs->reg[USER_SP] & ~7ULL) <=
		       max_u64(sleepers->stack_size, needs ? needs->walk.stack_size : 0);
}

static uint64_t switches_of(const struct decoded *record)
{
	return record->asleep ? record->asleep->switches : record->needs_memory->switches;
}

static struct job *job_create(const struct sleepers *sleepers, const struct decoded *record)
{
	const struct offcpu_needs_memory *set = record->needs_memory;
	struct futex_call futex = futex_call_of(record);
	struct job *job = xzalloc(sizeof(*job));
	uint64_t sp, size;
	size_t i;

	job->tid = record->header->task.tid;
	job->switches = switches_of(record);
	if (record->regs) {
		sp = record->regs->reg[USER_SP] & ~7ULL;
		size = stack_fits(sleepers, record) ? record->regs->stack_top - sp + 7 :
						      sleepers->stack_size;
		job->remote[AREA_STACK] = (struct iovec){ (void *)sp, size & ~7UL };
	}
	if (record->walked.needs)
		job->walk = *record->walked.needs;
	if (futex.use == FUTEX_USE_MUTEX)
		job->remote[AREA_MUTEX] = (struct iovec){ (void *)futex.address,
							  sizeof(struct mutex_words) };
	if (futex.use == FUTEX_USE_MUTEX || futex.use == FUTEX_USE_UNKNOWN)
		job->remote[AREA_RWLOCK] = (struct iovec){ (void *)rwlock_of(futex.address),
							   sizeof(struct rwlock_words) };
	if (record->path && record->path->address)
		job->remote[AREA_PATH] = (struct iovec){ (void *)record->path->address,
							 OFFCPU_MAX_PATH_SIZE };
	for (i = 0; set && i < ARRAY_SIZE(set->address); i++)
		if (set->address[i])
			job->remote[AREA_SET + i] = (struct iovec){
				(void *)set->address[i], min_u64(set->size, OFFCPU_MAX_MEMORY_SIZE)
			};
	return job;
}

static void add_field_header(struct buffer *out, uint16_t id, uint16_t detail, size_t size)
{
	struct offcpu_field field = { sizeof(field) + size, id, detail };

	buffer_add(out, &field, sizeof(field));
}

static void add_stack(const struct job *job, bool fits, struct buffer *out)
{
	const struct iovec *remote = &job->remote[AREA_STACK];
	size_t size = job->copies[AREA_STACK].size & ~7UL;
	uint16_t end = fits ? OFFCPU_END_WHOLE : OFFCPU_END_LIMIT;
	uint64_t sp = (uintptr_t)remote->iov_base;

	if (!size)
		return;
	add_field_header(out, OFFCPU_FIELD_USER_STACK,
			 size < remote->iov_len ? OFFCPU_END_FAULT : end, sizeof(sp) + size);
	buffer_add(out, &sp, sizeof(sp));
	buffer_add(out, job->copies[AREA_STACK].data, size);
}

/*
 * Returns whether the thread has not run since its record. If so, @describe has the descriptors that the
 * job's copies name, or nothing if a copy is incomplete.
 */
static bool is_still_asleep(const struct sleepers *sleepers, const struct job *job,
			    struct offcpu_describe *describe)
{
	const struct buffer *copy;
	bool is_complete = true;
	size_t i;

	describe->switches = job->switches;
	describe->tid = job->tid;
	memset(describe->memory, 0, sizeof(describe->memory));
	for (i = 0; i < ARRAY_SIZE(describe->memory); i++) {
		copy = &job->copies[AREA_SET + i];
		is_complete &= copy->size == job->remote[AREA_SET + i].iov_len;
		if (copy->size)
			memcpy(describe->memory[i], copy->data, copy->size);
	}
	if (!device_describe(sleepers->device, describe))
		return false;
	describe->size = is_complete ? min_u64(describe->size, sizeof(describe->fields)) : 0;
	return true;
}

/* The thread is still in its call, so a relative path can be completed from its folder. */
static void add_path(const struct decoded *record, struct job *job, struct buffer *out)
{
	struct buffer *copy = &job->copies[AREA_PATH];
	const char *given = buffer_string(copy), *folder = "";
	char name[32] = "cwd", link[PATH_MAX], path[OFFCPU_MAX_PATH_SIZE + 8] = "";
	size_t size;

	if (!copy->size)
		return;
	if (record->path->folder != AT_FDCWD)
		snprintf(name, sizeof(name), "fd/%d", record->path->folder);
	if (*given != '/')
		folder = procfs_link(job->tid, name, link, sizeof(link));
	given += starts_with(given, "./") ? strlen("./") : !strcmp(given, ".");
	size = min_u64(snprintf(path, OFFCPU_MAX_PATH_SIZE + 1, "%s%s%s", folder,
				*folder && *given && !ends_with(folder, "/") ? "/" : "", given),
		       OFFCPU_MAX_PATH_SIZE);
	add_field_header(out, OFFCPU_FIELD_PATH, size, sizeof(*record->path) + (size + 7) / 8 * 8);
	buffer_add(out, &(struct offcpu_path){ .folder = AT_FDCWD }, sizeof(*record->path));
	buffer_add(out, path, (size + 7) / 8 * 8);
}

/* Makes the record at @start reach to the end of @out. */
static const struct offcpu_record *close_record(struct buffer *out, size_t start)
{
	struct offcpu_record *header = (void *)(out->data + start);

	header->size = out->size - start;
	return header;
}

static void add_holder_field(const struct holder *holder, struct buffer *out, size_t start)
{
	add_field_header(out, FIELD_HOLDER, 0, sizeof(*holder));
	buffer_add(out, holder, sizeof(*holder));
	close_record(out, start);
}

static const void *whole_copy(const struct job *job, enum area area)
{
	return job && job->copies[area].size &&
			       job->copies[area].size == job->remote[area].iov_len ?
		       job->copies[area].data :
		       NULL;
}

static bool has_not_run(const struct sleepers *sleepers, const struct decoded *record)
{
	struct job job = { record->header->task.tid, .switches = switches_of(record) };
	struct offcpu_describe describe;

	return is_still_asleep(sleepers, &job, &describe);
}

/* The record at @start has all its other fields. @job is NULL if no memory could be read. */
static void add_holder(struct sleepers *sleepers, const struct job *job, struct buffer *out,
		       size_t start)
{
	const struct offcpu_record *header = close_record(out, start);
	struct holder holder = { .task = { 0 } };
	struct decoded record;
	struct sleeper sleeper = { &record, whole_copy(job, AREA_MUTEX),
				   whole_copy(job, AREA_RWLOCK) };
	enum kernel_lock lock;

	if (!decode(&record, header, header->size) || record.wait->flags & OFFCPU_WAIT_OVERDUE)
		return;
	lock = kernel_lock_of(&sleepers->holders, &record);
	if ((lock == NO_KERNEL_LOCK || lock == MAYBE_KERNEL_LOCK) &&
	    (record.asleep || record.needs_memory) &&
	    holders_find(&sleepers->holders, &sleeper, &holder) &&
	    !(device_is_restricted(sleepers->device) && holder.task.tid &&
	      procfs_is_refused(holder.task.tid)) &&
	    has_not_run(sleepers, &record)) {
		add_holder_field(&holder, out, start);
	} else if (lock != NO_KERNEL_LOCK) {
		lock_queues_add(&sleepers->queues, &record, lock);
		buffer_add(&sleepers->queued, header, header->size);
		out->size = start;
	}
}

/* Returns NULL if the process is stuck so that its memory cannot be read. */
static struct job *copy_sleeper(struct sleepers *sleepers, const struct decoded *record)
{
	uint32_t pid = record->header->task.pid;
	bool *hung, is_first;
	struct job *job;

	hung = map_get(&sleepers->hung, &pid, sizeof(pid), sizeof(*hung), &is_first);
	if (*hung)
		return NULL;
	job = job_create(sleepers, record);
	job->is_first = is_first;
	if (deadline_run(copy_memory, job_destroy, job, DEADLINE_MS))
		return job;
	*hung = true;
	warn_later(WARNING_STUCK, pid);
	return NULL;
}

/* Completes the record at @start. Returns false, with nothing added, if the thread has run since. */
static bool add_fields(struct sleepers *sleepers, const struct decoded *record, struct buffer *out,
		       size_t start)
{
	struct job *job = record->asleep || record->needs_memory ? copy_sleeper(sleepers, record) :
								   NULL;
	struct offcpu_describe describe;
	bool is_asleep = !job || is_still_asleep(sleepers, job, &describe);

	if (job && is_asleep) {
		if (record->regs)
			add_stack(job, stack_fits(sleepers, record), out);
		buffer_add(out, job->frames.data, job->frames.size);
		if (record->needs_memory)
			buffer_add(out, describe.fields, describe.size);
		add_path(record, job, out);
	}
	if (is_asleep)
		add_holder(sleepers, job, out, start);
	if (job)
		job_destroy(job);
	return is_asleep;
}

/* Returns the record at *@offset and moves that past it, or returns NULL if no whole one is there. */
static const struct offcpu_record *next_record(const struct buffer *records, size_t *offset)
{
	size_t left = records->size - *offset;
	const struct offcpu_record *header;

	if (left < sizeof(*header))
		return NULL;
	header = (const void *)(records->data + *offset);
	if (header->size < sizeof(*header) || header->size > left || header->size % 8)
		return NULL;
	*offset += header->size;
	return header;
}

void sleepers_complete(struct sleepers *sleepers, const struct buffer *records, struct buffer *out)
{
	const struct offcpu_record *header;
	size_t offset = 0, start;
	struct decoded record;

	while ((header = next_record(records, &offset))) {
		start = out->size;
		buffer_add(out, header, header->size);
		if (!decode(&record, header, header->size) || !record.wait ||
		    (!record.asleep && !record.needs_memory && !record.nr_entries) ||
		    add_fields(sleepers, &record, out, start))
			continue;
		/* An overdue sleep that has ended gets its usual record, so its notice is dropped. */
		out->size = start;
		if (!(record.wait->flags & OFFCPU_WAIT_OVERDUE))
			buffer_add(&sleepers->woken, header, header->size);
	}
	/* The pipeline reports a broken record. */
	if (offset < records->size)
		buffer_add(out, records->data + offset, records->size - offset);
}

static void keep_late_records(struct sleepers *sleepers, const struct buffer *records)
{
	const struct offcpu_record *header;
	size_t offset = 0;
	bool added;
	void *copy;

	while ((header = next_record(records, &offset))) {
		if (header->type != OFFCPU_RECORD_LATE_WAIT ||
		    header->size < sizeof(*header) + sizeof(struct offcpu_wait))
			continue;
		copy = map_get(&sleepers->late, &header->task.tid, sizeof(header->task.tid),
			       header->size, &added);
		if (added)
			memcpy(copy, header, header->size);
	}
}

static bool has_totals(const struct buffer *records)
{
	const struct offcpu_record *header;
	size_t offset = 0;

	while ((header = next_record(records, &offset)))
		if (header->type == OFFCPU_RECORD_THREAD)
			return true;
	return false;
}

/* The wait keeps its header and its lengths, and takes all its fields from its late record. */
static void add_woken(const struct sleepers *sleepers, const struct offcpu_record *wait,
		      struct buffer *out)
{
	const struct offcpu_record *fields =
		map_find(&sleepers->late, &wait->task.tid, sizeof(wait->task.tid)) ?: wait;
	size_t start = sizeof(*wait) + sizeof(struct offcpu_wait);
	struct offcpu_record header = *wait;

	header.size = fields->size;
	buffer_add(out, &header, sizeof(header));
	buffer_add(out, wait + 1, sizeof(struct offcpu_wait));
	buffer_add(out, (const char *)fields + start, fields->size - start);
}

static void add_queued(struct sleepers *sleepers, const struct offcpu_record *wait,
		       struct buffer *out)
{
	struct holder holder = { .task = { 0 } };
	size_t start = out->size;
	struct decoded record;

	buffer_add(out, wait, wait->size);
	if (!decode(&record, wait, wait->size) ||
	    !lock_queues_find(&sleepers->queues, &record, &holder))
		return;
	/* The owners were read one after the other, so a cycle counts only if nobody has moved since. */
	holder.is_needed &= record.asleep && has_not_run(sleepers, &record);
	add_holder_field(&holder, out, start);
}

void sleepers_take_late(struct sleepers *sleepers, struct buffer *ring_records,
			const struct buffer *rest)
{
	const struct offcpu_record *wait;
	size_t offset = 0;

	keep_late_records(sleepers, ring_records);
	/* The module gives totals only once its probes are gone, so no late record can follow them. */
	if (rest->size && !has_totals(rest))
		return;
	while ((wait = next_record(&sleepers->woken, &offset)))
		add_woken(sleepers, wait, ring_records);
	sleepers->woken.size = 0;
	for (offset = 0; (wait = next_record(&sleepers->queued, &offset));)
		add_queued(sleepers, wait, ring_records);
	sleepers->queued.size = 0;
}

void sleepers_init(struct sleepers *sleepers, struct device *device, uint32_t stack_size)
{
	*sleepers = (struct sleepers){ device, stack_size, .holders = { device_look_up, device } };
}

void sleepers_deinit(struct sleepers *sleepers)
{
	map_clear(&sleepers->hung);
	map_clear(&sleepers->late);
	buffer_deinit(&sleepers->woken);
	buffer_deinit(&sleepers->queued);
	map_clear(&sleepers->queues.entries);
	holders_deinit(&sleepers->holders);
}
