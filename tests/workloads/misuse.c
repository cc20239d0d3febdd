// SPDX-License-Identifier: GPL-2.0
/*
 * misuse SEED ROUNDS: in each round three threads do random things to two opens of the device,
 * which are closed under them. It prints how often each result came.
 */
#include <poll.h>
#include <sys/uio.h>

#include "device.h"

#define THREADS 3
#define STEPS 40
#define RING_SIZE OFFCPU_MIN_RING_SIZE
#define MAX_ERRNO 140

static int fds[2], pipe_ends[2], placeholder;
static long results[MAX_ERRNO], rings_corrupted, traces_started;
static __thread uint64_t state;

static uint64_t draw(void)
{
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return state ^ state >> 32;
}

/* Usually a boundary value. */
static uint64_t odd_number(void)
{
	switch (draw() % 5) {
	case 0:
		return draw() % 4;
	case 1:
		return (1ULL << draw() % 64) + draw() % 3 - 1;
	case 2:
		return -(draw() % 8192);
	case 3:
		return (uintptr_t)results;
	}
	return draw();
}

static bool note(bool failed)
{
	__atomic_add_fetch(&results[failed && errno < MAX_ERRNO ? errno : 0], 1, __ATOMIC_RELAXED);
	return !failed;
}

static void corrupt_words(void *bytes, size_t size, unsigned int count)
{
	uint32_t word;

	while (count--) {
		word = odd_number();
		memcpy((char *)bytes + draw() % (size / sizeof(word)) * sizeof(word), &word,
		       sizeof(word));
	}
}

static void start(int fd)
{
	struct offcpu_config config = full_config(RING_SIZE);
	uint32_t ids[4] = { getppid(), 1, 0, odd_number() };

	config.pids = config.tids = config.comms = config.cpus = (uintptr_t)ids;
	config.user_stack = draw() % 3;
	if (draw() % 2)
		add_recorder(&config);
	else if (draw() % 2)
		use_repeats(&config, draw() % 2 * OFFCPU_SUM_LIKE_REPEATS);
	corrupt_words(&config, sizeof(config), draw() % 4);
	/* Sizes that are legal and large would only take long. */
	if (config.ring_size > 1 << 20 && config.ring_size < 1 << 30)
		config.ring_size++;
	if (config.max_threads > 1 << 14 && config.max_threads <= OFFCPU_MAX_THREADS)
		config.max_threads++;
	if (note(ioctl(fd, OFFCPU_IOC_START, &config)))
		__atomic_add_fetch(&traces_started, 1, __ATOMIC_RELAXED);
}

static void follow(int fd)
{
	struct offcpu_follow follow = { now() + draw() % (60 * MS), fds[draw() % 2], 0 };

	corrupt_words(&follow, sizeof(follow), draw() % 2);
	note(ioctl(fd, OFFCPU_IOC_FOLLOW, &follow));
}

static void any_ioctl(int fd)
{
	static __thread char junk[1 << _IOC_SIZEBITS];
	unsigned long request = _IOC(draw() % 4, OFFCPU_IOC_TYPE, 0x3f + draw() % 10,
				     draw() % 2 ? draw() % 136 : draw() % sizeof(junk));
	/* In no mapping, and in the kernel's half. */
	uintptr_t bad[] = { 0, -4096L, 0xffffffff81000000 };

	corrupt_words(junk, 256, 16);
	note(ioctl(fd, request, draw() % 3 ? (uintptr_t)junk : bad[draw() % 3]));
}

static void corrupt_ring(int fd)
{
	struct offcpu_ring *ring = map_ring(fd, draw() % 3, RING_SIZE);
	size_t size = ring_mapping_size(RING_SIZE);
	int i;

	if (!note(ring == MAP_FAILED))
		return;
	__atomic_add_fetch(&rings_corrupted, 1, __ATOMIC_RELAXED);
	memset(ring, (int)draw(), size);
	/* Each sleep makes a record, for which the module reads the tail that was just stored. */
	for (i = 0; i < 4; i++) {
		ring->tail = draw() % 2 ? odd_number() : ring->head - draw() % (2UL * RING_SIZE);
		sleep_for(200 * US);
	}
	note(mremap(ring, size, 2 * size, 0) == MAP_FAILED);
	/* A page in a pipe would outlive the trace, and its user's quota. */
	if (vmsplice(pipe_ends[1], &(struct iovec){ ring, 1 }, 1, SPLICE_F_NONBLOCK) >= 0)
		errx(1, "a ring's page was pinned");
	note(madvise(ring, getpagesize(), MADV_DONTNEED));
	note(munmap(ring, size));
}

static void map_wrongly(int fd)
{
	size_t size = draw() % 2 ? ring_mapping_size(RING_SIZE) + (draw() % 3 - 1) * getpagesize() :
				   draw() % (1 << 20);
	void *ring = mmap(NULL, size, (int)(draw() % 8), draw() % 2 ? MAP_SHARED : MAP_PRIVATE, fd,
			  (off_t)(odd_number() * getpagesize()));

	if (note(ring == MAP_FAILED))
		munmap(ring, size);
}

static void step(void)
{
	uint64_t period_ns = draw() % 2 ? 10 * MS : odd_number() % OFFCPU_MIN_PERIOD_NS;
	struct pollfd source = { .fd = fds[draw() % 2], .events = POLLIN };
	char bytes[2 * OFFCPU_OBJECTS_READ_SIZE];
	int fd = source.fd;

	switch (draw() % 16) {
	case 0 ... 2:
		return start(fd);
	case 3:
		return follow(fd);
	case 4 ... 7:
		return any_ioctl(fd);
	case 8 ... 9:
		return corrupt_ring(fd);
	case 10:
		return map_wrongly(fd);
	case 11:
		note(ioctl(fd, OFFCPU_IOC_SAMPLE, &period_ns));
		break;
	case 12:
		note(syscall(SYS_read, fd, draw() % 4 ? bytes : NULL, draw() % sizeof(bytes)) < 0);
		break;
	case 13:
		note(draw() % 4 ? write(fd, "x", 1) < 0 : ioctl(fd, OFFCPU_IOC_STOP));
		break;
	case 14:
		note(poll(&source, 1, 1) < 0);
		break;
	default:
		/* Closes the device, but keeps the descriptor in use with a harmless file. */
		if (draw() % 8 == 0)
			dup2(placeholder, fd);
	}
}

static void *misuse(void *seed)
{
	int i;

	state = (uintptr_t)seed * 0x9e3779b97f4a7c15ULL;
	for (i = 0; i < STEPS; i++)
		step();
	return NULL;
}

int main(int argc, char **argv)
{
	long seed = argument(argc, argv, 1) << 32, rounds = argument(argc, argv, 2);
	pthread_t threads[THREADS];
	int i;

	make_pipe(pipe_ends);
	placeholder = open("/", O_PATH);
	while (rounds--) {
		for (i = 0; i < 2; i++) {
			fds[i] = open_device();
			if (fds[i] < 0)
				err(1, "open");
		}
		for (i = 0; i < THREADS; i++)
			threads[i] = start_thread(misuse, (void *)(seed + rounds * THREADS + i));
		for (i = 0; i < THREADS; i++)
			pthread_join(threads[i], NULL);
		close(fds[0]);
		close(fds[1]);
	}
	printf("started %ld\ncorrupted %ld\n", traces_started, rings_corrupted);
	for (i = 0; i < MAX_ERRNO; i++)
		if (results[i])
			printf("%d %ld\n", i, results[i]);
	return 0;
}
