/* SPDX-License-Identifier: GPL-2.0 */
/* A made-up process, with a root folder of its own, whose files a test writes and damages. */
#ifndef SPECIMEN_H
#define SPECIMEN_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The reader has a function of this name. */
#undef fail

#include "name/stacks.h"

/* Above any pid_max, so that /proc knows nothing of it. */
#define SPECIMEN_PID 5000000
#define SPECIMEN_CODE 0x10000000ULL
#define SPECIMEN_CODE_SIZE 0x1000000ULL
#define SPECIMEN_STACK 0x7f000000ULL

struct specimen {
	char folder[32];
	int root;
	struct processes processes;
	struct user_stacks stacks;
	uint64_t stack; /* its address; SPECIMEN_STACK at first */
	uint64_t random;
};

/* The state of each case is a specimen, and its folder is the current one. */
int specimen_set_up(void **state);
int specimen_tear_down(void **state);
#define specimen_test(name) \
	cmocka_unit_test_setup_teardown(name, specimen_set_up, specimen_tear_down)

/* A program of tests/stacks.mk. */
struct buffer specimen_program(const char *name);
/* Makes a new file. */
void specimen_write(const char *path, const void *bytes, size_t size);

/* Forgets all, and starts the process again with generated code at SPECIMEN_CODE. */
struct process *specimen_restart(struct specimen *specimen);
/* Maps the whole of a file at SPECIMEN_CODE, as perf would report it. */
void specimen_map(struct specimen *specimen, uint32_t pid, const char *path);
/* The stack of a thread at @pc, whose stack pointer and frame pointer point to @words. */
struct stack *specimen_stack(struct specimen *specimen, uint32_t pid, uint64_t pc,
			     const void *words, size_t size, bool narrow);

/* The same sequence in every run. */
uint64_t specimen_random(struct specimen *specimen, uint64_t limit);
/* Overwrites a few places with values that parsers get wrong. */
void specimen_damage(struct specimen *specimen, char *bytes, size_t size);

/* The address sanitizer's. gcc ships no header for it. */
size_t __sanitizer_get_current_allocated_bytes(void);

size_t specimen_take_warnings(void);
/* There must be one warning, with this in it. */
void specimen_expect_warning(const char *part);

#endif
