// SPDX-License-Identifier: GPL-2.0
/* Each read runs under a deadline, which costs two switches. So whole pages are read, and kept. */
#include <errno.h>
#include <stdlib.h>
#include <sys/uio.h>

#include "symbolize/runtime/remote.h"
#include "util/deadline.h"
#include "util/mmap_lock.h"

#define MAX_PAGES 512
/* Every loop has a bound, but they nest. A read counts 1, so this is a second or two. */
#define MAX_WORK (32U << 20)
#define PAGE_WORK 256

bool (*remote_test_memory)(void *to, uint64_t address, size_t size);

struct page {
	bool is_there;
	unsigned char bytes[REMOTE_PAGE];
};

struct job {
	uint32_t pid;
	bool waits_first;
	int error;
	size_t count;
	struct iovec local;
	struct iovec parts[]; /* the bytes follow them */
};

static struct job *job_create(size_t count, size_t size)
{
	struct job *job = xzalloc(sizeof(*job) + count * sizeof(*job->parts) + size);

	job->count = count;
	job->local = (struct iovec){ job->parts + count, size };
	return job;
}

static void copy_parts(void *data)
{
	struct job *job = data;
	ssize_t got;

	if (job->waits_first)
		wait_for_mmap_lock(job->pid);
	got = process_vm_readv(job->pid, &job->local, 1, job->parts, job->count, 0);
	job->error = got < 0 ? errno : (size_t)got == job->local.iov_len ? 0 : EFAULT;
}

static bool run_in_test(struct job *job, char *to)
{
	bool is_read = true;
	size_t i;

	for (i = 0; is_read && i < job->count; to += job->parts[i++].iov_len)
		is_read = remote_test_memory(to, (uintptr_t)job->parts[i].iov_base,
					     job->parts[i].iov_len);
	free(job);
	return is_read;
}

/* Takes @job over. */
static bool run_job(struct remote *remote, struct job *job, void *to)
{
	int error;

	if (remote_test_memory)
		return run_in_test(job, to);
	job->pid = remote->pid;
	job->waits_first = !remote->has_waited;
	remote->has_waited = true;
	if (!deadline_run(copy_parts, free, job, DEADLINE_MS)) {
		remote->is_lost = true;
		warn_later(WARNING_STUCK, remote->pid);
		return false;
	}
	error = job->error;
	if (!error)
		memcpy(to, job->local.iov_base, job->local.iov_len);
	free(job);
	if (error == EPERM)
		warn_later(
			"the memory of process %u may not be read, so frames and tasks of its runtime are missing; run offcpu-read with sudo",
			remote->pid);
	remote->is_gone = error == ESRCH;
	remote->is_lost = error == EPERM || remote->is_gone;
	return !error;
}

static const struct page *get_page(struct remote *remote, uint64_t address)
{
	struct page *page = map_find(&remote->pages, &address, sizeof(address));
	struct job *job;

	if (++remote->work > MAX_WORK) {
		if (!remote->is_lost)
			warn_later(
				"process %u takes too long to read, so frames of its runtime are missing",
				remote->pid);
		remote->is_lost = true;
		return NULL;
	}
	if (page || remote->is_lost || !address)
		return page;
	if (remote->pages.count >= MAX_PAGES)
		remote_forget(remote);
	page = map_get(&remote->pages, &address, sizeof(address), sizeof(*page), NULL);
	job = job_create(1, REMOTE_PAGE);
	job->parts[0] = (struct iovec){ (void *)address, REMOTE_PAGE };
	page->is_there = run_job(remote, job, page->bytes);
	remote->work += PAGE_WORK;
	return page;
}

bool remote_read(struct remote *remote, uint64_t address, void *to, size_t size)
{
	const struct page *page;
	size_t done, offset, step;

	for (done = 0; done < size; done += step) {
		offset = (address + done) % REMOTE_PAGE;
		step = min_u64(size - done, REMOTE_PAGE - offset);
		page = get_page(remote, address + done - offset);
		if (!page || !page->is_there) {
			memset(to, 0, size);
			remote->failures++;
			return false;
		}
		memcpy((char *)to + done, page->bytes + offset, step);
	}
	return true;
}

bool remote_read_words(struct remote *remote, const uint64_t *addresses, uint64_t *words,
		       size_t count)
{
	struct job *job;
	size_t i;

	if (remote->is_lost)
		return false;
	job = job_create(count, count * sizeof(*words));
	for (i = 0; i < count; i++)
		job->parts[i] = (struct iovec){ (void *)addresses[i], sizeof(*words) };
	return run_job(remote, job, words);
}

bool remote_read_parts(struct remote *remote, const struct iovec *parts, size_t count, void *to)
{
	size_t size = 0, i;
	struct job *job;

	if (remote->is_lost || !count)
		return !count;
	for (i = 0; i < count; i++)
		size += parts[i].iov_len;
	job = job_create(count, size);
	memcpy(job->parts, parts, count * sizeof(*parts));
	return run_job(remote, job, to);
}

const char *remote_string(struct remote *remote, uint64_t address, char *text, size_t size)
{
	size_t done, step;

	for (done = 0; done < size; done += step) {
		step = min_u64(size - done, REMOTE_PAGE - (address + done) % REMOTE_PAGE);
		if (!remote_read(remote, address + done, text + done, step))
			break;
		if (memchr(text + done, '\0', step))
			return text;
	}
	*text = '\0';
	return text;
}

void remote_forget(struct remote *remote)
{
	map_clear(&remote->pages);
}

void remote_set_round(struct remote *remote, uint64_t round)
{
	if (remote->round == round)
		return;
	remote->round = round;
	remote->has_waited = false;
	remote->work = 0;
	remote_forget(remote);
}

void remote_deinit(struct remote *remote)
{
	remote_forget(remote);
}
