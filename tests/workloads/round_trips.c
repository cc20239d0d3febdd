// SPDX-License-Identifier: GPL-2.0
/* round_trips COUNT: a client asks a server over loopback, and computes before each request. */
#include "connection.h"

/* At two instructions each, these are about as many as a round trip takes. */
#define STEPS 16000

static FRAME void compute(void)
{
	int step;

	for (step = 0; step < STEPS; step++)
		__asm__ volatile("");
}

static FRAME void run_client(struct end end, long count)
{
	while (count--) {
		compute();
		ask(end);
	}
}

static FRAME void run_server(struct end end, long count)
{
	while (count--) {
		read_byte(end.in);
		write_byte(end.out);
	}
}

int main(int argc, char **argv)
{
	long count = argument(argc, argv, 1);
	struct connection connection = connect_by_loopback();

	if (start_process())
		run_client(connection.client, count);
	else
		run_server(connection.server, count);
	wait_for_children();
	return 0;
}
