// SPDX-License-Identifier: GPL-2.0
/*
 * fail_allocs trace|load|online: repeats one of these actions. In round N, allocation N is made to
 * fail. It stops at the first round with no failure, and prints the number of failures.
 */
#include "device.h"

#define RING_SIZE OFFCPU_MIN_RING_SIZE

static int fail_nth;

/* Each returns 0, or the errno that stopped it. */
static int use(int first, int second, bool has_repeats)
{
	struct offcpu_config config = full_config(RING_SIZE);
	struct offcpu_symbol symbol = { .address = 3 };
	struct offcpu_follow follow = { .fd = first };
	uint32_t self = getpid(), cpu = 0;
	char bytes[OFFCPU_OBJECTS_READ_SIZE] = "fail_allocs";
	uint64_t period_ns = 100 * MS;
	ssize_t got;
	void *ring;

	if (has_repeats)
		use_repeats(&config, OFFCPU_SUM_LIKE_REPEATS);
	else
		add_recorder(&config);
	config.max_threads = 16;
	config.scope = OFFCPU_SCOPE_TARGETS;
	config.nr_pids = config.nr_cpus = config.nr_comms = 1;
	config.pids = (uintptr_t)&self;
	config.cpus = (uintptr_t)&cpu;
	config.comms = (uintptr_t)bytes;
	if (ioctl(first, OFFCPU_IOC_START, &config) || ioctl(first, OFFCPU_IOC_SAMPLE, &period_ns))
		return errno;
	ring = map_ring(first, 0, RING_SIZE);
	if (ring == MAP_FAILED)
		return errno;
	munmap(ring, ring_mapping_size(RING_SIZE));
	follow.start_ns = now() + 50 * SECOND;
	if (ioctl(second, OFFCPU_IOC_FOLLOW, &follow) || ioctl(first, OFFCPU_IOC_SYMBOL, &symbol) ||
	    ioctl(first, OFFCPU_IOC_STOP))
		return errno;
	do {
		got = read(first, bytes, sizeof(bytes));
	} while (got > 0);
	return got ? errno : 0;
}

static int trace_with(bool has_repeats)
{
	int first = open_device(), second = first < 0 ? -1 : open_device();
	int error = second < 0 ? errno : use(first, second, has_repeats);

	close(second);
	close(first);
	return error;
}

/* Only root may ask for repeats. */
static int trace(void)
{
	return trace_with(false) ?: geteuid() ? 0 : trace_with(true);
}

static void arm(long nth)
{
	if (dprintf(fail_nth, "%ld", nth) < 0)
		err(1, "fail-nth");
}

static int load(void)
{
	int fd = open("/offcpu.ko", O_RDONLY);
	int error = syscall(SYS_finit_module, fd, "", 0) ? errno : 0;

	close(fd);
	if (!error && syscall(SYS_delete_module, "offcpu", O_NONBLOCK))
		err(1, "rmmod");
	return error;
}

static int set_online(const char *value)
{
	int fd = open("/sys/devices/system/cpu/cpu1/online", O_WRONLY);
	int error = write(fd, value, 1) == 1 ? 0 : errno;

	close(fd);
	return error;
}

/* A CPU must come online even if its ring cannot be made. */
static int online(void)
{
	struct offcpu_config config = full_config(RING_SIZE);
	int fd = open_device(), error;

	error = fd < 0 || ioctl(fd, OFFCPU_IOC_START, &config) ? errno : set_online("1");
	sleep_for(20 * MS);
	close(fd);
	return set_online("0") ?: error;
}

int main(int argc, char **argv)
{
	const char *what = argv[argc - 1];
	int (*run)(void) = !strcmp(what, "load") ? load : !strcmp(what, "online") ? online : trace;
	char left[16] = "0";
	long nth = 0;
	int error = 0;

	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	while (left[0] == '0') {
		arm(++nth);
		error = run();
		if (pread(fail_nth, left, sizeof(left), 0) < 1)
			err(1, "fail-nth");
		arm(0);
		if (error && error != ENOMEM && error != EFAULT)
			errx(1, "failure %ld: %s", nth, strerror(error));
	}
	printf("%ld\n", nth - 1);
	return error;
}
