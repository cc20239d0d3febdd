// SPDX-License-Identifier: GPL-2.0
/* Checks a record's layout, so that later stages need not. */
#include <string.h>

#include "model/record.h"
#include "util/bytes.h"

static struct calls take_calls(struct bytes *field, uint16_t end)
{
	return (struct calls){ (const void *)field->next, field->left / sizeof(uint64_t), end };
}

/* A newer module's structure may be longer, so the detail says where the name starts. */
static void take_descriptor(struct decoded *out, uint16_t name_offset, struct bytes *field)
{
	const struct offcpu_descriptor *info = bytes_take(field,
							  max_u64(name_offset, sizeof(*info)));
	const char *name = info ? bytes_take(field, info->name_size) : NULL;

	if (name && out->nr_descriptors < OFFCPU_MAX_DESCRIPTORS)
		out->descriptors[out->nr_descriptors++] = (struct descriptor){ info, name };
}

static void take_object_field(struct decoded *out, const struct offcpu_field *header,
			      struct bytes *field)
{
	const struct offcpu_lock_owner *owner;

	switch (header->id) {
	case OFFCPU_FIELD_ARGUMENTS:
		out->arguments = bytes_take(field, 6 * sizeof(*out->arguments));
		out->restarted = header->detail;
		break;
	case OFFCPU_FIELD_DESCRIPTOR:
		take_descriptor(out, header->detail, field);
		break;
	case OFFCPU_FIELD_SET:
		out->set = bytes_take(field, sizeof(*out->set));
		break;
	case OFFCPU_FIELD_FAULT:
		out->fault = bytes_take(field, sizeof(*out->fault));
		break;
	case OFFCPU_FIELD_JOINED:
		out->joined = bytes_take(field, sizeof(*out->joined));
		break;
	case OFFCPU_FIELD_BLOCK_IO:
		out->block_io = bytes_take(field, sizeof(*out->block_io));
		break;
	case OFFCPU_FIELD_NEEDS_MEMORY:
		out->needs_memory = bytes_take(field, sizeof(*out->needs_memory));
		break;
	case OFFCPU_FIELD_FRAMES:
		out->walked.header = bytes_take(field, sizeof(*out->walked.header));
		out->walked.size = field->left;
		out->walked.end = header->detail;
		break;
	case OFFCPU_FIELD_WALK_HOLDER:
		out->walked.holder = bytes_take(field, sizeof(*out->walked.holder));
		break;
	case OFFCPU_FIELD_NEEDS_WALK:
		out->walked.needs = bytes_take(field, sizeof(*out->walked.needs));
		break;
	case FIELD_HOLDER:
		out->holder = bytes_take(field, sizeof(*out->holder));
		break;
	case OFFCPU_FIELD_PATH:
		out->path = bytes_take(field, sizeof(*out->path) + header->detail);
		out->path_size = header->detail;
		break;
	case OFFCPU_FIELD_QUEUE_ENTRY:
		if (out->nr_entries < OFFCPU_MAX_QUEUE_ENTRIES)
			out->entries[out->nr_entries++] = bytes_take(field, sizeof(**out->entries));
		break;
	case OFFCPU_FIELD_LOCK_OWNER:
		owner = bytes_take(field, sizeof(*owner));
		if (owner)
			out->owners[!!(owner->flags & OFFCPU_LOCK_RWSEM)] = owner;
		break;
	}
}

static void take_field(struct decoded *out, const struct offcpu_field *header, struct bytes *field)
{
	const uint64_t *address;

	switch (header->id) {
	case OFFCPU_FIELD_KERNEL_CALLS:
		out->kernel = take_calls(field, header->detail);
		break;
	case OFFCPU_FIELD_USER_CALLS:
		out->user = take_calls(field, header->detail);
		break;
	case OFFCPU_FIELD_USER_REGS:
		out->regs = bytes_take(field, sizeof(*out->regs));
		break;
	case OFFCPU_FIELD_USER_STACK:
		address = bytes_take(field, sizeof(*address));
		if (address)
			out->copy = (struct stack_copy){ *address, field->next, field->left,
							 header->detail };
		break;
	case OFFCPU_FIELD_KNOWN_STACK:
		out->stack_id = bytes_take(field, sizeof(*out->stack_id));
		break;
	case OFFCPU_FIELD_WAKER:
		out->waker = bytes_take(field, sizeof(*out->waker));
		break;
	case OFFCPU_FIELD_SENDER:
		out->sender = bytes_take(field, sizeof(*out->sender));
		break;
	case OFFCPU_FIELD_COMMAND:
		out->command = bytes_take(field, header->detail);
		out->command_size = header->detail;
		break;
	case OFFCPU_FIELD_PREEMPTOR:
		out->preemptor = bytes_take(field, sizeof(*out->preemptor));
		break;
	case OFFCPU_FIELD_SYSCALL:
		out->syscall = bytes_take(field, sizeof(*out->syscall));
		break;
	case OFFCPU_FIELD_ASLEEP:
		out->asleep = bytes_take(field, sizeof(*out->asleep));
		break;
	case OFFCPU_FIELD_AGE:
		out->age_ns = bytes_take(field, sizeof(*out->age_ns));
		break;
	case OFFCPU_FIELD_LONGEST:
		out->longest = bytes_take(field, sizeof(*out->longest));
		break;
	case OFFCPU_FIELD_ORIGINAL:
		out->template = bytes_take(field, sizeof(*out->template));
		break;
	case OFFCPU_FIELD_LENGTHS:
		out->lengths = (const void *)field->next;
		out->nr_lengths = field->left / sizeof(*out->lengths);
		break;
	case OFFCPU_FIELD_CALL:
		out->call = bytes_take(field, sizeof(*out->call));
		break;
	case OFFCPU_FIELD_CGROUP:
		out->cgroup = bytes_take(field, sizeof(*out->cgroup));
		break;
	case OFFCPU_FIELD_PROCESS:
		out->process = bytes_take(field, OFFCPU_COMM_SIZE);
		break;
	case OFFCPU_FIELD_CONTEXT:
		out->context = (const void *)field->next;
		out->nr_context = field->left / sizeof(*out->context);
		break;
	default:
		take_object_field(out, header, field);
	}
}

/* This runs for every field of every record, so it keeps its own place. */
static bool take_fields(struct decoded *out, const unsigned char *next, size_t left)
{
	const struct offcpu_field *header;
	struct bytes field;

	for (; left >= sizeof(*header); next += header->size, left -= header->size) {
		header = (const void *)next;
		if (header->size - sizeof(*header) > left - sizeof(*header) || header->size % 8)
			return false;
		field = (struct bytes){ next + sizeof(*header), header->size - sizeof(*header) };
		take_field(out, header, &field);
		if (field.broken)
			return false;
	}
	return !left;
}

static bool is_valid(const struct offcpu_wait *wait)
{
	return wait->state < OFFCPU_NR_STATES && wait->sleep_ns <= wait->duration_ns;
}

bool decode(struct decoded *out, const void *bytes, size_t size)
{
	struct bytes record = bytes_at(bytes, size, 0);

	memset(out, 0, offsetof(struct decoded, descriptors));
	out->header = bytes_take(&record, sizeof(*out->header));
	if (!out->header)
		return false;
	switch (out->header->type) {
	case OFFCPU_RECORD_WAIT:
		out->wait = bytes_take(&record, sizeof(*out->wait));
		if (!out->wait || !is_valid(out->wait))
			return false;
		break;
	case OFFCPU_RECORD_REPEAT:
		out->repeat = bytes_take(&record, sizeof(*out->repeat));
		if (!out->repeat || !is_valid(&out->repeat->wait))
			return false;
		break;
	case OFFCPU_RECORD_THREAD:
		out->totals = bytes_take(&record, sizeof(*out->totals));
		break;
	case OFFCPU_RECORD_SAMPLE:
		out->sample = bytes_take(&record, sizeof(*out->sample));
		break;
	case OFFCPU_RECORD_WAKEUP:
		out->wakeup = bytes_take(&record, sizeof(*out->wakeup));
		break;
	case OFFCPU_RECORD_INSTANT:
		out->instant = bytes_take(&record, sizeof(*out->instant));
		break;
	case OFFCPU_RECORD_RUNNING:
		out->running = bytes_take(&record, sizeof(*out->running));
		break;
	case OFFCPU_RECORD_BIRTH:
		out->parent = bytes_take(&record, sizeof(*out->parent));
		break;
	case OFFCPU_RECORD_SUM:
		out->sum = bytes_take(&record, sizeof(*out->sum));
		if (!out->sum || out->sum->sleep_ns > INT64_MAX / 4 ||
		    out->sum->runq_ns > INT64_MAX / 4)
			return false;
		break;
	case OFFCPU_RECORD_TRAFFIC:
		out->traffic = bytes_take(&record, sizeof(*out->traffic));
		break;
	case OFFCPU_RECORD_REQUEST:
		out->request = bytes_take(&record, sizeof(*out->request));
		break;
	case OFFCPU_RECORD_DISK:
		out->disk = bytes_take(&record, sizeof(*out->disk));
		break;
	case OFFCPU_RECORD_EXEC:
		break;
	default:
		return true;
	}
	return !record.broken && take_fields(out, record.next, record.left);
}
