/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a running process's memory, which may be gone, stuck or hostile. */
#ifndef SYMBOLIZE_RUNTIME_REMOTE_H
#define SYMBOLIZE_RUNTIME_REMOTE_H

#include <sys/uio.h>

#include "util/map.h"

#define REMOTE_PAGE 4096
#define REMOTE_MAX_WORDS 1024

/* To set one up, zero it and set its PID. */
struct remote {
	uint32_t pid;
	uint64_t round; /* what is read is kept until this changes */
	uint64_t failures; /* grows with each read that fails */
	uint64_t work; /* in this round */
	bool is_lost; /* the process is gone, is stuck, refuses us, or has taken too much work */
	bool is_gone;
	bool has_waited; /* for the mmap lock, in this round */
	struct map pages;
};

/* If a fuzzer sets this, it stands for every process. */
extern bool (*remote_test_memory)(void *to, uint64_t address, size_t size);

void remote_set_round(struct remote *remote, uint64_t round);
/* Drops what has been read. */
void remote_forget(struct remote *remote);
void remote_deinit(struct remote *remote);

/* Gives zeros if it fails. */
bool remote_read(struct remote *remote, uint64_t address, void *to, size_t size);
/* Reads up to REMOTE_MAX_WORDS scattered words anew, in one system call. */
bool remote_read_words(struct remote *remote, const uint64_t *addresses, uint64_t *words,
		       size_t count);
/* The same for parts of any size, which are read in their order and laid end to end. */
bool remote_read_parts(struct remote *remote, const struct iovec *parts, size_t count, void *to);
/* Reads a string of under @size bytes, or gives an empty one. */
const char *remote_string(struct remote *remote, uint64_t address, char *text, size_t size);

static inline uint64_t remote_number(struct remote *remote, uint64_t address, size_t size)
{
	uint64_t number = 0;

	remote_read(remote, address, &number, size);
	return number;
}

static inline uint64_t remote_word(struct remote *remote, uint64_t address)
{
	return remote_number(remote, address, sizeof(uint64_t));
}

#endif
