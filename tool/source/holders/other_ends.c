// SPDX-License-Identifier: GPL-2.0
/* The process at the other end of a pipe, a FIFO or a local socket. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "model/event.h"
#include "source/holders/holders.h"
#include "source/object/socket.h"

/* A shorter wait is no hang, unless it is one of a loop's retries. */
#define LEAST_WAIT_NS (200 * NS_PER_MS)
#define UNIX_LISTENS "00010000"

struct search {
	struct holders *holders;
	const struct decoded *record;
	const struct descriptor *own;
	struct holder *holder;
	struct candidates others;
	bool has_self; /* the waiter's process has the other end too */
};

static void add_user(struct search *search, const struct open_file *file)
{
	if (file->process->pid == search->record->header->task.pid)
		search->has_self = true;
	else
		candidates_add(&search->others, file->process);
}

/* The waiter's own process counts only if it has another thread, or if nobody else has that end. */
static bool choose(struct search *search)
{
	const struct offcpu_descriptor *info = search->own->info;
	struct census *census = &search->holders->census;
	const struct proc_status *self = census_process(census, search->record->header->task.pid);
	bool has_sibling = search->has_self && (!self || self->threads > 1);

	if (self && search->has_self && !search->others.count)
		candidates_add(&search->others, self);
	if (!holder_choose(search->holder, &search->others, candidates_youngest(&search->others)))
		return false;
	/* Anyone can open a FIFO later. */
	search->holder->is_needed &= !has_sibling && !search->record->set && !census->lacks_files &&
				     !(info->flags & (OFFCPU_FD_TIMEOUT | OFFCPU_FD_PATH));
	return true;
}

/* A FIFO has other paths in other containers. Before Linux 5.14, fdinfo does not show its inode. */
static bool is_same_fifo(const struct search *search, const struct open_file *file,
			 const char *link)
{
	uint32_t tid = search->record->header->task.tid, pid = file->process->pid;
	char name[32], theirs[PATH_MAX], ours[64];
	struct buffer info = { 0 };
	const char *line = open_file_read_info(file, &info) ? strstr(info.data, "\nino:") : NULL;
	uint64_t inode = line ? strtoull(line + strlen("\nino:"), NULL, 10) : 0;

	buffer_deinit(&info);
	if (inode && inode != search->own->info->inode)
		return false;
	snprintf(name, sizeof(name), "fd/%d", file->fd);
	if (!strcmp(procfs_link(pid, "ns/mnt", theirs, sizeof(theirs)),
		    procfs_link(tid, "ns/mnt", ours, sizeof(ours))))
		return !strcmp(procfs_link(pid, name, theirs, sizeof(theirs)), link);
	return inode;
}

static bool find_for_pipe(struct search *search)
{
	const struct offcpu_descriptor *info = search->own->info;
	bool writes = info->flags & OFFCPU_FD_WRITE;
	struct holder *holder = search->holder;
	char name[32], link[PATH_MAX];
	struct open_files files;
	size_t i;

	/* An event loop that polls a pipe for input is idle. */
	if (!writes && (search->record->set || !(info->flags & OFFCPU_FD_READ)))
		return false;
	snprintf(name, sizeof(name), "fd/%d", info->fd);
	files = census_files(&search->holders->census, procfs_link(search->record->header->task.tid,
								   name, link, sizeof(link)));
	for (i = 0; i < files.count; i++)
		if (open_file_has_mode(&files.items[i], writes ? S_IRUSR : S_IWUSR) &&
		    (*link != '/' || is_same_fifo(search, &files.items[i], link)))
			add_user(search, &files.items[i]);
	holder->relation = writes ? RELATION_FULL : RELATION_EMPTY;
	/* A signal handler or another thread may be meant to write to it. */
	if (!writes && !search->others.count) {
		holder->relation = RELATION_OWN_END;
		return search->has_self && *link != '/' && !search->holders->census.lacks_files;
	}
	return choose(search) || writes;
}

static bool find_socket_owner(struct search *search, uint64_t inode)
{
	struct open_files files;
	char link[32];
	size_t i;

	snprintf(link, sizeof(link), "socket:[%" PRIu64 "]", inode);
	files = census_files(&search->holders->census, link);
	for (i = 0; i < files.count; i++)
		add_user(search, &files.items[i]);
	return choose(search);
}

static bool find_for_tcp(struct search *search)
{
	struct identity own = descriptor_identity(search->own->info);
	struct holders *holders = search->holders;
	uint64_t listener = 0;
	const struct tcp_entry *peer = tcp_find_peer(&holders->tcp, &holders->census,
						     search->record->header->task.tid, own.ends,
						     &listener);

	if (!peer)
		return false;
	search->holder->relation = !peer->inode ? RELATION_UNACCEPTED :
				   peer->unread ? RELATION_UNREAD :
						  RELATION_UNANSWERED;
	if (peer->inode && find_socket_owner(search, peer->inode))
		return true;
	/* The census leaves out the later descriptors of a process that has very many. */
	search->others = (struct candidates){ 0 };
	return find_socket_owner(search, listener) || !peer->inode;
}

/* "0000000000000000: 00000002 00000000 00010000 0001 01 812 /run/app.sock" */
static uint64_t find_unix_listener(uint32_t id, const struct descriptor *socket)
{
	struct buffer table = { 0 }, name = { 0 };
	char *rest = procfs_read(id, "net/unix", &table) ? NULL : table.data, *line, flags[16];
	uint64_t inode, found = 0;
	int start;

	socket_name(&name, socket);
	while ((line = strsep(&rest, "\n")))
		if (sscanf(line, "%*s %*s %*s %15s %*s %*s %" SCNu64 " %n", flags, &inode,
			   &start) == 2 &&
		    !strcmp(flags, UNIX_LISTENS) &&
		    !strcmp(line + start, buffer_string(&name) + strlen("unix ")))
			/* An older one has lost its name to the newer. */
			found = max_u64(found, inode);
	buffer_deinit(&table);
	buffer_deinit(&name);
	return found;
}

/* Only root is told the peer's inode, and also its PID, which is that of the process that listened. */
static bool find_for_unix(struct search *search)
{
	const struct offcpu_descriptor *info = search->own->info;

	search->holder->relation = info->flags & (OFFCPU_FD_SENT_LAST | OFFCPU_FD_WRITE) ?
					   RELATION_UNREAD :
					   RELATION_UNANSWERED;
	if (info->peer_inode)
		return find_socket_owner(search, info->peer_inode);
	if (!info->peer_pid || !info->name_size || !(info->flags & OFFCPU_FD_OPENED))
		return false;
	search->holder->relation = RELATION_UNACCEPTED;
	find_socket_owner(search, find_unix_listener(info->peer_pid, search->own) ?:
					  find_unix_listener(search->record->header->task.tid,
							     search->own));
	return true;
}

static bool is_long(const struct decoded *record)
{
	return record->wait->flags & OFFCPU_WAIT_OPEN_START ||
	       record->wait->duration_ns >= LEAST_WAIT_NS;
}

bool find_other_end(struct holders *holders, const struct sleeper *sleeper, struct holder *holder)
{
	const struct decoded *record = sleeper->record;
	const char *evidence;
	struct search search = { holders, record, choose_descriptor(record, NULL, &evidence),
				 holder };
	const struct offcpu_descriptor *info = search.own ? search.own->info : NULL;

	if (!info || record->wait->state != OFFCPU_STATE_S || (!record->set && !is_long(record)) ||
	    info->flags & (OFFCPU_FD_READY | OFFCPU_FD_HIDDEN | OFFCPU_FD_CONNECTING))
		return false;
	if (S_ISFIFO(info->mode))
		return find_for_pipe(&search);
	/* Without evidence, only a call that blocks on a socket pair waits for its peer. */
	if (!S_ISSOCK(info->mode) ||
	    (evidence ? !strcmp(evidence, EVIDENCE_REQUEST) : !!record->set))
		return false;
	if (info->family == AF_UNIX)
		return find_for_unix(&search);
	return evidence && info->type == SOCK_STREAM &&
	       info->flags & (OFFCPU_FD_SENT_LAST | OFFCPU_FD_WRITE) && find_for_tcp(&search);
}
