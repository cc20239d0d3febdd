// SPDX-License-Identifier: GPL-2.0
/*
 * early_follower: makes a trace, and one that is to follow it much later. A child then sleeps a
 * few times. It prints how many bytes each of the two has put into the ring of CPU 0.
 */
#include "device.h"

#define RING_SIZE (1U << 20)

static unsigned long long written(int fd)
{
	const struct offcpu_ring *ring = map_ring(fd, 0, RING_SIZE);

	if (ring == MAP_FAILED)
		err(1, "mmap");
	return ring->head;
}

int main(void)
{
	struct offcpu_config config = full_config(RING_SIZE);
	int first = open_device(), second = open_device(), i;
	struct offcpu_follow follow = { now() + 50 * SECOND, first };

	if (ioctl(first, OFFCPU_IOC_START, &config) || ioctl(second, OFFCPU_IOC_FOLLOW, &follow))
		err(1, "ioctl");
	if (!start_process()) {
		for (i = 0; i < 10; i++)
			sleep_for(5 * MS);
		_exit(0);
	}
	wait_for_children();
	printf("%llu %llu\n", written(first), written(second));
	return 0;
}
