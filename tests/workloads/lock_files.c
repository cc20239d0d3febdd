// SPDX-License-Identifier: GPL-2.0
/*
 * lock_files STEP...: each step is "flock:PATH", "fcntl:PATH", milliseconds to sleep, or "bequeath",
 * which leaves the open files to a child.
 */
#include <sys/file.h>

#include "workload.h"

static FRAME void lock_file(const char *step)
{
	struct flock whole = { .l_type = F_WRLCK };
	int fd = open(strchr(step, ':') + 1, O_RDWR | O_CREAT, 0666);

	if (strstr(step, "flock:") == step ? flock(fd, LOCK_EX) : fcntl(fd, F_SETLKW, &whole))
		err(1, "%s", step);
}

static void bequeath(void)
{
	int fd;

	if (!start_process())
		pause();
	for (fd = STDERR_FILENO + 1; fd < 64; fd++)
		close(fd);
}

int main(int argc, char **argv)
{
	int i;

	for (i = 1; i < argc; i++) {
		if (strchr(argv[i], ':'))
			lock_file(argv[i]);
		else if (!strcmp(argv[i], "bequeath"))
			bequeath();
		else
			sleep_for(argument(argc, argv, i) * MS);
	}
	return 0;
}
