// SPDX-License-Identifier: GPL-2.0
/* pair_client: "asker" writes to a socket pair, and polls for the answer, which takes "answerer" 50 ms. */
#include <poll.h>
#include <sys/socket.h>

#include "workload.h"

static FRAME void look_up(void)
{
	sleep_for(50 * MS);
}

static FRAME void ask(int fd)
{
	write_byte(fd);
	poll(&(struct pollfd){ fd, POLLIN }, 1, -1);
	read_byte(fd);
}

int main(void)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		return 1;
	if (start_process()) {
		prctl(PR_SET_NAME, "asker");
		for (;;)
			ask(ends[0]);
	}
	prctl(PR_SET_NAME, "answerer");
	for (;;) {
		read_byte(ends[1]);
		look_up();
		write_byte(ends[1]);
	}
}
