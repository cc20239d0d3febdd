// SPDX-License-Identifier: GPL-2.0
/*
 * ring_waits PATH: waits in io_uring for direct reads of a file: one after the other, with pauses,
 * and several at once. Then it waits for a client that never comes.
 */
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "workload.h"

#define READS 8
#define READ_SIZE 4096

static struct io_uring_params layout;
static struct io_uring_sqe *requests;
static char *queues;
static int ring;

static __u32 *word(__u32 offset)
{
	return (__u32 *)(queues + offset);
}

static void add_request(struct io_uring_sqe request)
{
	__u32 tail = *word(layout.sq_off.tail), index = tail % layout.sq_entries;

	requests[index] = request;
	word(layout.sq_off.array)[index] = index;
	__atomic_store_n(word(layout.sq_off.tail), tail + 1, __ATOMIC_RELEASE);
}

static __always_inline void submit_and_wait(long count)
{
	if (inline_syscall(SYS_io_uring_enter, ring, count, 1, IORING_ENTER_GETEVENTS, 0) < 0)
		errx(1, "io_uring_enter failed");
	++*word(layout.cq_off.head);
}

static void add_read(int fd, long number)
{
	static char block[READ_SIZE] __attribute__((aligned(READ_SIZE)));

	add_request((struct io_uring_sqe){ .opcode = IORING_OP_READ,
					   .fd = fd,
					   .off = number * READ_SIZE,
					   .addr = (long)block,
					   .len = READ_SIZE });
}

static FRAME void await_block(long submitted)
{
	submit_and_wait(submitted);
}

static FRAME void await_client(int fd)
{
	struct __kernel_timespec timeout = { 0, 500 * MS };

	add_request((struct io_uring_sqe){
		.opcode = IORING_OP_POLL_ADD, .fd = fd, .poll_events = POLLIN });
	add_request((struct io_uring_sqe){
		.opcode = IORING_OP_TIMEOUT, .addr = (long)&timeout, .len = 1 });
	submit_and_wait(2);
}

int main(int argc, char **argv)
{
	int file = argc > 1 ? open(argv[1], O_RDONLY | O_DIRECT) : -1,
	    listener = socket(AF_INET, SOCK_STREAM, 0), i;

	ring = syscall(SYS_io_uring_setup, 8, &layout);
	if (ring < 0)
		err(77, "io_uring_setup");
	queues = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, ring,
		      IORING_OFF_SQ_RING);
	requests = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, ring,
			IORING_OFF_SQES);
	if (file < 0 || queues == MAP_FAILED || requests == MAP_FAILED || listen(listener, 1))
		err(1, "setting up");
	/* A filesystem's first direct read also waits for a new kernel thread. */
	add_read(file, 0);
	submit_and_wait(1);
	for (i = 0; i < 2 * READS; i++) {
		add_read(file, i);
		await_block(1);
		if (i >= READS)
			sleep_for(5 * MS);
	}
	/* Not next to each other, or the kernel would merge them. */
	for (i = 0; i < READS; i++)
		add_read(file, 2L * i);
	for (i = 0; i < READS; i++)
		await_block(i ? 0 : READS);
	await_client(listener);
	return 0;
}
