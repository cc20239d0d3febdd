// SPDX-License-Identifier: GPL-2.0
/*
 * Blocks a child in one way after another, and prints the objects of its wait as the module gives
 * them: "CASE open FIELDS" while it sleeps, and "CASE ended FIELDS" from its capture.
 * Usage: object_fields UID [CASE]. With a UID other than 0, it opens the device as that user.
 */
#include <arpa/inet.h>
#include <grp.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "print_objects.h"

#define RING_SIZE (64U << 10)
#define PORT 7000
#define MINUTE_MS 60000

static struct {
	int ready, go;
} volatile *shared;

static uid_t uid;
static pid_t child;
/* The child waits on own, or on a set that has it. A write to other ends the wait. */
static int own, other, listener, epoll, foreign;
static char *page;

/* Setting up */

static int listen_at(const void *address, socklen_t size, int backlog)
{
	int fd = must(socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM, 0)),
	    on = 1;

	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	must(bind(fd, address, size));
	must(listen(fd, backlog));
	return fd;
}

static void connect_at(const void *address, socklen_t size, int backlog)
{
	listener = listen_at(address, size, backlog);
	own = must(socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM, 0));
	must(connect(own, address, size));
	other = must(accept(listener, NULL, NULL));
}

static struct sockaddr_in loopback(void)
{
	return (struct sockaddr_in){ AF_INET, htons(PORT), { htonl(INADDR_LOOPBACK) }, { 0 } };
}

static void swap_ends(void)
{
	int first = own;

	own = other;
	other = first;
}

static void send_byte(int from, int to)
{
	char byte = 0;

	must(write(from, &byte, 1));
	must(read(to, &byte, 1));
}

static void tcp_unused(void)
{
	struct sockaddr_in address = loopback();

	connect_at(&address, sizeof(address), 5);
}

static void tcp_answered(void)
{
	tcp_unused();
	send_byte(own, other);
	send_byte(other, own);
}

static void tcp_asked(void)
{
	tcp_answered();
	send_byte(own, other);
}

static void tcp_accepted(void)
{
	tcp_unused();
	swap_ends();
}

static void tcp_no_backlog(void)
{
	struct sockaddr_in address = loopback();

	connect_at(&address, sizeof(address), 0);
	swap_ends();
}

static void tcp6(void)
{
	struct sockaddr_in6 address = { AF_INET6, htons(PORT), 0, IN6ADDR_LOOPBACK_INIT, 0 };

	connect_at(&address, sizeof(address), 5);
}

static void udp_server(void)
{
	struct sockaddr_in address = loopback();

	own = must(socket(AF_INET, SOCK_DGRAM, 0));
	other = must(socket(AF_INET, SOCK_DGRAM, 0));
	must(bind(own, (void *)&address, sizeof(address)));
	must(connect(other, (void *)&address, sizeof(address)));
}

static void unix_opened(void)
{
	struct sockaddr_un address = { AF_UNIX, "/tmp/o/socket" };

	unlink(address.sun_path);
	connect_at(&address, sizeof(address), 5);
}

static void unix_accepted(void)
{
	struct sockaddr_un address = { AF_UNIX, "\0abstract" };

	connect_at(&address, offsetof(struct sockaddr_un, sun_path) + 9, 5);
	swap_ends();
}

static void a_pipe(void)
{
	int fds[2];

	must(pipe(fds));
	own = fds[0];
	other = fds[1];
}

static void an_eventfd(void)
{
	own = must(eventfd(0, 0));
	other = own;
}

static void fifo_at(const char *path)
{
	unlink(path);
	must(mkfifo(path, 0666));
	own = must(open(path, O_RDWR));
	other = own;
}

static void a_fifo(void)
{
	fifo_at("/tmp/o/fifo");
}

static void deleted(void)
{
	a_fifo();
	must(unlink("/tmp/o/fifo"));
}

static void in_bind_mount(void)
{
	fifo_at("/tmp/o/bind/fifo");
}

static void unsearchable(void)
{
	mkdir("/tmp/o/shut", 0700);
	must(chmod("/tmp/o/shut", 0700));
	fifo_at("/tmp/o/shut/fifo");
	must(chmod("/tmp/o/shut", 0600));
}

static void inherited(void)
{
	own = foreign;
	other = foreign;
}

static void nest(int depth)
{
	char name[250] = { 0 };

	memset(name, 'x', sizeof(name) - 1);
	must(chdir("/tmp/o"));
	while (depth--) {
		mkdir(name, 0777);
		must(chdir(name));
	}
	fifo_at("fifo");
}

static void long_path(void)
{
	nest(17);
}

static void too_long_path(void)
{
	nest(40);
}

/* The connection, its listener, and 20 pipes that stay quiet. */
static void epoll_set(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int i, fds[2];

	tcp_asked();
	epoll = must(epoll_create1(0));
	for (i = 0; i < 20; i++) {
		must(pipe(fds));
		must(epoll_ctl(epoll, EPOLL_CTL_ADD, fds[0], &event));
	}
	must(epoll_ctl(epoll, EPOLL_CTL_ADD, listener, &event));
	must(epoll_ctl(epoll, EPOLL_CTL_ADD, own, &event));
}

static void missing_page(void)
{
	page = mmap((void *)0x10000000, 65536, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		    -1, 0);
}

/* Waiting, in the child */

static void in_read(void)
{
	char bytes[8];

	must(read(own, bytes, sizeof(bytes)));
}

static void in_chroot(void)
{
	if (!uid)
		must(chroot("/tmp/o"));
	in_read();
}

static void in_poll(void)
{
	struct pollfd fds[] = { { listener, POLLIN, 0 }, { -1, POLLIN, 0 }, { own, POLLIN, 0 } };

	poll(fds, 3, MINUTE_MS);
}

static void in_select(void)
{
	fd_set set;

	FD_ZERO(&set);
	FD_SET(listener, &set);
	FD_SET(own, &set);
	select(FD_SETSIZE, &set, NULL, NULL, NULL);
}

static void in_epoll(void)
{
	struct epoll_event event;

	epoll_wait(epoll, &event, 1, MINUTE_MS);
}

static void in_splice(void)
{
	int fds[2];

	must(pipe(fds));
	splice(own, NULL, fds[1], NULL, 1, 0);
}

static void in_aio(void)
{
	unsigned long context = 0, events[4];

	must(syscall(SYS_io_setup, 1, &context));
	syscall(SYS_io_getevents, context, 1, 1, events, NULL);
}

static void in_fault(void)
{
	struct uffdio_register range = { { (long)page, 65536 }, UFFDIO_REGISTER_MODE_MISSING, 0 };
	struct uffdio_api api = { .api = UFFD_API };
	int fd = must(syscall(SYS_userfaultfd, 0));

	must(ioctl(fd, UFFDIO_API, &api));
	must(ioctl(fd, UFFDIO_REGISTER, &range));
	_exit(*(volatile char *)(page + 0x123));
}

static void *reuse_number(void *unused)
{
	sleep_for(50 * MS);
	must(close(own));
	must(eventfd(0, 0));
	shared->ready = 1;
	pause();
	return unused;
}

static void in_replaced_read(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, reuse_number, NULL);
	in_read();
}

static const struct scene {
	const char *name;
	void (*set_up)(void);
	void (*wait)(void);
	enum {
		WOKEN,
		KILLED,
		RESTARTED
	} course;
} scenes[] = {
	{ "tcp-unused", tcp_unused, in_read, WOKEN },
	{ "tcp-answered", tcp_answered, in_read, WOKEN },
	{ "tcp-asked", tcp_asked, in_read, WOKEN },
	{ "tcp-accepted", tcp_accepted, in_read, WOKEN },
	{ "tcp-no-backlog", tcp_no_backlog, in_read, WOKEN },
	{ "tcp6", tcp6, in_read, WOKEN },
	{ "udp", udp_server, in_read, WOKEN },
	{ "unix-opened", unix_opened, in_read, WOKEN },
	{ "unix-accepted", unix_accepted, in_read, WOKEN },
	{ "pipe", a_pipe, in_read, WOKEN },
	{ "eventfd", an_eventfd, in_read, WOKEN },
	{ "deleted", deleted, in_read, WOKEN },
	{ "chroot", a_fifo, in_chroot, WOKEN },
	{ "bind", in_bind_mount, in_read, WOKEN },
	{ "unsearchable", unsearchable, in_read, WOKEN },
	{ "inherited", inherited, in_read, WOKEN },
	{ "long", long_path, in_read, WOKEN },
	{ "too-long", too_long_path, in_read, WOKEN },
	{ "replaced", a_pipe, in_replaced_read, WOKEN },
	{ "splice", a_pipe, in_splice, WOKEN },
	{ "poll", tcp_asked, in_poll, WOKEN },
	{ "restarted", tcp_asked, in_poll, RESTARTED },
	{ "select", tcp_asked, in_select, WOKEN },
	{ "epoll", epoll_set, in_epoll, WOKEN },
	{ "aio", a_pipe, in_aio, KILLED },
	{ "fault", missing_page, in_fault, KILLED },
};

/* Running a scene */

static void await_state(char wanted)
{
	char path[32], state = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/stat", child);
	while (state != wanted || !shared->ready) {
		sleep_for(20 * MS);
		file = fopen(path, "r");
		if (!file || fscanf(file, "%*d %*s %c", &state) != 1 || state == 'Z')
			errx(1, "the child did not wait");
		fclose(file);
		if (state == 'D')
			state = 'S';
	}
}

static int start_trace(uint32_t ring_size)
{
	int device = must(open_device());
	struct offcpu_config config = {
		.abi_version = OFFCPU_ABI_VERSION,
		.flags = OFFCPU_OBJECTS,
		.scope = OFFCPU_SCOPE_TARGETS,
		.states = (1U << OFFCPU_NR_STATES) - 1 - (1U << OFFCPU_STATE_R),
		.ring_size = ring_size,
		.max_threads = 16,
		.nr_tids = 1,
		.tids = (long)&child,
	};

	must(ioctl(device, OFFCPU_IOC_START, &config));
	return device;
}

static void print_open_wait(int device, long time)
{
	static __u64 buffer[OFFCPU_OBJECTS_READ_SIZE / 8];
	struct subject subject = { device, child, own };
	ssize_t size;

	must(ioctl(device, OFFCPU_IOC_STOP));
	if (read(device, buffer, OFFCPU_MIN_READ_SIZE) >= 0 || errno != EINVAL)
		errx(1, "a buffer that is too small for objects was taken");
	while ((size = must(read(device, buffer, sizeof(buffer)))))
		print_wait(&subject, (char *)buffer, (char *)buffer + size, time);
}

static void print_captured_wait(int device, long time)
{
	struct subject subject = { device, child, own };
	struct offcpu_ring *ring;
	char *data;
	int cpu;

	for (cpu = 0; (ring = map_ring(device, cpu, RING_SIZE)) != MAP_FAILED; cpu++) {
		data = (char *)ring + getpagesize();
		print_wait(&subject, data, data + ring->head, time);
	}
}

/* Moves each ring's tail back, so that a wait still fits and a long path does not. */
static void fill_rings(int device)
{
	struct offcpu_ring *ring;
	int cpu;

	for (cpu = 0; (ring = map_ring(device, cpu, RING_SIZE)) != MAP_FAILED; cpu++)
		ring->tail = ring->head - RING_SIZE / 8 * 7 + 4096;
}

static void play(const struct scene *scene)
{
	int first, second, third;
	uint64_t one = 1;
	long time;

	scene->set_up();
	shared->go = 0;
	shared->ready = 0;
	child = must(fork());
	if (!child) {
		while (!shared->go)
			sched_yield();
		shared->ready = scene->wait != in_replaced_read;
		scene->wait();
		_exit(0);
	}
	first = start_trace(RING_SIZE);
	second = start_trace(RING_SIZE);
	third = start_trace(RING_SIZE);
	shared->go = 1;
	await_state('S');
	if (scene->course == RESTARTED) {
		kill(child, SIGSTOP);
		await_state('T');
		kill(child, SIGCONT);
		await_state('S');
	}
	time = now();
	printf("%s open", scene->name);
	print_open_wait(first, time);
	fill_rings(third);
	must(scene->course == KILLED ? kill(child, SIGKILL) : write(other, &one, sizeof(one)));
	waitpid(child, NULL, 0);
	printf("\n%s ended", scene->name);
	print_captured_wait(second, time);
	if (scene->set_up == too_long_path) {
		printf("\n%s crowded", scene->name);
		print_captured_wait(third, time);
	}
	printf("\n");
}

/* A filesystem of its own, with a folder that is also mounted elsewhere, and a file of root's. */
static void prepare(void)
{
	must(unshare(CLONE_NEWNS));
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	umask(0);
	must(mount("none", "/tmp", "tmpfs", 0, NULL));
	must(mkdir("/tmp/o", 0777));
	must(mkdir("/tmp/o/bind", 0777));
	must(mkdir("/tmp/source", 0777));
	must(mount("/tmp/source", "/tmp/o/bind", NULL, MS_BIND, NULL));
	fifo_at("/tmp/foreign");
	foreign = own;
	must(setgroups(0, NULL));
	must(setgid(uid));
	must(setuid(uid));
	must(prctl(PR_SET_DUMPABLE, 1));
}

int main(int argc, char **argv)
{
	const struct scene *scene;
	int status;

	if (argc < 2)
		errx(2, "usage: object_fields UID [CASE]");
	uid = atoi(argv[1]);
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	prepare();
	for (scene = scenes; scene < scenes + sizeof(scenes) / sizeof(*scenes); scene++) {
		/* Only root may handle page faults. */
		if ((argc > 2 && strcmp(argv[2], scene->name) != 0) ||
		    (uid && scene->wait == in_fault))
			continue;
		if (!must(fork())) {
			play(scene);
			exit(0);
		}
		if (wait(&status) < 0 || status)
			errx(1, "%s failed", scene->name);
	}
	return 0;
}
