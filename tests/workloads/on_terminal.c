// SPDX-License-Identifier: GPL-2.0
/*
 * on_terminal PROGRAM [ARG...]: runs a program on a terminal, and copies what
 * it shows to standard output. SIGINT types Ctrl-C there.
 */
#include <sys/ioctl.h>

#include "workload.h"

static int terminal;

static void type_ctrl_c(int number)
{
	if (write(terminal, "\003", 1) != 1)
		_exit(number);
}

static void run(char **argv)
{
	int fd;

	setsid();
	fd = open(ptsname(terminal), O_RDWR);
	if (fd < 0 || dup2(fd, STDIN_FILENO) < 0 || dup2(fd, STDOUT_FILENO) < 0 ||
	    dup2(fd, STDERR_FILENO) < 0)
		err(1, "terminal");
	setenv("TERM", "xterm", 1);
	execvp(argv[0], argv);
	err(127, "%s", argv[0]);
}

int main(int argc, char **argv)
{
	struct winsize size = { .ws_row = 24, .ws_col = 80 };
	char text[4096];
	ssize_t length;
	int status;

	if (argc < 2)
		errx(2, "too few arguments");
	terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (terminal < 0 || unlockpt(terminal) || ioctl(terminal, TIOCSWINSZ, &size))
		err(1, "terminal");
	if (!start_process())
		run(argv + 1);
	signal(SIGINT, type_ctrl_c);
	while ((length = read(terminal, text, sizeof(text))) > 0)
		if (write(STDOUT_FILENO, text, length) != length)
			err(1, "write");
	wait(&status);
	return exit_status(status);
}
