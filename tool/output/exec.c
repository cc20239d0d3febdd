// SPDX-License-Identifier: GPL-2.0
/* No shell is involved: the program gets the file's name as its one argument. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output/exec.h"
#include "source/live/signals.h"
#include "util/text.h"

#define MAX_WAITING 1000
/* At first, all files of an earlier release wait. */
#define MAX_WAITING_TO_REDUCE 100000
/* The unit allows 1 GB for the recorder and this together. Past it, the reducer's allocations fail. */
#define REDUCER_MEMORY (384U << 20)

static bool can_run(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

int exec_queue_init(struct exec_queue *exec, const char *name)
{
	const char *folder = getenv("PATH") ?: "/usr/bin:/bin";
	size_t size;

	*exec = (struct exec_queue){ 0 };
	if (!name)
		return 0;
	exec->program = xstrdup(strchr(name, '/') ? name : "");
	for (; !strchr(name, '/') && *folder && !can_run(exec->program);
	     folder += size + !!folder[size]) {
		size = strcspn(folder, ":");
		free(exec->program);
		exec->program = xasprintf("%.*s/%s", (int)size, folder, name);
	}
	if (can_run(exec->program))
		return 0;
	return fail(
		"--exec: '%s' is not a program; it is run with no shell, so put any arguments in a script",
		name);
}

/* That name stays valid when an upgrade replaces the program's file. */
void exec_queue_init_reducer(struct exec_queue *exec)
{
	*exec = (struct exec_queue){ xstrdup("/proc/self/exe"), true };
}

static const char *title_of(const struct exec_queue *exec)
{
	return exec->reduces ? "offcpu-read --reduce" : exec->program;
}

void exec_queue_add(struct exec_queue *exec, const char *path)
{
	if (!exec->program)
		return;
	if (exec->count == (exec->reduces ? MAX_WAITING_TO_REDUCE : MAX_WAITING))
		warn_later("%s cannot keep up, and was not run on %s", title_of(exec), path);
	else
		*APPEND(exec->paths, exec->count) = xasprintf("%s%s", *path == '-' ? "./" : "",
							      path);
	exec_queue_poll(exec);
}

/* In a group of its own, so that Ctrl-C ends the trace and not an upload. */
static int spawn(struct exec_queue *exec)
{
	char *const plain[] = { exec->program, exec->paths[0], NULL };
	char *const reducing[] = { "offcpu-read", "--reduce", "-i", exec->paths[0], NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t ignored;
	int error;

	sigemptyset(&ignored);
	sigaddset(&ignored, SIGPIPE);
	sigaddset(&ignored, SIGXFSZ);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &ignored);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	error = posix_spawn(&exec->child, exec->program, &actions, &attributes,
			    exec->reduces ? reducing : plain, environ);
	if (!error && exec->reduces)
		prlimit(exec->child, RLIMIT_AS, &(struct rlimit){ REDUCER_MEMORY, REDUCER_MEMORY },
			NULL);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

static void drop_first(struct exec_queue *exec)
{
	free(exec->paths[0]);
	memmove(exec->paths, exec->paths + 1, --exec->count * sizeof(*exec->paths));
	exec->child = 0;
}

static void advance(struct exec_queue *exec, int flags)
{
	int error, status = 0;

	while (exec->count) {
		/* --keep or the program of --exec has deleted it. */
		if (exec->reduces && !exec->child && access(exec->paths[0], F_OK)) {
			drop_first(exec);
			continue;
		}
		error = exec->child ? 0 : spawn(exec);
		if (error)
			warn_later("cannot run %s: %s", title_of(exec), strerror(error));
		else if (!waitpid(exec->child, &status, flags))
			return;
		else if (status)
			warn_later("%s failed on %s, with status %d", title_of(exec),
				   exec->paths[0],
				   WIFEXITED(status) ? WEXITSTATUS(status) :
						       128 + WTERMSIG(status));
		drop_first(exec);
	}
}

void exec_queue_poll(struct exec_queue *exec)
{
	advance(exec, WNOHANG);
}

static void abandon(struct exec_queue *exec)
{
	if (exec->child) {
		kill(exec->child, SIGKILL);
		waitpid(exec->child, NULL, 0);
	}
	while (exec->count)
		free(exec->paths[--exec->count]);
}

void exec_queue_deinit(struct exec_queue *exec)
{
	if (exec->reduces)
		abandon(exec);
	advance(exec, WNOHANG);
	if (exec->count && stop_is_requested())
		fprintf(stderr, "offcpu-read: waiting for the program of --exec, on %zu file%s.\n",
			exec->count, plural(exec->count, "s"));
	advance(exec, 0);
	free(exec->paths);
	free(exec->program);
}
