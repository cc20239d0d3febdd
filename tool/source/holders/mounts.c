// SPDX-License-Identifier: GPL-2.0
/*
 * A wait for a FUSE daemon, for an NFS server, or on a frozen filesystem. The kernel stack shows which, and
 * mountinfo shows the mount. The mount itself is never touched.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "source/holders/holders.h"

#define FUSE_DEVICE "/dev/fuse"
#define CONNECTION_LABEL "\nfuse_connection:"

static bool is_frozen(struct holders *holders, const struct decoded *record)
{
	static const char *const sleeps[] = { "percpu_rwsem_wait", "__percpu_down_read",
					      "__sb_start_write", NULL };
	/* Of the locks that these take, only the freezer's is of that type. */
	static const char *const callers[] = { "mnt_want_write*", "*sb_start_*", "*page_mkwrite",
					       NULL };
	size_t i = 0;

	while (i < record->nr_descriptors &&
	       !(record->descriptors[i].info->flags & OFFCPU_FD_FROZEN))
		i++;
	return record->wait->state == OFFCPU_STATE_D && holders_waits_in(holders, record, sleeps) &&
	       (i < record->nr_descriptors || holders_waits_in(holders, record, callers));
}

static enum relation_id relation_of(struct holders *holders, const struct decoded *record)
{
	static const char *const fuse[] = { "request_wait_answer", "wait_answer_interruptible",
					    "fuse_simple_request", "__fuse_simple_request",
					    "__fuse_request_send", NULL };
	static const char *const nfs[] = { "rpc_wait_bit_killable", "nfs_wait_on_request", NULL };

	if (holders_waits_in(holders, record, fuse))
		return RELATION_FUSE;
	if (holders_waits_in(holders, record, nfs))
		return RELATION_NFS;
	return is_frozen(holders, record) ? RELATION_FROZEN : RELATION_OWNER;
}

/* How many bytes of the call's path the mount explains, plus one. 0 if the wait is not on it. */
static size_t fit_of(const struct decoded *record, const struct mount_line *line)
{
	const char *path = record->path ? (const char *)(record->path + 1) : NULL;
	size_t size = strcmp(line->point, "/") != 0 ? strlen(line->point) : 0, i;

	for (i = 0; i < record->nr_descriptors; i++)
		if (record->descriptors[i].info->device == makedev(line->major, line->minor))
			return strcmp(line->root, "/") != 0 ? 1 : 2;
	if (!path || size > record->path_size || memcmp(path, line->point, size) != 0 ||
	    (size < record->path_size && path[size] != '/'))
		return 0;
	return size + 1;
}

/*
 * @text is a mountinfo, and @type the start of the mount's type, or "". A symbolic link can lead a path to
 * another mount, so the only mount of its type is taken if none fits.
 */
static bool choose_mount(char *text, const struct decoded *record, const char *type,
			 struct mount_line *chosen)
{
	size_t best = 0, count = 0, fit;
	struct mount_line line;

	while (procfs_next_mount(&text, &line)) {
		if (!starts_with(line.type, type) || !strcmp(line.type, "fusectl") ||
		    !strcmp(line.type, "nfsd"))
			continue;
		fit = fit_of(record, &line);
		if (fit >= best)
			*chosen = line;
		best = max_u64(best, fit);
		count++;
	}
	return best || count == 1;
}

static char *copy_mount_table(struct holders *holders, uint32_t pid)
{
	char **table = map_get(&holders->mount_tables, &pid, sizeof(pid), sizeof(*table), NULL);
	struct buffer text = { 0 };

	if (!*table) {
		procfs_read(pid, "mountinfo", &text);
		*table = buffer_string(&text);
	}
	return xstrdup(*table);
}

/* Before Linux 6.16, only a daemon's name or its arguments show which mount is its own. */
static bool looks_like_daemon(uint32_t pid, const struct mount_line *mount)
{
	const char *subtype = strchr(mount->type, '.');
	struct holder named = { .task = { 0 } };
	char *command, *word;
	bool is_like;

	if (holder_identify(&named, pid) && subtype && !strcmp(named.task.comm, subtype + 1))
		return true;
	command = holders_read_command(pid);
	word = command ? strstr(command, mount->point) : NULL;
	is_like = word && word > command && word[-1] == ' ' &&
		  strchr(" /", word[strlen(mount->point)]);
	free(command);
	return is_like;
}

static void keep_likely(struct candidates *daemons, const struct mount_line *mount)
{
	size_t kept = 0, i;

	for (i = 0; mount && i < daemons->count; i++)
		if (looks_like_daemon(daemons->items[i]->pid, mount))
			daemons->items[kept++] = daemons->items[i];
	daemons->count = kept;
}

/* @mount is NULL if it is not known. */
static void find_daemon(struct holders *holders, const struct mount_line *mount,
			struct holder *holder)
{
	struct open_files files = census_files(&holders->census, FUSE_DEVICE);
	struct candidates daemons = { 0 };
	struct buffer info = { 0 };
	const char *connection;
	char name[32], link[64];
	size_t i;

	for (i = 0; i < files.count; i++) {
		snprintf(name, sizeof(name), "fd/%d", files.items[i].fd);
		if (strcmp(procfs_link(files.items[i].process->pid, name, link, sizeof(link)),
			   FUSE_DEVICE) != 0 ||
		    !open_file_read_info(&files.items[i], &info))
			continue;
		connection = strstr(info.data, CONNECTION_LABEL);
		if (!connection || !mount ||
		    strtoul(connection + strlen(CONNECTION_LABEL), NULL, 10) ==
			    (mount->major << 20 | mount->minor))
			candidates_add(&daemons, files.items[i].process);
	}
	buffer_deinit(&info);
	if (daemons.count > 1 || holders->census.lacks_files)
		keep_likely(&daemons, mount);
	holder_choose(holder, &daemons, daemons.count == 1 ? daemons.items[0] : NULL);
	/* An administrator can abort the connection, and a signal can end most of these waits. */
	holder->is_needed = false;
}

bool find_mount(struct holders *holders, const struct sleeper *sleeper, struct holder *holder)
{
	const struct decoded *record = sleeper->record;
	struct mount_line mount;
	bool is_known;
	char *table;

	/* Most sleepers poll, or wait on a futex. */
	if (record->wait->state == OFFCPU_STATE_T || record->set ||
	    (record->wait->state == OFFCPU_STATE_S && !record->path && !record->nr_descriptors))
		return false;
	holder->relation = relation_of(holders, record);
	if (!holder->relation)
		return false;
	table = copy_mount_table(holders, record->header->task.pid);
	is_known = choose_mount(table, record,
				holder->relation == RELATION_FUSE ? "fuse" :
				holder->relation == RELATION_NFS  ? "nfs" :
								    "",
				&mount);
	if (is_known && holder->relation == RELATION_NFS)
		snprintf(holder->note, sizeof(holder->note), "%s, mounted on %s", mount.source,
			 mount.point);
	else if (is_known)
		snprintf(holder->note, sizeof(holder->note), "%s", mount.point);
	if (holder->relation == RELATION_FUSE)
		find_daemon(holders, is_known ? &mount : NULL, holder);
	free(table);
	return true;
}
