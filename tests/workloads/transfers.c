// SPDX-License-Identifier: GPL-2.0
/*
 * transfers: copies between two descriptors, of which only one is slow. The function's name says
 * which. It needs /mnt/cold1 to /mnt/cold3 on a slow disk and not in memory, and FUSE.
 */
#include <errno.h>
#include <sys/sendfile.h>

#include "connection.h"
#include "fuse.h"

#define SIZE 4096
/* More requests than a throttled disk lets through at once. */
#define BLOCKS 12
#define DELAY (50 * MS)

static int open_file(const char *path, int flags)
{
	int fd = open(path, flags, 0600);

	if (fd < 0)
		err(1, "%s", path);
	posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
	return fd;
}

static void delay_reads(unsigned int opcode)
{
	if (opcode == FUSE_READ)
		sleep_for(DELAY);
}

static void mount_fuse(void)
{
	int device;

	if (unshare(CLONE_NEWNS))
		err(1, "unshare");
	device = mount_fuse_on("fuse");
	if (!start_process()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		serve_fuse(device, delay_reads);
		_exit(0);
	}
	close(device);
}

static void check(ssize_t copied)
{
	if (copied <= 0)
		err(1, "copying");
}

static __always_inline void send_blocks(int from, int to, int count)
{
	while (count--)
		check(sendfile(to, from, NULL, SIZE));
}

static FRAME void from_fuse(int from, int to)
{
	send_blocks(from, to, 1);
}

static FRAME void from_disk(int from, int to)
{
	send_blocks(from, to, BLOCKS);
}

static FRAME void from_disk_by_range(int from, int to)
{
	int i;

	for (i = 0; i < BLOCKS; i++)
		if (syscall(SYS_copy_file_range, from, NULL, to, NULL, SIZE, 0) <= 0 &&
		    errno != ENOSYS)
			err(1, "copy_file_range");
}

static FRAME void from_disk_to_socket(int from, int to)
{
	send_blocks(from, to, BLOCKS);
}

static FRAME void to_disk(int from, int to)
{
	send_blocks(from, to, BLOCKS / 2);
}

static FRAME void to_socket(int from, int to)
{
	send_blocks(from, to, 1);
}

static FRAME void from_pipe(int from, int to)
{
	check(splice(from, NULL, to, NULL, SIZE, 0));
}

static FRAME void to_pipe(int from, int to)
{
	check(splice(from, NULL, to, NULL, 1, 0));
}

/* With pages of @from: a socket that is full of other data may still take a page. */
static void fill_socket(int fd, int from)
{
	fcntl(fd, F_SETFL, O_NONBLOCK);
	while (sendfile(fd, from, &(off_t){ 0 }, SIZE) > 0)
		;
	fcntl(fd, F_SETFL, 0);
}

/* On Linux 5.14, sendfile() into a pipe blocks in spite of O_NONBLOCK. */
static void fill_pipe(int fd)
{
	static char bytes[SIZE];

	fcntl(fd, F_SETFL, O_NONBLOCK);
	while (write(fd, bytes, SIZE) > 0)
		;
	fcntl(fd, F_SETFL, 0);
}

static int parent_sleeps(void)
{
	char path[32], text[64] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/stat", getppid());
	fd = open_file(path, O_RDONLY);
	check(read(fd, text, sizeof(text) - 1));
	close(fd);
	return strstr(text, ") S ") != NULL;
}

/* Empties @fd, or else writes to it, once this process waits. */
static void serve_later(int fd, int should_empty)
{
	static char bytes[1 << 20];

	if (start_process())
		return;
	while (!parent_sleeps())
		sleep_for(MS);
	sleep_for(DELAY);
	_exit((should_empty ? read(fd, bytes, sizeof(bytes)) : write(fd, bytes, 2)) <= 0);
}

int main(void)
{
	struct connection connection = connect_by_unix();
	int first, second;

	mount_fuse();
	from_fuse(open_file("fuse/slow", O_RDONLY), open_file("/dev/null", O_WRONLY));
	from_disk(open_file("/mnt/cold1", O_RDONLY), open_file("copy", O_WRONLY | O_CREAT));
	from_disk_by_range(open_file("/mnt/cold2", O_RDONLY),
			   open_file("/mnt/copy", O_WRONLY | O_CREAT));
	from_disk_to_socket(open_file("/mnt/cold3", O_RDONLY), connection.client.out);
	to_disk(open_file("copy", O_RDONLY), open_file("/mnt/synced", O_WRONLY | O_CREAT | O_SYNC));

	fill_socket(connection.client.out, open_file("copy", O_RDONLY));
	serve_later(connection.server.in, 1);
	to_socket(open_file("copy", O_RDONLY), connection.client.out);

	mkfifo("first", 0600);
	mkfifo("second", 0600);
	first = open_file("first", O_RDWR);
	second = open_file("second", O_RDWR);
	serve_later(first, 0);
	from_pipe(first, second);
	write_byte(first);
	fill_pipe(second);
	serve_later(second, 1);
	to_pipe(first, second);
	return 0;
}
