// SPDX-License-Identifier: GPL-2.0
/* Talks to the module, and says what to do when it refuses. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "source/live/device.h"
#include "source/live/module.h"
#include "source/live/ring.h"
#include "util/file.h"

#define RELOAD \
	"run `sudo rmmod offcpu`, and install or `sudo insmod` the offcpu.ko that was built with this reader"

/* By default all rings together take no more than this, if each can keep the least. */
#define ALL_RINGS_SIZE (128U << 20)
#define LEAST_RING_SIZE (512U << 10)
#define MOST_RING_SIZE (8U << 20)
#define LEAST_THREADS 32768
/* Few sleepers at a time, so that their stacks are copied before they wake. */
#define READ_SIZE (2 * OFFCPU_OBJECTS_READ_SIZE)

static bool is_absent(int error)
{
	return error == ENOENT || error == ENODEV || error == ENXIO;
}

static int explain_open_failure(void)
{
	if (errno == EACCES || errno == EPERM)
		return fail(
			"no permission to open " DEVICE_PATH "; %s",
			geteuid() ?
				"run offcpu-read with sudo, or have it opened to the group offcpu as docs/safety.md shows" :
				"in a container, pass it in with --device " DEVICE_PATH);
	if (errno == EDQUOT)
		return fail(DEVICE_PATH
			    " is open too many times; end another offcpu-read, or use sudo");
	if (!is_absent(errno))
		return fail("cannot open " DEVICE_PATH ": %s", strerror(errno));
	if (module_is_loaded())
		return fail("the module is loaded, but " DEVICE_PATH
			    " is missing; in a container, pass it in with --device " DEVICE_PATH);
	return fail(
		"the module is not loaded; run offcpu-read with sudo, which loads an installed one, or `sudo insmod offcpu.ko` where it was built");
}

bool device_is_this_release(const struct offcpu_info *info)
{
	return info->abi_version == OFFCPU_ABI_VERSION &&
	       !strncmp(info->release, OFFCPU_RELEASE, sizeof(info->release));
}

int device_open(struct device *device)
{
	struct offcpu_info *info = &device->info;

	*device = (struct device){ .fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC) };
	if (device->fd < 0 && is_absent(errno) && !geteuid() && !module_is_loaded()) {
		if (module_load())
			return -1;
		device->fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	}
	if (device->fd < 0)
		return explain_open_failure();
	if (ioctl(device->fd, OFFCPU_IOC_INFO, info))
		return fail(DEVICE_PATH " does not answer as offcpu does (%s); " RELOAD,
			    strerror(errno));
	if (!device_is_this_release(info))
		return fail("the loaded module is version %.31s, and this reader is " OFFCPU_RELEASE
			    "; " RELOAD,
			    info->release);
	device->rings = xzalloc(info->nr_cpu_ids * sizeof(void *));
	return 0;
}

static size_t mapping_size(const struct device *device)
{
	return getpagesize() + 2UL * device->ring_size;
}

void device_close(struct device *device)
{
	uint32_t cpu;

	for (cpu = 0; device->rings && cpu < device->info.nr_cpu_ids; cpu++)
		if (device->rings[cpu])
			munmap(device->rings[cpu], mapping_size(device));
	free(device->rings);
	feedback_remove_trace(device->feedback, device->fd);
	close_fd(device->fd);
	*device = (struct device){ .fd = -1 };
}

/* sysinfo() counts them in 16 bits. */
static uint64_t count_threads(void)
{
	struct buffer text = { 0 };
	const char *slash = read_file("/proc/loadavg", &text) ? NULL : strchr(text.data, '/');
	uint64_t count = slash ? strtoull(slash + 1, NULL, 10) : 0;

	buffer_deinit(&text);
	return count;
}

static uint64_t table_bytes(const struct device *device, const struct offcpu_config *config)
{
	return (uint64_t)config->max_threads *
		       (device->info.thread_size +
			(config->flags & OFFCPU_REPEATS ? OFFCPU_REPEATS_SIZE : 0) +
			(config->flags & OFFCPU_REQUESTS ? OFFCPU_CONNECTION_SIZE / 2 : 0)) +
	       (config->flags & OFFCPU_DISKS ? OFFCPU_DISKS_SIZE : 0);
}

/* What can be had without swapping, or UINT64_MAX if the kernel does not say. */
static uint64_t available_memory(void)
{
	struct buffer text = { 0 };
	const char *line = read_file("/proc/meminfo", &text) ? NULL :
							       strstr(text.data, "MemAvailable:");
	uint64_t bytes = line ? strtoull(strchr(line, ':') + 1, NULL, 10) << 10 : UINT64_MAX;

	buffer_deinit(&text);
	return bytes;
}

/* Leaves most of the free memory to others, and to the reader. @asked has the user's own sizes. */
static void fit_to_memory(const struct device *device, struct offcpu_config *config,
			  const struct offcpu_config *asked)
{
	uint64_t room = available_memory() / (config->flags & OFFCPU_KEEP_SPARE ? 8 : 4);
	uint64_t cpus = sysconf(_SC_NPROCESSORS_ONLN), threads = count_threads(), rings, table;
	bool can_cut_rings, can_cut_table, is_cut = false;

	for (;; is_cut = true) {
		rings = config->ring_size * cpus;
		table = table_bytes(device, config);
		can_cut_rings = !asked->ring_size && config->ring_size > 2 * config->stack_size &&
				config->ring_size > max_u64(OFFCPU_MIN_RING_SIZE, getpagesize());
		can_cut_table = !asked->max_threads && config->max_threads > 4 * threads;
		if (rings + table <= room || (!can_cut_rings && !can_cut_table))
			break;
		if (can_cut_rings && (rings > table || !can_cut_table))
			config->ring_size /= 2;
		else
			config->max_threads /= 2;
	}
	if (is_cut)
		warn_later(
			"memory is short, so the trace has only %u KB for each CPU's ring and room for %u threads, and may record less",
			config->ring_size >> 10, config->max_threads);
}

static void choose_sizes(const struct device *device, struct offcpu_config *config)
{
	const struct offcpu_user_limits *limits = &device->info.limits;
	uint64_t cpus = sysconf(_SC_NPROCESSORS_ONLN), threads = count_threads();
	uint64_t memory = (uint64_t)get_phys_pages() * getpagesize();
	/* For the rings, and again for the table. It leaves a user room for all its traces. */
	uint64_t share = limits->traces ? limits->bytes / limits->traces / 2 : UINT64_MAX;

	if (!config->ring_size) {
		config->ring_size = MOST_RING_SIZE;
		while (config->ring_size > LEAST_RING_SIZE &&
		       config->ring_size * cpus >
			       min_u64(min_u64(ALL_RINGS_SIZE, share), memory / 32))
			config->ring_size /= 2;
		while (config->ring_size < 4 * config->stack_size)
			config->ring_size *= 2;
	}
	config->ring_size = max_u64(config->ring_size, getpagesize());
	if (config->max_threads)
		return;
	config->max_threads = LEAST_THREADS;
	while (config->max_threads < 3 * threads && config->max_threads < OFFCPU_MAX_THREADS)
		config->max_threads *= 2;
	while (config->max_threads > 1 && table_bytes(device, config) > share)
		config->max_threads /= 2;
}

static int explain_start_failure(const struct device *device)
{
	switch (errno) {
	case ESRCH:
		return fail("a target exited before the trace could start");
	case EACCES:
		return fail("a target " NOT_YOURS);
	case EPERM:
		return fail(
			"the kernel is locked down for confidentiality, which forbids tracing it; boot with lockdown=integrity");
	case EDQUOT:
		return fail(
			"without sudo, you may run %u traces with %u MB in all, and all users together %u traces; end one, or lower --buffer-size or --max-threads",
			device->info.limits.traces, (unsigned int)(device->info.limits.bytes >> 20),
			OFFCPU_MAX_USER_TRACES);
	case EBUSY:
		return fail("%d traces are running already, which is the most; end one of them",
			    OFFCPU_MAX_TRACES);
	case ENOMEM:
		return fail(
			"the kernel cannot spare %u KB for each CPU's ring, and a table of threads; lower --buffer-size or --max-threads",
			device->ring_size >> 10);
	case E2BIG:
	case EINVAL:
		return fail(
			"the loaded module, version %.31s, does not know one of these options; " RELOAD,
			device->info.release);
	}
	return fail("cannot start the trace: %s", strerror(errno));
}

int device_start(struct device *device, struct offcpu_config *config)
{
	const struct offcpu_config asked = *config;

	if (device_is_restricted(device) && config->stack_size > OFFCPU_USER_MAX_STACK_SIZE)
		return fail("without sudo, --stack-size goes up to %uK",
			    OFFCPU_USER_MAX_STACK_SIZE >> 10);
	choose_sizes(device, config);
	fit_to_memory(device, config, &asked);
	device->ring_size = config->ring_size;
	if (ioctl(device->fd, OFFCPU_IOC_START, config))
		return explain_start_failure(device);
	feedback_add_trace(device->feedback, device->fd);
	return device_map_rings(device);
}

int device_follow(struct device *device, const struct device *earlier, uint64_t start_ns)
{
	struct offcpu_follow follow = { .start_ns = start_ns, .fd = earlier->fd };

	device->ring_size = earlier->ring_size;
	if (ioctl(device->fd, OFFCPU_IOC_FOLLOW, &follow))
		return errno == ETIME ? 1 : explain_start_failure(device);
	device->feedback = earlier->feedback;
	feedback_add_trace(device->feedback, device->fd);
	return device_map_rings(device);
}

int device_sample(const struct device *device, uint64_t period_ns)
{
	if (!period_ns || !ioctl(device->fd, OFFCPU_IOC_SAMPLE, &period_ns))
		return 0;
	if (errno == EDQUOT)
		return fail("without sudo, -F goes up to %d",
			    (int)(NS_PER_S / OFFCPU_USER_MIN_PERIOD_NS));
	return fail(
		"cannot take on-CPU samples: %s; they need a kernel with perf events, so leave out --wall and --weight latency",
		strerror(errno));
}

int device_map_rings(struct device *device)
{
	uint32_t cpu;
	void *ring;

	for (cpu = 0; cpu < device->info.nr_cpu_ids; cpu++) {
		if (device->rings[cpu])
			continue;
		ring = mmap(NULL, mapping_size(device), PROT_READ | PROT_WRITE, MAP_SHARED,
			    device->fd, (off_t)cpu * getpagesize());
		if (ring != MAP_FAILED)
			device->rings[cpu] = ring;
		else if (errno != ENXIO)
			return fail("cannot map the ring of CPU %u: %s; lower --buffer-size", cpu,
				    strerror(errno));
	}
	return 0;
}

void device_drain(struct device *device, struct buffer *out)
{
	struct offcpu_ring *ring;
	uint32_t cpu;

	for (cpu = 0; cpu < device->info.nr_cpu_ids; cpu++) {
		ring = device->rings[cpu];
		if (ring)
			take_from_ring(out, &ring->head, &ring->tail, (char *)ring + getpagesize(),
				       device->ring_size);
	}
}

int device_status(const struct device *device, struct offcpu_status *status)
{
	if (ioctl(device->fd, OFFCPU_IOC_STATUS, status))
		return fail("cannot ask the module about the trace: %s", strerror(errno));
	return 0;
}

int device_stop(const struct device *device)
{
	if (ioctl(device->fd, OFFCPU_IOC_STOP))
		return fail("cannot stop the trace: %s", strerror(errno));
	return 0;
}

int device_read_rest(const struct device *device, struct buffer *out)
{
	ssize_t got;

	out->size = 0;
	got = read(device->fd, buffer_reserve(out, READ_SIZE), READ_SIZE);
	if (got < 0)
		return fail("cannot read the end of the trace: %s", strerror(errno));
	out->size = got;
	return 0;
}

bool device_describe(const struct device *device, struct offcpu_describe *describe)
{
	return !ioctl(device->fd, OFFCPU_IOC_DESCRIBE, describe);
}

bool device_look_up(void *device, struct offcpu_symbol *symbol)
{
	return !ioctl(((struct device *)device)->fd, OFFCPU_IOC_SYMBOL, symbol);
}
