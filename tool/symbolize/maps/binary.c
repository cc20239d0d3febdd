// SPDX-License-Identifier: GPL-2.0
/* Shares each mapped file among the processes that map it. */
#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/uio.h>
#include <unistd.h>

#include "symbolize/maps/binary.h"
#include "util/deadline.h"
#include "util/file.h"

#define MAX_IDLE_NS (20 * NS_PER_S)
#define MAX_VDSO_SIZE (1U << 20)
#define MAX_KEPT_READ_SIZE 16
#define MAX_KEPT_READS 8192 /* of one file */
#define DEBUGINFOD_TIMEOUT_MS 100000

struct job {
	struct image_source source;
	struct file_version version;
	bool unchanged;
	struct image *image;
	const char *problem;
};

static struct job *job_create(const struct binary *binary)
{
	struct job *job = xzalloc(sizeof(*job));

	job->source.fd = fcntl(binary->fd, F_DUPFD_CLOEXEC, 0);
	job->source.root = root_dup(binary->root);
	job->source.path = xstrdup(binary->path);
	job->version = binary->version;
	return job;
}

static void job_destroy(void *data)
{
	struct job *job = data;

	image_destroy(job->image);
	close_fd(job->source.fd);
	close_fd(job->source.root);
	free(job->source.path);
	free(job);
}

static void check_version(void *data)
{
	struct job *job = data;

	job->unchanged = file_has_version(job->source.fd, &job->version);
}

static void load(void *data)
{
	struct job *job = data;

	job->image = image_create(&job->source, &job->problem);
	if (job->image && !file_has_version(job->source.fd, &job->version)) {
		image_destroy(job->image);
		job->image = NULL;
		job->problem = "it was overwritten after it was mapped";
	}
}

struct image *binary_image(struct binaries *binaries, struct binary *binary)
{
	struct job *job;

	if (binary->tried)
		return binary->image;
	binary->tried = true;
	binaries->nr_read++;
	if (binary->fd >= 0) {
		job = job_create(binary);
		job->source.options = binaries->options;
		binary->problem = PROBLEM_HUNG;
		if (deadline_run(load, job_destroy, job,
				 binaries->options.debuginfod ? DEBUGINFOD_TIMEOUT_MS :
								5 * DEADLINE_MS)) {
			binary->image = job->image;
			binary->problem = job->problem;
			job->image = NULL;
			job_destroy(job);
		}
	}
	if (binary->problem)
		warn_later("%s: %s, so its frames may lack names and callers", binary->path,
			   binary->problem);
	else if (binary->image && binary->image->has_unreadable_lines)
		warn_later(
			"%s has no lines: its DWARF is damaged, lacks the file that dwz made, or is under zstd, which needs elfutils 0.189",
			binary->path);
	return binary->image;
}

struct read_job {
	int fd;
	uint64_t offset;
	ssize_t size;
	char bytes[];
};

static void read_bytes(void *data)
{
	struct read_job *job = data;

	job->size = pread(job->fd, job->bytes, job->size, job->offset);
}

static void read_job_destroy(void *data)
{
	close_fd(((struct read_job *)data)->fd);
	free(data);
}

static bool read_afresh(struct binary *binary, uint64_t offset, void *bytes, size_t size)
{
	struct read_job *job;
	bool whole;

	job = xzalloc(sizeof(*job) + size);
	job->fd = fcntl(binary->fd, F_DUPFD_CLOEXEC, 0);
	job->offset = offset;
	job->size = size;
	if (!deadline_run(read_bytes, read_job_destroy, job, DEADLINE_MS)) {
		binary->problem = PROBLEM_HUNG;
		return false;
	}
	whole = job->size == (ssize_t)size;
	memcpy(bytes, job->bytes, size);
	read_job_destroy(job);
	return whole;
}

/* A read costs two switches. An unwind asks for the same calls again and again, so those are kept. */
bool binary_read(struct binary *binary, uint64_t offset, void *bytes, size_t size)
{
	const uint64_t key[] = { offset, size };
	const void *kept = map_find(&binary->reads, key, sizeof(key));

	if (binary->fd < 0 || binary->problem)
		return false;
	if (kept) {
		memcpy(bytes, kept, size);
		return true;
	}
	if (!read_afresh(binary, offset, bytes, size))
		return false;
	if (binary->reads.count == MAX_KEPT_READS)
		map_clear(&binary->reads);
	if (size <= MAX_KEPT_READ_SIZE)
		memcpy(map_get(&binary->reads, key, sizeof(key), size, NULL), bytes, size);
	return true;
}

bool binary_read_at(struct binary *binary, uint64_t address, void *bytes, size_t size)
{
	uint64_t offset;

	return image_offset(binary->image, address, &offset) &&
	       binary_read(binary, offset, bytes, size);
}

static struct binary *binary_create(const struct mmap_event *mmap_event)
{
	struct binary *binary = xzalloc(sizeof(*binary));

	binary->path = xstrdup(mmap_event->line.path);
	if (ends_with(binary->path, " (deleted)"))
		binary->path[strlen(binary->path) - strlen(" (deleted)")] = '\0';
	binary->id = mmap_event->line.id;
	binary->fd = -1;
	binary->users = 1;
	return binary;
}

void binaries_put(struct binaries *binaries, struct binary *binary)
{
	struct binary **entry;

	if (!binary || --binary->users)
		return;
	entry = map_find(&binaries->by_id, &binary->id, sizeof(binary->id));
	if (entry && *entry == binary)
		map_remove(&binaries->by_id, entry);
	map_clear(&binary->reads);
	map_clear(&binary->rules);
	map_clear(&binary->steps);
	map_clear(&binary->frames);
	image_destroy(binary->image);
	close_fd(binary->fd);
	root_put(binary->root);
	free(binary->path);
	free(binary);
}

struct vdso_job {
	pid_t pid;
	struct iovec remote;
	bool copied;
	uint64_t bytes[]; /* aligned for ELF's structures */
};

static void copy_vdso(void *data)
{
	struct vdso_job *job = data;
	struct iovec local = { job->bytes, job->remote.iov_len };

	job->copied = process_vm_readv(job->pid, &local, 1, &job->remote, 1, 0) ==
		      (ssize_t)local.iov_len;
}

/* A 64-bit process has the same vDSO as we do. A 32-bit one has another, which we copy from it. */
static struct binary *get_vdso(struct binaries *binaries, const struct mmap_event *mmap_event)
{
	size_t size = min_u64(mmap_event->line.end - mmap_event->line.start, MAX_VDSO_SIZE);
	bool is_32bit = mmap_event->line.end <= UINT32_MAX;
	struct binary *binary = binaries->vdso[is_32bit] ?: binary_create(mmap_event);
	struct vdso_job *job;

	binaries->vdso[is_32bit] = binary;
	binary->users++;
	if (binary->image)
		return binary;
	job = xzalloc(sizeof(*job) + size);
	job->pid = is_32bit ? (pid_t)mmap_event->pid : getpid();
	job->remote.iov_base = (void *)(is_32bit ? mmap_event->line.start :
						   getauxval(AT_SYSINFO_EHDR));
	job->remote.iov_len = size;
	if (deadline_run(copy_vdso, free, job, DEADLINE_MS)) {
		if (job->copied)
			binary->image = image_from_memory(job->bytes, size);
		free(job);
	}
	return binary;
}

/* The open descriptor keeps the inode's number from being used again, but not its contents. */
static bool is_current(struct binary *binary, const struct mmap_event *mmap_event)
{
	struct job *job;
	bool unchanged;

	if (binary->fd < 0)
		return binary->problem && !strcmp(binary->problem, PROBLEM_HUNG);
	if (mmap_event->realtime_ns <= binary->checked_ns)
		return true;
	binary->checked_ns = clock_ns(CLOCK_REALTIME);
	job = job_create(binary);
	if (!deadline_run(check_version, job_destroy, job, DEADLINE_MS))
		return false;
	unchanged = job->unchanged;
	job_destroy(job);
	return unchanged;
}

static void keep_recent(struct binaries *binaries, struct binary *binary)
{
	struct binary **slot = &binaries->recent[binaries->next_recent++ % MAX_IDLE_BINARIES];

	binary->users++;
	binaries_put(binaries, *slot);
	*slot = binary;
}

/* An open file keeps a deleted program's space, and its mount busy. */
void binaries_close_idle(struct binaries *binaries, uint64_t time_ns)
{
	struct binary **slot;

	for (slot = binaries->recent; slot < binaries->recent + MAX_IDLE_BINARIES; slot++) {
		if (!*slot || (*slot)->users > 1)
			continue;
		(*slot)->idle_since_ns = (*slot)->idle_since_ns ?: time_ns;
		if (time_ns - (*slot)->idle_since_ns < MAX_IDLE_NS)
			continue;
		binaries_put(binaries, *slot);
		*slot = NULL;
	}
}

/* Shared anonymous memory, in which some JITs keep code, only looks like a file. */
static bool is_file(const struct map_line *line)
{
	return line->id.inode && line->path[0] == '/' && !starts_with(line->path, "/dev/zero") &&
	       !starts_with(line->path, "/anon_hugepage") && !starts_with(line->path, "/SYSV");
}

struct mapped_file *binaries_get_file(struct binaries *binaries, const struct map_line *line)
{
	struct buffer *key = &binaries->key;
	struct mapped_file *file;

	if (!is_file(line))
		return NULL;
	key->size = 0;
	buffer_add(key, &line->id, sizeof(line->id));
	buffer_add_string(key, line->path);
	file = map_get(&binaries->files, key->data, key->size, sizeof(*file), NULL);
	*file = (struct mapped_file){ (const char *)map_key(file) + sizeof(line->id), line->id,
				      file->users + 1 };
	return file;
}

void binaries_put_file(struct binaries *binaries, struct mapped_file *file)
{
	if (file && !--file->users)
		map_remove(&binaries->files, file);
}

struct binary *binaries_get(struct binaries *binaries, const struct mmap_event *mmap_event)
{
	const struct map_line *line = &mmap_event->line;
	struct binary **entry, *binary;

	if (!strcmp(line->path, "[vdso]"))
		return get_vdso(binaries, mmap_event);
	if (!is_file(line))
		return NULL;

	entry = map_get(&binaries->by_id, &line->id, sizeof(line->id), sizeof(void *), NULL);
	if (*entry && is_current(*entry, mmap_event)) {
		(*entry)->users++;
		(*entry)->idle_since_ns = 0;
		return *entry;
	}
	binary = binary_create(mmap_event);
	binary->root = root_get(mmap_event->root);
	binary->checked_ns = clock_ns(CLOCK_REALTIME);
	binary->fd = locate(mmap_event, &binary->version, &binary->problem);
	*entry = binary;
	keep_recent(binaries, binary);
	return binary;
}

void binaries_deinit(struct binaries *binaries)
{
	size_t i;

	for (i = 0; i < MAX_IDLE_BINARIES; i++)
		binaries_put(binaries, binaries->recent[i]);
	for (i = 0; i < ARRAY_SIZE(binaries->vdso); i++)
		binaries_put(binaries, binaries->vdso[i]);
	map_clear(&binaries->by_id);
	map_clear(&binaries->files);
	buffer_deinit(&binaries->key);
}
