// SPDX-License-Identifier: GPL-2.0
/* A dummy event on each CPU, which counts nothing and costs nothing at a switch. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "source/live/perf.h"
#include "source/live/ring.h"
#include "util/file.h"

struct perf_cpu {
	int fd;
	struct perf_event_mmap_page *page; /* NULL if the CPU has no event */
};

static int open_cpu(const struct perf_feed *feed, uint32_t number, struct perf_cpu *cpu)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.inherit = feed->family >= 0,
		.exclude_kernel = 1,
		.mmap = 1,
		.comm = 1,
		.task = 1,
		.watermark = 1,
		.mmap_data = 1,
		.sample_id_all = 1,
		.mmap2 = 1,
		.comm_exec = 1,
		.use_clockid = 1,
		.wakeup_watermark = feed->size / 16,
		.clockid = CLOCK_MONOTONIC,
	};
	struct epoll_event interest = { .events = EPOLLIN | EPOLLET };
	void *page;

	cpu->page = NULL;
	cpu->fd = syscall(SYS_perf_event_open, &attributes, feed->family, number, -1,
			  PERF_FLAG_FD_CLOEXEC);
	if (cpu->fd < 0)
		return -1;
	page = mmap(NULL, getpagesize() + feed->size, PROT_READ | PROT_WRITE, MAP_SHARED, cpu->fd,
		    0);
	if (page == MAP_FAILED) {
		close_fd(cpu->fd);
		return -1;
	}
	cpu->page = page;
	epoll_ctl(feed->ready, EPOLL_CTL_ADD, cpu->fd, &interest);
	return 0;
}

static void close_cpu(const struct perf_feed *feed, struct perf_cpu *cpu)
{
	if (!cpu->page)
		return;
	munmap(cpu->page, getpagesize() + feed->size);
	close(cpu->fd);
}

static const char *remedy(pid_t family)
{
	if (!geteuid())
		return "";
	return family > 0 ?
		       "; without sudo they need kernel.perf_event_paranoid below 3" :
		       "; without sudo they need `-- COMMAND`, and kernel.perf_event_paranoid below 3";
}

bool perf_feed_open(struct perf_feed *feed, uint32_t nr_cpus, pid_t family)
{
	uint32_t number;

	feed->cpus = xzalloc(nr_cpus * sizeof(*feed->cpus));
	feed->nr_cpus = nr_cpus;
	feed->family = family;
	/* A user may lock little memory. */
	feed->size = sysconf(_SC_NPROCESSORS_ONLN) <= 32 && !geteuid() ? 1U << 20 : 256U << 10;
	feed->ready = epoll_create1(EPOLL_CLOEXEC);
	for (number = 0; number < nr_cpus; number++) {
		/* ENODEV is a CPU that is offline. */
		if (!open_cpu(feed, number, &feed->cpus[number]) || errno == ENODEV)
			continue;
		warn_later(
			"perf events are refused (%s), so mappings came from /proc alone: processes that exit quickly lack names, and so do waits around the time when a library is unloaded%s",
			strerror(errno), remedy(family));
		perf_feed_close(feed);
		return false;
	}
	return true;
}

void perf_feed_close(struct perf_feed *feed)
{
	while (feed->nr_cpus)
		close_cpu(feed, &feed->cpus[--feed->nr_cpus]);
	if (feed->cpus)
		close_fd(feed->ready);
	free(feed->cpus);
	*feed = (struct perf_feed){ .ready = -1 };
}

static void drain_cpu(const struct perf_feed *feed, struct perf_cpu *cpu, struct buffer *out)
{
	if (cpu->page)
		take_from_ring(out, &cpu->page->data_head, &cpu->page->data_tail,
			       (char *)cpu->page + getpagesize(), feed->size);
}

void perf_feed_drain(struct perf_feed *feed, struct buffer *out)
{
	struct epoll_event events[64];
	uint32_t number;

	if (feed->nr_cpus)
		epoll_wait(feed->ready, events, ARRAY_SIZE(events), 0);
	for (number = 0; number < feed->nr_cpus; number++)
		drain_cpu(feed, &feed->cpus[number], out);
}

void perf_feed_reopen(struct perf_feed *feed, struct buffer *out)
{
	struct {
		struct perf_event_header header;
		uint64_t id, count, time_ns;
	} gap = { .header = { .type = PERF_RECORD_LOST, .size = sizeof(gap) } };
	struct perf_cpu old;
	uint32_t number;

	/* A new event would miss the descendants that are there already. */
	for (number = 0; number < feed->nr_cpus && feed->family < 0; number++) {
		/*
		 * The old and the new event overlap in time. A record that comes twice does no
		 * harm.
		 */
		old = feed->cpus[number];
		open_cpu(feed, number, &feed->cpus[number]);
		drain_cpu(feed, &old, out);
		close_cpu(feed, &old);
	}
	gap.time_ns = now_ns();
	buffer_add(out, &gap, sizeof(gap));
}
