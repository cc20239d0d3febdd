// SPDX-License-Identifier: GPL-2.0
/* contexts WAY...: waits in places that no ordinary call leads to, such as a signal handler. */
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "doze.h"

#define SIDE_STACK_SIZE (256 << 10)
#define FILE_SIZE 4096

static FRAME void handler(int number)
{
	doze(number == SIGUSR1 ? "signal" : "altstack");
}

static FRAME void interrupted(int number, int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	sigaction(number, &action, NULL);
	kill(getpid(), number);
}

static FRAME void in_signal(void)
{
	interrupted(SIGUSR1, 0);
}

static FRAME void on_altstack(void)
{
	/* The room above it can be read too, so that the copy ends at its limit. */
	static char memory[2 * SIDE_STACK_SIZE];
	stack_t stack = { .ss_sp = memory, .ss_size = SIDE_STACK_SIZE };

	memset(memory, 1, sizeof(memory));
	sigaltstack(&stack, NULL);
	interrupted(SIGUSR2, SA_ONSTACK);
}

static FRAME void coroutine(void)
{
	doze("coroutine");
}

/* Its creator's frames lie just above its stack, where a careless walk would find them. */
static FRAME void in_coroutine(void)
{
	ucontext_t maker, made;
	char stack[32 << 10];

	memset(stack, 0, sizeof(stack));
	getcontext(&made);
	made.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	made.uc_link = &maker;
	makecontext(&made, coroutine, 0);
	swapcontext(&maker, &made);
}

static FRAME void *thread(void *unused)
{
	doze("thread");
	return unused;
}

static FRAME void in_thread(void)
{
	pthread_t id;

	if (pthread_create(&id, NULL, thread, NULL) || pthread_join(id, NULL))
		errx(1, "no thread");
}

static FRAME void in_child(void)
{
	if (!fork()) {
		doze("child");
		_exit(0);
	}
	wait(NULL);
}

/* The parent is held inside clone() until its child has called exec. */
static FRAME void in_spawn(void)
{
	char name[] = "true", *arguments[] = { name, NULL };
	pid_t pid;

	if (posix_spawnp(&pid, name, NULL, NULL, arguments, environ))
		errx(1, "no child");
	wait(NULL);
}

/*
 * A debugger stops its child twice: at a signal, and inside execve. ptrace() acts only once the
 * child has left its CPU, so neither wait can be missed.
 */
static FRAME void in_exec(void)
{
	pid_t child = fork();

	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		raise(SIGSTOP);
		execl("/proc/self/exe", "contexts", NULL);
		_exit(1);
	}
	if (wait(NULL) < 0 || ptrace(PTRACE_SETOPTIONS, child, NULL, (long)PTRACE_O_TRACEEXEC) ||
	    ptrace(PTRACE_CONT, child, NULL, NULL) || wait(NULL) < 0 ||
	    ptrace(PTRACE_DETACH, child, NULL, NULL))
		err(1, "ptrace");
	wait(NULL);
}

/* A page that must come from the disk of the current folder. */
static void *cold_page(void)
{
	static const char contents[FILE_SIZE] = "cold";
	int fd = open("cold", O_RDWR | O_CREAT | O_EXCL, 0600);
	void *page;

	if (write(fd, contents, FILE_SIZE) != FILE_SIZE || fsync(fd) || unlink("cold") ||
	    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED))
		err(1, "cold");
	page = mmap(NULL, FILE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	if (page == MAP_FAILED)
		err(1, "mmap");
	return page;
}

/* Faults in its first instruction, so the byte before is another function's. */
static FRAME void touch(volatile char *page)
{
	*page = 1;
}

static FRAME void in_fault(void)
{
	touch(cold_page());
}

static FRAME void in_vdso(void)
{
	clock_gettime(CLOCK_MONOTONIC_COARSE, cold_page());
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {
		{ "signal", in_signal }, { "altstack", on_altstack }, { "coroutine", in_coroutine },
		{ "thread", in_thread }, { "child", in_child },	      { "fault", in_fault },
		{ "vdso", in_vdso },	 { "spawn", in_spawn },	      { "exec", in_exec },
	};
	size_t way;
	int i;

	pass_gate();
	for (i = 1; i < argc; i++)
		for (way = 0; way < sizeof(ways) / sizeof(*ways); way++)
			if (!strcmp(argv[i], ways[way].name))
				ways[way].run();
	return 0;
}
