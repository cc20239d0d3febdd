// SPDX-License-Identifier: GPL-2.0
/*
 * give_way CPU ROUNDS: a process is preempted by its child, which it wakes once a round. A thread
 * of the policy SCHED_IDLE always gives way to an ordinary one, so this needs no tick.
 */
#include "workload.h"

int main(int argc, char **argv)
{
	long rounds = argument(argc, argv, 2), i;
	struct sched_param no_priority = { 0 };
	int ready[2], wake[2];

	pin(0, (int)argument(argc, argv, 1));
	make_pipe(ready);
	make_pipe(wake);
	if (!start_process()) {
		for (i = 0; i < rounds; i++) {
			write_byte(ready[1]);
			read_byte(wake[0]);
		}
		return 0;
	}
	if (sched_setscheduler(0, SCHED_IDLE, &no_priority))
		err(1, "SCHED_IDLE");
	for (i = 0; i < rounds; i++) {
		read_byte(ready[0]);
		write_byte(wake[1]);
	}
	wait_for_children();
	return 0;
}
