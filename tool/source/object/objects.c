// SPDX-License-Identifier: GPL-2.0
/* Each kind of object has a function that returns the kind, and leaves its name in objects->name or in the event. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "source/object/futex.h"
#include "source/object/objects.h"
#include "source/object/socket.h"
#include "symbolize/name/syscall.h"
#include "symbolize/name/variable.h"

#define MAX_CACHED_NAMES 4096

static struct process *process_of(struct objects *objects, const struct decoded *record)
{
	return processes_get(objects->processes, record->header);
}

/* The path's start is "..." where the mount or the first folders are not known. */
static void add_path(struct objects *objects, struct event *event, const struct decoded *record,
		     const struct descriptor *file)
{
	const struct offcpu_descriptor *info = file->info;
	size_t skipped = min_u64(info->flags & OFFCPU_FD_TASK_ROOT ? info->task_root :
								     info->mount_root,
				 info->name_size);
	bool has_root = (info->flags & (OFFCPU_FD_MOUNT_ROOT | OFFCPU_FD_RELATIVE |
					OFFCPU_FD_TRUNCATED)) == OFFCPU_FD_MOUNT_ROOT;
	char *root = has_root ? xasprintf("%.*s", (int)min_u64(info->mount_root, info->name_size),
					  file->name) :
				NULL;
	const struct mount *mount = mounts_find(&objects->mounts, process_of(objects, record),
						info->device, root);
	const char *start = info->flags & OFFCPU_FD_TASK_ROOT ? "" : mount->point;

	if (!start || info->flags & OFFCPU_FD_TRUNCATED ||
	    !(info->flags & (OFFCPU_FD_TASK_ROOT | OFFCPU_FD_MOUNT_ROOT))) {
		start = "...";
		skipped = 0;
	}
	if (info->flags & OFFCPU_FD_NO_PATH)
		buffer_printf(&objects->name, "inode %" PRIu64, (uint64_t)info->inode);
	else
		buffer_printf(&objects->name, "%s%.*s", start, (int)(info->name_size - skipped),
			      file->name + skipped);
	buffer_add_string(&objects->name, objects->name.size ? "" : "/");
	buffer_add_string(&objects->name, info->flags & OFFCPU_FD_DELETED ? " (deleted)" : "");
	if (S_ISREG(info->mode) || S_ISDIR(info->mode))
		event->object.device = mount->device;
	free(root);
}

static void add_pathless(struct buffer *name, const struct descriptor *descriptor)
{
	const struct offcpu_descriptor *info = descriptor->info;

	if (info->flags & OFFCPU_FD_HIDDEN)
		buffer_add_string(name, OFFCPU_HIDDEN_COMM);
	else if (S_ISSOCK(info->mode))
		socket_name(name, descriptor);
	else if (info->name_size && !S_ISFIFO(info->mode))
		buffer_printf(name, "%.*s", info->name_size, descriptor->name);
	else
		buffer_printf(name, "%s:[%" PRIu64 "]", S_ISFIFO(info->mode) ? "pipe" : "inode",
			      (uint64_t)info->inode);
}

/* Such a name depends on nothing but the descriptor's bytes, which its name follows in the record. */
static const char *name_pathless(struct objects *objects, const struct descriptor *descriptor)
{
	size_t size = descriptor->name + descriptor->info->name_size -
		      (const char *)descriptor->info;
	struct map *names = &objects->profile->descriptor_names;
	const char **name;

	if (names->count == MAX_CACHED_NAMES)
		map_clear(names);
	name = map_get(names, descriptor->info, size, sizeof(*name), NULL);
	if (!*name) {
		add_pathless(&objects->name, descriptor);
		*name = profile_object_name(objects->profile, buffer_string(&objects->name));
	}
	return *name;
}

static const char *name_descriptor(struct objects *objects, struct event *event,
				   const struct decoded *record,
				   const struct descriptor *descriptor)
{
	const struct offcpu_descriptor *info = descriptor->info;

	if (info->flags & (OFFCPU_FD_PATH | OFFCPU_FD_NO_PATH) &&
	    !(info->flags & OFFCPU_FD_HIDDEN) && !S_ISSOCK(info->mode))
		add_path(objects, event, record, descriptor);
	else
		event->object.name = name_pathless(objects, descriptor);
	if (S_ISSOCK(info->mode))
		return "socket";
	if (S_ISFIFO(info->mode))
		return "pipe";
	return S_ISCHR(info->mode) || S_ISBLK(info->mode) ? "device" : "file";
}

static const char *describe_descriptors(struct objects *objects, struct event *event,
					const struct decoded *record)
{
	const struct descriptor *chosen = choose_descriptor(record, event->kernel,
							    &event->evidence);

	if (!chosen)
		return NULL;
	/* A subscriber also reads from a connection that it opened, and may do so for days. */
	if (event->open_start && event->open_end && event_has_evidence(event, EVIDENCE_ANSWER) &&
	    !(chosen->info->flags & (OFFCPU_FD_SENT_LAST | OFFCPU_FD_CONNECTING)))
		event->evidence = EVIDENCE_DATA;
	/* A server that waits for requests is not held up by one client that has gone. */
	if (!event_has_evidence(event, EVIDENCE_REQUEST))
		event->network = network_part_name(socket_stall(chosen->info));
	/* The other end may be on this machine, but the question has not reached it. */
	if (socket_stall(chosen->info) == NETWORK_GONE) {
		event->holder = (struct task){ 0 };
		event->needs_holder = false;
		event->relation = event->note = NULL;
	}
	/*
	 * On PREEMPT_RT timers expire in a softirq, where packets arrive too. A blocking read proves
	 * nothing, because before 4.14 its data can bypass the socket's queue.
	 */
	event->timed_out = record->set && !(record->set->flags & OFFCPU_SET_PARTIAL) &&
			   event->has_waker && event->waker.kind == OFFCPU_WAKER_SOFTIRQ &&
			   event_has_evidence(event, EVIDENCE_ANSWER) &&
			   !(chosen->info->flags & OFFCPU_FD_READY);
	event->object.identity = descriptor_identity(chosen->info);
	return name_descriptor(objects, event, record, chosen);
}

/* Without perf's records, what is mapped there now may not be what was mapped at the fault. */
static const char *describe_fault(struct objects *objects, struct event *event,
				  const struct decoded *record)
{
	const struct mapping *mapping;
	struct process *process;
	struct file_id id;

	if (!objects->processes->has_sideband)
		return NULL;
	process = process_of(objects, record);
	mapping = mappings_find(&process->files, *record->fault);
	if (!mapping || !mapping->file)
		return NULL;
	id = mapping->file->id;
	event->object.device =
		mounts_find(&objects->mounts, process, makedev(id.major, id.minor), NULL)->device;
	event->object.identity = (struct identity){
		IDENTITY_INODE, .inode = { id.inode, makedev(id.major, id.minor) }
	};
	buffer_add_string(&objects->name, mapping->file->path);
	return "file";
}

static const struct task *waking_task(const struct event *event)
{
	return event->has_waker && event->waker.kind == OFFCPU_WAKER_TASK ? &event->waker.task :
									    NULL;
}

/* The child wakes its parent as it exits. Any other waker has only sent a signal. */
static const char *describe_child(struct objects *objects, const struct event *event)
{
	const struct task *waker = waking_task(event);
	const struct process *process = waker ? processes_find(objects->processes, waker->pid) :
						NULL;

	if (event->holder.comm && relation_find(event->relation) != RELATION_CHILDREN)
		buffer_add_string(&objects->name, event->holder.comm);
	else if (process && process->parent_pid == event->task.pid)
		buffer_add_string(&objects->name, waker->comm);
	return objects->name.size ? "child" : NULL;
}

static const char *describe_join(struct objects *objects, struct event *event,
				 const struct decoded *record)
{
	struct task thread = event->waker.task;

	if (record->joined)
		task_from_record(&thread, record->joined);
	event->evidence = EVIDENCE_JOIN;
	buffer_printf(&objects->name, "thread %s", thread.comm);
	return "child";
}

static const char *describe_futex(struct objects *objects, struct event *event,
				  const struct decoded *record, const struct futex_call *futex)
{
	if (futex->use == FUTEX_USE_JOIN)
		return describe_join(objects, event, record);
	if (futex->use == FUTEX_USE_CONDITION)
		event->evidence = EVIDENCE_CONDITION;
	event->object.identity = (struct identity){ IDENTITY_ADDRESS, .address = futex->address };
	if (!name_variable(&objects->name, &objects->processes->binaries,
			   process_of(objects, record), futex->address))
		buffer_printf(&objects->name, "futex 0x%" PRIx64, futex->address);
	return "lock";
}

/* An io_uring worker serves the requests on files that would block. Sockets are polled instead. */
static bool is_ring_worker(const struct task *task)
{
	return task->comm && starts_with(task->comm, "iou-wrk-");
}

/*
 * A ring's requests are private to the kernel, but the waker shows what has completed. Some requests
 * end in a kernel worker, as writes that change metadata and reads through dm-crypt do. Such a
 * waker counts only if the thread has sent more to block devices since its last recorded wait here.
 */
static bool is_block_io(struct objects *objects, const struct event *event,
			const struct decoded *record)
{
	const struct task *waker = waking_task(event);
	uint64_t *bytes = map_get(&objects->rings, &event->task.tid, sizeof(event->task.tid),
				  sizeof(*bytes), NULL),
		 before = *bytes;

	*bytes = record->block_io->read_bytes + record->block_io->write_bytes;
	if (record->waker && record->waker->flags & OFFCPU_WAKER_BLOCK_IO)
		return true;
	return waker && (is_ring_worker(waker) ||
			 (*bytes != before && waker->comm && starts_with(waker->comm, "kworker/")));
}

static bool waits_for_child(const struct decoded *record)
{
	static const char *const calls[] = { "wait4", "waitid", "waitpid", "vfork" };
	size_t i = 0;

	while (i < ARRAY_SIZE(calls) && !syscall_is(record->syscall, calls[i]))
		i++;
	return i < ARRAY_SIZE(calls);
}

/* The reader has completed the relative path of an open wait. That of any other lacks its start. */
static const char *describe_path(struct objects *objects, const struct decoded *record)
{
	const char *text = (const char *)(record->path + 1);

	buffer_printf(&objects->name, "%s%.*s%s", *text == '/' ? "" : ".../",
		      (int)record->path_size, text,
		      record->path_size == OFFCPU_MAX_PATH_SIZE ? "..." : "");
	return "file";
}

/* arm64 has no pause(). Its C library calls ppoll() on nothing, with no timeout. */
static bool polls_only_to_sleep(const struct event *event, const struct decoded *record)
{
	return record->set && !record->set->size && !record->set->flags &&
	       !strstr(event->syscall ?: "", "epoll") &&
	       !(syscall_is(record->syscall, "ppoll") && record->arguments &&
		 !record->arguments[2]);
}

static const char *describe(struct objects *objects, struct event *event,
			    const struct decoded *record)
{
	struct futex_call futex;

	if (record->fault)
		return describe_fault(objects, event, record);
	if (record->path && record->path_size)
		return describe_path(objects, record);
	if (record->nr_descriptors && !record->block_io)
		return describe_descriptors(objects, event, record);
	if (record->block_io && is_block_io(objects, event, record))
		event->evidence = EVIDENCE_BLOCK_IO;
	else if (polls_only_to_sleep(event, record))
		event->evidence = EVIDENCE_TIMER;
	/* In any other state, the thread waits for the kernel and not for what it asked for. */
	if (event->state != OFFCPU_STATE_S && !syscall_is(record->syscall, "vfork"))
		return NULL;
	futex = futex_call_of(record);
	if (futex.use)
		return describe_futex(objects, event, record, &futex);
	return waits_for_child(record) ? describe_child(objects, event) : NULL;
}

static void describe_holder(struct objects *objects, struct event *event,
			    const struct holder *holder)
{
	if (*holder->task.comm || holder->task.tid)
		task_from_record(&event->holder, &holder->task);
	event->needs_holder = holder->is_needed && event->holder.comm;
	if (holder->relation && holder->relation < NR_RELATIONS)
		event->relation = intern_constant(relations[holder->relation].name);
	if (*holder->note)
		event->note = intern_name_n(holder->note,
					    strnlen(holder->note, sizeof(holder->note)));
}

void objects_describe(struct objects *objects, struct event *event, const struct decoded *record)
{
	const char *kind;

	if (event->state == OFFCPU_STATE_R)
		return;
	if (record->holder)
		describe_holder(objects, event, record->holder);
	objects->name.size = 0;
	kind = describe(objects, event, record);
	if (event->evidence)
		event->evidence = intern_constant(event->evidence);
	if (!kind)
		return;
	event->object.kind = intern_constant(kind);
	if (!event->object.name)
		event->object.name = profile_object_name(objects->profile,
							 buffer_string(&objects->name));
}

void objects_forget_thread(struct objects *objects, uint32_t tid)
{
	uint64_t *kept = map_find(&objects->rings, &tid, sizeof(tid));

	if (kept)
		map_remove(&objects->rings, kept);
}

void objects_init(struct objects *objects, struct profile *profile, struct processes *processes)
{
	*objects = (struct objects){ profile, processes, { processes } };
}

void objects_deinit(struct objects *objects)
{
	mounts_deinit(&objects->mounts);
	map_clear(&objects->rings);
	buffer_deinit(&objects->name);
}
