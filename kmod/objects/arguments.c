// SPDX-License-Identifier: GPL-2.0
/* Finds the descriptors or the path that a call names: in its registers, or in its thread's memory. */
#include "arch/user.h"
#include "arguments.h"
#include "descriptor.h"
#include "epoll.h"
#include "files.h"
#include "held.h"
#include "stacks/user_memory.h"

enum memory_result {
	MEMORY_COPIED,
	MEMORY_MISSING,
	MEMORY_REQUESTED, /* the reader must copy it */
};

/* Fills collector->memory with @size bytes from each address, or with zeros for an address of 0. */
static enum memory_result get_memory(struct collector *collector, u64 first, u64 second, u32 size)
{
	struct offcpu_needs_memory needs = { collector->switches, { first, second }, size };
	bool copied = true, signal;
	unsigned int i;

	if (!collector->is_capture && !collector->has_memory && size && (first || second)) {
		record_add_field(&collector->out, OFFCPU_FIELD_NEEDS_MEMORY, 0, &needs,
				 sizeof(needs));
		return MEMORY_REQUESTED;
	}
	for (i = 0; i < ARRAY_SIZE(needs.address); i++) {
		if (!needs.address[i]) {
			memset(collector->memory[i], 0, size);
		} else if (collector->is_capture && size) {
			signal = compat_set_fault_signal(false);
			copied &= user_copy(collector->memory[i], needs.address[i], size) == size;
			compat_set_fault_signal(signal);
		}
	}
	return copied ? MEMORY_COPIED : MEMORY_MISSING;
}

static bool add_file(struct collector *collector, int fd, const struct file *file, u32 wanted)
{
	return descriptor_add(collector, fd, file, descriptor_flags(collector, file, wanted));
}

static void add_one(struct collector *collector, int fd, u32 wanted)
{
	const struct file *file = held_file(collector, fd);

	if (file)
		add_file(collector, fd, file, wanted);
}

/* Adds both files or neither. The reader would take a single one for the side that waited. */
static void add_pair(struct collector *collector, int source, int target)
{
	const struct file *from = held_file(collector, source), *to = held_file(collector, target);
	u32 size = collector->out.size;

	if (from && to &&
	    !(add_file(collector, source, from, OFFCPU_FD_READ) &&
	      add_file(collector, target, to, OFFCPU_FD_WRITE)))
		collector->out.size = size;
}

/* A member whose number now belongs to another file is left out. */
static void examine_polled(struct collector *collector, struct set *set, int fd, u32 wanted)
{
	const struct file *file = files_find(collector, fd);

	if (file && held_is_polled(&collector->polled, file))
		set_consider(collector, set, fd, file, wanted);
	else if (fd >= 0)
		set->summary.flags |= OFFCPU_SET_PARTIAL;
	set->summary.examined++;
}

static void add_polled(struct collector *collector, struct set *set)
{
	if (set->summary.examined < set->summary.size || !held_found_all_polled(&collector->polled))
		set->summary.flags |= OFFCPU_SET_PARTIAL;
	set_add(collector, set);
}

static noinline void add_poll(struct collector *collector, u64 address, u32 nfds)
{
	const struct pollfd *fds = (const struct pollfd *)collector->memory[0];
	u32 count = min_t(u32, nfds, OFFCPU_MAX_EXAMINED), i;
	enum memory_result result = get_memory(collector, address, 0, count * sizeof(*fds));
	struct set set = { .summary.size = nfds };

	BUILD_BUG_ON(OFFCPU_MAX_EXAMINED * sizeof(*fds) > OFFCPU_MAX_MEMORY_SIZE);
	if (result == MEMORY_REQUESTED)
		return;
	held_read_polled(collector);
	for (i = 0; result == MEMORY_COPIED && address && i < count; i++)
		examine_polled(collector, &set, fds[i].fd, set_wanted(fds[i].events));
	add_polled(collector, &set);
}

/* On a little-endian machine the bitmaps are the same bytes for 32-bit and 64-bit processes. */
static noinline void add_select(struct collector *collector, u32 nfds, u64 readers, u64 writers)
{
	const unsigned long *reading = (const unsigned long *)collector->memory[0];
	const unsigned long *writing = (const unsigned long *)collector->memory[1];
	u32 bits = min_t(u32, nfds, OFFCPU_MAX_MEMORY_SIZE * BITS_PER_BYTE), fd, wanted;
	enum memory_result result = get_memory(collector, readers, writers,
					       DIV_ROUND_UP(bits, BITS_PER_BYTE));
	struct set set = { .count = 0 };

	if (result == MEMORY_REQUESTED)
		return;
	held_read_polled(collector);
	for (fd = 0; result == MEMORY_COPIED && fd < bits; fd++) {
		if (!(reading[BIT_WORD(fd)] | writing[BIT_WORD(fd)])) {
			fd |= BITS_PER_LONG - 1;
			continue;
		}
		wanted = (test_bit(fd, reading) ? OFFCPU_FD_READ : 0) |
			 (test_bit(fd, writing) ? OFFCPU_FD_WRITE : 0);
		if (wanted && set.summary.size++ < OFFCPU_MAX_EXAMINED)
			examine_polled(collector, &set, fd, wanted);
	}
	if (result != MEMORY_COPIED || bits < nfds)
		set.summary.flags |= OFFCPU_SET_PARTIAL;
	add_polled(collector, &set);
}

static noinline void add_epoll(struct collector *collector, int fd)
{
	const struct file *file = held_file(collector, fd);
	struct set set = { .count = 0 };

	if (file && epoll_examine(collector, file, &set))
		set_add(collector, &set);
}

static void add_socketcall(struct collector *collector, u32 call, u64 address)
{
	enum call_kind kind = calls_socketcall_kind(call);

	if (kind != CALL_NONE && address &&
	    get_memory(collector, address, 0, sizeof(int)) == MEMORY_COPIED)
		add_one(collector, *(const int *)collector->memory[0],
			kind == CALL_READ ? OFFCPU_FD_READ : OFFCPU_FD_WRITE);
}

/* The arguments and a path always fit. The module reads no sleeper's memory, so the reader copies that. */
static noinline void add_path(struct collector *collector, int folder, u64 address)
{
	struct offcpu_path *path = record_next(&collector->out);
	char *text = (char *)(path + 1);
	u32 size = 0, padded;
	bool signal;

	if ((s64)address <= 0)
		return;
	*path = (struct offcpu_path){ collector->is_capture ? 0 : address, folder };
	if (collector->is_capture) {
		signal = compat_set_fault_signal(false);
		size = user_copy_string(text, address, OFFCPU_MAX_PATH_SIZE);
		compat_set_fault_signal(signal);
	}
	padded = round_up(size, 8);
	memset(text + size, 0, padded - size);
	record_close_field(&collector->out, OFFCPU_FIELD_PATH, size, sizeof(*path) + padded);
}

static void add_descriptors(struct collector *collector)
{
	const u64 *arguments = collector->arguments;

	switch (collector->call) {
	case CALL_READ:
		add_one(collector, arguments[0], OFFCPU_FD_READ);
		break;
	case CALL_WRITE:
		add_one(collector, arguments[0], OFFCPU_FD_WRITE);
		break;
	case CALL_OTHER:
		add_one(collector, arguments[0], 0);
		break;
	case CALL_SENDFILE:
		add_pair(collector, arguments[1], arguments[0]);
		break;
	case CALL_SPLICE:
		add_pair(collector, arguments[0], arguments[2]);
		break;
	case CALL_TEE:
		add_pair(collector, arguments[0], arguments[1]);
		break;
	case CALL_POLL:
		add_poll(collector, arguments[0], arguments[1]);
		break;
	case CALL_SELECT:
		add_select(collector, arguments[0], arguments[1], arguments[2]);
		break;
	case CALL_EPOLL:
		add_epoll(collector, arguments[0]);
		break;
	case CALL_SOCKETCALL:
		add_socketcall(collector, arguments[0], arguments[1]);
		break;
	default:
		break;
	}
}

bool arguments_add_descriptors(struct collector *collector)
{
	if (collector->call == CALL_PATH)
		add_path(collector, AT_FDCWD, collector->arguments[0]);
	else if (collector->call == CALL_PATH_AT)
		add_path(collector, collector->arguments[0], collector->arguments[1]);
	else if (collector->call != CALL_ASYNC_IO)
		return files_freeze(collector, add_descriptors);
	return true;
}
