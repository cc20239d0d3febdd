/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the objects of a child's wait, as the module gives them. */
#ifndef PRINT_OBJECTS_H
#define PRINT_OBJECTS_H

#include <arpa/inet.h>

#include "device.h"

struct subject {
	int device; /* of its trace */
	pid_t tid;
	int fd; /* printed as "own" */
};

static int must(int result)
{
	if (result < 0)
		err(1, "setting up");
	return result;
}

static void print_name(const struct offcpu_descriptor *object, const char *name)
{
	int i;

	if (object->name_size > 100) {
		printf(",%d-bytes", object->name_size);
		return;
	}
	for (i = 0; i < object->name_size; i++)
		printf("%s%c", i ? "" : ",", name[i] ?: '@');
}

static void print_descriptor(const struct subject *subject, const struct offcpu_descriptor *object,
			     const char *name)
{
	static const char *const flags[32] = {
		[0] = "read",	    "write",	 "ready",  "eof",   "hidden",	  [8] = "path",
		"deleted",	    "truncated", NULL,	   NULL,    "relative",	  "no-path",
		[16] = "listening", "accepted",	 "opened", "bound", "connecting", "sent-last",
	};
	bool is_opened = object->flags & OFFCPU_FD_OPENED;
	char text[INET6_ADDRSTRLEN];
	int i;

	printf(" %s", object->fd == subject->fd ? "own" : "fd");
	for (i = 0; i < 32; i++)
		if (object->flags >> i & 1 && flags[i])
			printf(",%s", flags[i]);
	print_name(object, name);
	if (object->flags & OFFCPU_FD_MOUNT_ROOT)
		printf(",mount=%d", object->mount_root);
	if (object->flags & OFFCPU_FD_TASK_ROOT)
		printf(",root=%d", object->task_root);
	if (inet_ntop(object->family, is_opened ? object->peer_address : object->local_address,
		      text, sizeof(text)))
		printf(",%s:%d", text, is_opened ? object->peer_port : object->local_port);
	if (object->peer_pid)
		printf(",peer=%s", object->peer_pid == (__u32)getpid() ? "parent" : "unknown");
}

static void print_fields(const struct subject *subject, const char *at, const char *end);

static void print_from_memory(const struct subject *subject,
			      const struct offcpu_needs_memory *needs)
{
	static struct offcpu_describe request;
	char path[32];
	int i, memory;

	snprintf(path, sizeof(path), "/proc/%d/mem", subject->tid);
	memory = must(open(path, O_RDONLY));
	for (i = 0; i < 2; i++)
		if (needs->address[i])
			must(pread(memory, request.memory[i], needs->size, needs->address[i]));
	request.tid = getpid();
	if (!ioctl(subject->device, OFFCPU_IOC_DESCRIBE, &request) || errno != ESRCH)
		errx(1, "a thread that is not traced was described");
	request.tid = subject->tid;
	request.switches = needs->switches - 1;
	if (!ioctl(subject->device, OFFCPU_IOC_DESCRIBE, &request) || errno != ESTALE)
		errx(1, "a thread that has run was described");
	request.switches++;
	must(ioctl(subject->device, OFFCPU_IOC_DESCRIBE, &request));
	print_fields(subject, (char *)request.fields, (char *)request.fields + request.size);
}

static void print_fields(const struct subject *subject, const char *at, const char *end)
{
	const struct offcpu_field *field;
	const struct offcpu_set *set;
	const void *contents;

	for (; at < end; at += field->size) {
		field = (const void *)at;
		contents = field + 1;
		set = contents;
		if (field->id == OFFCPU_FIELD_ARGUMENTS && field->detail)
			printf(" restarted=%d", field->detail);
		else if (field->id == OFFCPU_FIELD_DESCRIPTOR)
			print_descriptor(subject, contents, (const char *)contents + field->detail);
		else if (field->id == OFFCPU_FIELD_SET)
			printf(" set=%u%s", set->size, set->flags & OFFCPU_SET_PARTIAL ? "+" : "");
		else if (field->id == OFFCPU_FIELD_FAULT)
			printf(" fault=%llx", *(const __u64 *)contents);
		else if (field->id == OFFCPU_FIELD_BLOCK_IO)
			printf(" block-io");
		else if (field->id == OFFCPU_FIELD_NEEDS_MEMORY)
			print_from_memory(subject, contents);
	}
}

/* The subject's sleep that covers @time, among the records from @at to @end. */
static void print_wait(const struct subject *subject, const char *at, const char *end, __u64 time)
{
	const struct offcpu_record *record;
	const struct offcpu_wait *wait;

	for (; at < end; at += record->size) {
		record = (const void *)at;
		wait = (const void *)(record + 1);
		if (record->type != OFFCPU_RECORD_WAIT || record->task.tid != (__u32)subject->tid ||
		    record->time_ns < time || record->time_ns - wait->duration_ns > time)
			continue;
		printf("%s", wait->flags & OFFCPU_WAIT_OBJECTS_LOST ? " lost" : " wait");
		print_fields(subject, (const char *)(wait + 1), at + record->size);
	}
}

#endif
