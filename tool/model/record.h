/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the parts of one of the module's records. */
#ifndef MODEL_RECORD_H
#define MODEL_RECORD_H

#include "offcpu.h"
#include "util/util.h"

struct calls {
	const uint64_t *addresses; /* NULL if the record has none */
	size_t count;
	enum offcpu_stack_end end;
};

struct stack_copy {
	uint64_t address;
	const unsigned char *bytes; /* NULL if the record has none */
	size_t size;
	enum offcpu_stack_end end;
};

/* The reader adds this field to an open wait. No module uses IDs this high. */
#define FIELD_HOLDER 0x8000

struct holder {
	struct offcpu_task task; /* no name for none */
	uint32_t relation; /* enum relation_id */
	uint32_t is_needed; /* no other thread and no timeout can end the wait */
	char note[OFFCPU_MAX_PATH_SIZE]; /* see struct event */
};

/* An interpreter's frames. */
struct walked {
	const struct offcpu_frames *header; /* NULL if the record has none */
	size_t size; /* of the frames, which follow the header */
	enum offcpu_stack_end end;
	const struct offcpu_task *holder;
	const struct offcpu_needs_walk *needs;
};

struct descriptor {
	const struct offcpu_descriptor *info;
	const char *name; /* info->name_size bytes */
};

/* Each points into the record, or is NULL. */
struct decoded {
	const struct offcpu_record *header;
	const struct offcpu_wait *wait;
	const struct offcpu_totals *totals;
	const struct offcpu_sample *sample;
	const struct offcpu_wakeup *wakeup;
	const struct offcpu_instant *instant;
	const struct offcpu_running *running;
	const struct offcpu_sum *sum;
	const struct offcpu_longest *longest; /* of a sum */
	const struct offcpu_repeat *repeat;
	const struct offcpu_traffic *traffic;
	const uint32_t *lengths;
	size_t nr_lengths;
	const struct offcpu_request *request;
	const struct offcpu_call *call;
	const struct offcpu_disk *disk;
	const uint64_t *template; /* its own number */
	const struct offcpu_task *parent; /* of a birth */
	const char *command; /* command_size bytes */
	size_t command_size;
	const struct offcpu_task *sender;
	const struct offcpu_regs *regs;
	const struct offcpu_stack_id *stack_id; /* in place of regs and copy */
	const struct offcpu_waker *waker;
	const struct offcpu_task *preemptor;
	const struct offcpu_syscall *syscall;
	const struct offcpu_asleep *asleep;
	const uint64_t *age_ns;
	const uint64_t *cgroup;
	const char *process; /* OFFCPU_COMM_SIZE bytes */
	const struct offcpu_context *context;
	size_t nr_context;
	struct calls kernel;
	struct calls user;
	struct stack_copy copy;
	struct walked walked;

	const uint64_t *arguments; /* six */
	enum offcpu_restarted restarted;
	const struct offcpu_set *set;
	const uint64_t *fault;
	const struct offcpu_block_io *block_io;
	const struct offcpu_task *joined;
	const struct offcpu_needs_memory *needs_memory;
	const struct holder *holder;
	const struct offcpu_path *path;
	size_t path_size; /* of the text that follows it */
	const struct offcpu_lock_owner *owners[2]; /* if it is a mutex, and if it is an rwsem */
	size_t nr_entries;
	size_t nr_descriptors;
	struct descriptor descriptors[OFFCPU_MAX_DESCRIPTORS];
	const struct offcpu_queue_entry *entries[OFFCPU_MAX_QUEUE_ENTRIES];
};

/*
 * @bytes are aligned to 8 and hold at least a header. Returns false for a broken
 * record. Types and fields of a newer module are skipped.
 */
bool decode(struct decoded *out, const void *bytes, size_t size);

#endif
