// SPDX-License-Identifier: GPL-2.0
/*
 * Answers are kept for a while. A process can change its root without notice, so each has its own.
 * Only those that have exited, and so have no mountinfo, share the answers of their last known root.
 */
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "source/object/mounts.h"
#include "util/block_device.h"
#include "util/file.h"

#define STALE_NS (5 * NS_PER_S)
#define RETRY_NS (200 * NS_PER_MS)
#define MAX_ANSWERS 16384

struct answer {
	struct mount mount;
	uint64_t read_ns;
};

static bool has_our_root(const struct process *process)
{
	struct root_id ours;
	int fd = process->root ? root_open(getpid(), &ours) : -1;

	close_fd(fd);
	return fd >= 0 && !memcmp(&ours, root_id(process->root), sizeof(ours));
}

static bool read_mountinfo(uint32_t pid, struct buffer *text)
{
	return !procfs_read(pid, "mountinfo", text) && text->size;
}

/* Reads the mounts from another process that has the same root. */
static bool read_mountinfo_like(struct processes *processes, const struct process *process,
				struct buffer *text)
{
	const struct process *parent = processes_find(processes, process->parent_pid);

	if (has_our_root(process))
		return read_mountinfo(getpid(), text);
	return parent && parent->root == process->root && read_mountinfo(parent->pid, text);
}

/* Btrfs, network filesystems and those in memory have numbers that no block device has. */
static const char *name_source(const struct mount_line *line)
{
	if (starts_with(line->source, "/dev/"))
		return intern(base_name(line->source));
	return intern(strchr(line->source, '/') ? line->source : line->type);
}

/* @text is a mountinfo, or NULL. */
static void search(struct mount *mount, char *text, dev_t device, const char *root)
{
	const char *point = NULL, *name = block_device_name(device), *first_root = NULL;
	bool is_ambiguous = false;
	struct mount_line line;

	while (procfs_next_mount(&text, &line)) {
		if (makedev(line.major, line.minor) != device)
			continue;
		name = name ?: name_source(&line);
		first_root = first_root ?: line.root;
		is_ambiguous |= !root && strcmp(first_root, line.root) != 0;
		if (!point && (!root || !strcmp(line.root, *root ? root : "/")))
			point = line.point;
	}
	free(mount->point);
	mount->point = point && !is_ambiguous ? xstrdup(strcmp(point, "/") != 0 ? point : "") :
						NULL;
	mount->device = name ?: intern_printf("%u:%u", major(device), minor(device));
}

static struct answer *get_answer(struct mounts *mounts, const struct root_id *whose, dev_t device,
				 const char *root)
{
	struct buffer key = { 0 };
	struct answer *answer;

	buffer_add(&key, whose, sizeof(*whose));
	buffer_add(&key, &device, sizeof(device));
	buffer_add_string(&key, root ?: "?");
	answer = map_get(&mounts->answers, key.data, key.size, sizeof(*answer), NULL);
	buffer_deinit(&key);
	return answer;
}

/* If it is, the caller reads it again. */
static bool is_due(struct answer *answer)
{
	uint64_t now = now_ns();

	if (answer->read_ns && now - answer->read_ns < (answer->mount.point ? STALE_NS : RETRY_NS))
		return false;
	answer->read_ns = now;
	return true;
}

const struct mount *mounts_find(struct mounts *mounts, const struct process *process, dev_t device,
				const char *root)
{
	struct root_id own = { 0, process->exec_id, process->pid };
	struct buffer text = { 0 };
	struct answer *answer;

	if (mounts->answers.count > MAX_ANSWERS)
		mounts_deinit(mounts);
	answer = get_answer(mounts, &own, device, root);
	if (is_due(answer) && read_mountinfo(process->pid, &text))
		search(&answer->mount, text.data, device, root);
	if (!answer->mount.device && process->root) {
		answer = get_answer(mounts, root_id(process->root), device, root);
		if (is_due(answer) && read_mountinfo_like(mounts->processes, process, &text))
			search(&answer->mount, text.data, device, root);
	}
	if (!answer->mount.device)
		search(&answer->mount, NULL, device, root);
	buffer_deinit(&text);
	return &answer->mount;
}

void mounts_deinit(struct mounts *mounts)
{
	struct answer *answer;
	size_t position = 0;

	while ((answer = map_next(&mounts->answers, &position)))
		free(answer->mount.point);
	map_clear(&mounts->answers);
}
