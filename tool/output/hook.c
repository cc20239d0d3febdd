// SPDX-License-Identifier: GPL-2.0
/* No shell is involved: the program gets the file's name as its one argument. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output/hook.h"

#define MAX_WAITING 1000

static bool can_run(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

int hook_init(struct hook *hook, const char *name)
{
	const char *folder = getenv("PATH") ?: "/usr/bin:/bin";
	size_t size;

	*hook = (struct hook){ 0 };
	if (!name)
		return 0;
	hook->program = xstrdup(strchr(name, '/') ? name : "");
	for (; !strchr(name, '/') && *folder && !can_run(hook->program);
	     folder += size + !!folder[size]) {
		size = strcspn(folder, ":");
		free(hook->program);
		hook->program = xasprintf("%.*s/%s", (int)size, folder, name);
	}
	if (can_run(hook->program))
		return 0;
	return fail(
		"--exec: '%s' is not a program; it is run with no shell, so put any arguments in a script",
		name);
}

void hook_add(struct hook *hook, const char *path)
{
	if (!hook->program)
		return;
	if (hook->count == MAX_WAITING)
		warn_later("%s cannot keep up, and was not run on %s", hook->program, path);
	else
		*APPEND(hook->paths, hook->count) = xasprintf("%s%s", *path == '-' ? "./" : "",
							      path);
	hook_poll(hook);
}

/* In a group of its own, so that Ctrl-C ends the trace and not an upload. */
static int spawn(struct hook *hook)
{
	char *const arguments[] = { hook->program, hook->paths[0], NULL };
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
	error = posix_spawn(&hook->child, hook->program, &actions, &attributes, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

static void drop_first(struct hook *hook)
{
	free(hook->paths[0]);
	memmove(hook->paths, hook->paths + 1, --hook->count * sizeof(*hook->paths));
	hook->child = 0;
}

static void advance(struct hook *hook, int flags)
{
	int error, status = 0;

	while (hook->count) {
		error = hook->child ? 0 : spawn(hook);
		if (error)
			warn_later("cannot run %s: %s", hook->program, strerror(error));
		else if (!waitpid(hook->child, &status, flags))
			return;
		else if (status)
			warn_later("%s failed on %s, with status %d", hook->program, hook->paths[0],
				   WIFEXITED(status) ? WEXITSTATUS(status) :
						       128 + WTERMSIG(status));
		drop_first(hook);
	}
}

void hook_poll(struct hook *hook)
{
	advance(hook, WNOHANG);
}

void hook_deinit(struct hook *hook)
{
	advance(hook, 0);
	free(hook->paths);
	free(hook->program);
}
