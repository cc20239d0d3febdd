// SPDX-License-Identifier: GPL-2.0
/*
 * read_tasks READINGS DAMAGE COMMAND...: reads the tasks of COMMAND, once that has printed "ready", and prints how
 * often it saw each wait. Then it closes COMMAND's input. It needs no module.
 *
 * DAMAGE is how many words in a million are replaced as they are read.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbolize/name/call_cache.h"

static struct map counts;
static long damage;
static pid_t child;

/* A wrong word is likeliest to do harm if it looks like a right one. */
static bool read_damaged(void *to, uint64_t address, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)address, size };
	size_t words = size / sizeof(uint64_t), i;
	uint64_t word;

	if (process_vm_readv(child, &local, 1, &remote, 1, 0) != (ssize_t)size)
		return false;
	for (i = 0; i < words; i++) {
		if (random() % 1000000 >= damage)
			continue;
		memcpy(&word, (char *)to + random() % words * sizeof(word), sizeof(word));
		word ^= random() % 2 ? 0 : 1ULL << random() % 64;
		memcpy((char *)to + i * sizeof(word), &word, sizeof(word));
	}
	return true;
}

static void count_wait(struct task_reading *reading, const struct task_wait *wait)
{
	static const char *const states[] = { "waits", "runnable", "in-thread", "raced" };
	const struct frame *frame = wait->stack->frames;
	struct buffer line = { 0 };

	buffer_printf(&line, "%s\t%s\t%s\t%d\t%#llx\t", states[wait->state], wait->reason,
		      wait->evidence ?: "", wait->fd, (unsigned long long)wait->address);
	for (; frame < wait->stack->frames + wait->stack->count; frame++)
		buffer_printf(&line, frame->line ? "%s:%u;" : "%s;", frame->name, frame->line);
	buffer_add_string(&line, wait->stack->truncation ? "[truncated];" : "");
	++*(uint64_t *)map_get(&counts, line.data, line.size, sizeof(uint64_t), NULL);
	buffer_deinit(&line);
}

static void pass_lines(FILE *from, const char *last)
{
	char line[4096];

	while (fgets(line, sizeof(line), from) && strcmp(line, last) != 0)
		fputs(line, stdout);
}

/* Returns its output. */
static FILE *start(char **command, int *input)
{
	int in[2], out[2];

	if (pipe(in) || pipe(out))
		err(1, "pipe");
	child = fork();
	if (!child) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		close(in[1]);
		execvp(*command, command);
		err(1, "%s", *command);
	}
	close(out[1]);
	*input = in[1];
	return fdopen(out[0], "r");
}

static void ignore_walk(void *context, const struct offcpu_walk *walk)
{
}

static struct runtime *find_runtime(struct user_stacks *stacks)
{
	struct process *process;
	struct runtime **runtime;
	size_t i;

	user_stacks_use_runtimes(stacks, (struct walk_sink){ ignore_walk });
	processes_read(stacks->processes, child);
	process = processes_find(stacks->processes, child);
	if (!process || !process->code.count)
		errx(1, "the command has ended");
	binary_image(&stacks->processes->binaries, process->code.items->binary);
	call_cache_get(stacks, process);
	for (i = 0; (runtime = map_next(&stacks->runtimes.polled, &i));)
		if ((*runtime)->type->ops.read_tasks)
			return *runtime;
	errx(1, "the command has no runtime with tasks");
}

int main(int argc, char **argv)
{
	static struct processes processes;
	static struct user_stacks stacks;
	struct task_reading reading = { &processes.binaries, .add = count_wait };
	struct runtime *runtime;
	const uint64_t *count;
	size_t position = 0;
	FILE *output;
	int input;

	if (argc < 4)
		errx(2, "usage: read_tasks READINGS DAMAGE COMMAND...");
	output = start(argv + 3, &input);
	pass_lines(output, "ready\n");
	user_stacks_init(&stacks, &processes, true);
	runtime = find_runtime(&stacks);
	while (reading.time_ns++ < strtoull(argv[1], NULL, 10)) {
		remote_set_round(&runtime->remote, reading.time_ns);
		runtime->remote.is_lost = false;
		runtime->type->ops.read_tasks(runtime, &reading);
		damage = strtol(argv[2], NULL, 10);
		remote_test_memory = damage ? read_damaged : NULL;
	}
	close(input);
	pass_lines(output, "");
	fclose(output);
	waitpid(child, NULL, 0);
	while ((count = map_next(&counts, &position)))
		printf("wait\t%llu\t%s\n", (unsigned long long)*count,
		       (const char *)map_key(count));
	processes_deinit(&processes);
	user_stacks_deinit(&stacks);
	return 0;
}
