// SPDX-License-Identifier: GPL-2.0
/*
 * messaging GROUPS ROUNDS: in each group, 20 processes write to each of 20
 * others, as in `perf bench sched messaging`.
 */
#include "workload.h"

#define SIDE 20

static int start[2];
static long rounds;

static FRAME void send_messages(int pipes[SIDE][2])
{
	long i;

	read_byte(start[0]);
	for (i = 0; i < rounds * SIDE; i++)
		write_byte(pipes[i % SIDE][1]);
}

static FRAME void receive_messages(int fd)
{
	long i;

	for (i = 0; i < rounds * SIDE; i++)
		read_byte(fd);
}

static FRAME void take_part(int pipes[SIDE][2], int member, int ready)
{
	struct watch watch = { 0 };

	watch_start(&watch);
	write_byte(ready);
	if (member < SIDE)
		send_messages(pipes);
	else
		receive_messages(pipes[member - SIDE][0]);
	watch_stop(&watch);
	report(member < SIDE ? "send_messages" : "receive_messages", &watch);
	_exit(0);
}

static FRAME void start_group(int ready)
{
	int pipes[SIDE][2];
	int i;

	for (i = 0; i < SIDE; i++)
		make_pipe(pipes[i]);
	for (i = 0; i < 2 * SIDE; i++)
		if (!start_process())
			take_part(pipes, i, ready);
	for (i = 0; i < SIDE; i++) {
		close(pipes[i][0]);
		close(pipes[i][1]);
	}
}

int main(int argc, char **argv)
{
	long groups = argument(argc, argv, 1);
	int ready[2];
	long i;

	rounds = argument(argc, argv, 2);
	make_pipe(start);
	make_pipe(ready);
	for (i = 0; i < groups; i++)
		start_group(ready[1]);
	for (i = 0; i < groups * 2 * SIDE; i++)
		read_byte(ready[0]);
	/* Gives every process one wait that is sure to pass the threshold. */
	sleep_for(300 * MS);
	for (i = 0; i < groups * SIDE; i++)
		write_byte(start[1]);
	wait_for_children();
	return 0;
}
