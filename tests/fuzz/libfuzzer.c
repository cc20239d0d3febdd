// SPDX-License-Identifier: GPL-2.0
/*
 * Gives libFuzzer the target that $TARGET names, with its seeds in corpus/. It ends after
 * $CPU_SECONDS, because libFuzzer's own limit counts the time that a busy machine takes away.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libfuzzer.h"
#include "target.h"

static const struct target *target;
static uint64_t limit_ns;

static void write_seeds(void)
{
	struct buffer input = { 0 };
	char name[32];
	size_t i;

	for (i = 0; target->seed(i, &input); i++, input.size = 0) {
		snprintf(name, sizeof(name), "corpus/seed%zu", i);
		write_file(name, input.data, input.size);
	}
	buffer_deinit(&input);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = getenv("TARGET") ?: "";
	size_t i = 0;

	while (targets[i] && strcmp(targets[i]->name, name) != 0)
		i++;
	if (!targets[i])
		errx(2, "there is no target '%s'; docs/testing.md lists them", name);
	target = targets[i];
	limit_ns = strtoull(getenv("CPU_SECONDS") ?: "", NULL, 10) * NS_PER_S;
	write_seeds();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
	static unsigned long runs, understood;

	understood += target_run(target, input, size);
	if (++runs % 64 || clock_ns(CLOCK_PROCESS_CPUTIME_ID) < limit_ns)
		return 0;
	/* libFuzzer has stopped looking for leaks by now: interned texts look like some. */
	__lsan_do_leak_check();
	dprintf(STDOUT_FILENO,
		"%s: %llu s of CPU time, %lu executions, %lu understood, no finding\n",
		target->name, clock_ns(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_S, runs, understood);
	_exit(0);
}
