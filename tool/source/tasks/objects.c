// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <netinet/in.h>
#include <stdio.h>

#include "source/object/socket.h"
#include "source/tasks/objects.h"
#include "symbolize/name/variable.h"

#define MAX_SOCKETS 65536

static void read_socket(struct task_objects *objects, uint64_t inode, struct task_object *object)
{
	struct offcpu_descriptor info = { .family = AF_INET6, .type = SOCK_STREAM };
	struct buffer name = { 0 };
	bool is_served;
	const struct tcp_entry *entry = tcp_find_socket(&objects->tables,
							objects->runtime->process->pid, inode,
							&is_served);

	if (!entry)
		return;
	info.flags = is_served ? OFFCPU_FD_ACCEPTED : OFFCPU_FD_OPENED;
	info.local_port = entry->ends[0].port;
	info.peer_port = entry->ends[1].port;
	memcpy(info.peer_address, entry->ends[1].address, sizeof(info.peer_address));
	socket_name(&name, &(struct descriptor){ &info });
	snprintf(object->name, sizeof(object->name), "%s", buffer_string(&name));
	object->kind = "socket";
	object->evidence = is_served ? EVIDENCE_REQUEST : EVIDENCE_ANSWER;
	buffer_deinit(&name);
}

/* Only TCP's sockets get a name. */
static void find_socket(struct task_objects *objects, int fd, struct task_object *object)
{
	char name[32], link[64];
	struct task_object *known;
	uint64_t inode;
	bool is_new;

	snprintf(name, sizeof(name), "fd/%d", fd);
	if (sscanf(procfs_link(objects->runtime->process->pid, name, link, sizeof(link)),
		   "socket:[%" SCNu64, &inode) != 1)
		return;
	known = map_get(&objects->sockets, &inode, sizeof(inode), sizeof(*known), &is_new);
	if (is_new)
		read_socket(objects, inode, known);
	*object = *known;
	/* It may be connecting, or be newer than the table. */
	if (!known->kind)
		map_remove(&objects->sockets, known);
}

void task_object_find(struct task_objects *objects, const struct task_wait *wait,
		      struct task_object *object)
{
	struct buffer name = { 0 };

	memset(object, 0, sizeof(*object));
	if (wait->fd >= 0) {
		find_socket(objects, wait->fd, object);
	} else if (wait->address) {
		if (!name_variable(&name, objects->binaries, objects->runtime->process,
				   wait->address))
			buffer_printf(&name, "%s 0x%" PRIx64, wait->kind, wait->address);
		snprintf(object->name, sizeof(object->name), "%s", buffer_string(&name));
		object->kind = "lock";
		buffer_deinit(&name);
	}
	object->evidence = wait->evidence ?: object->evidence ?: EVIDENCE_CONDITION;
}

void task_objects_end_reading(struct task_objects *objects)
{
	tcp_tables_deinit(&objects->tables);
	if (objects->sockets.count > MAX_SOCKETS)
		map_clear(&objects->sockets);
}

void task_objects_deinit(struct task_objects *objects)
{
	tcp_tables_deinit(&objects->tables);
	map_clear(&objects->sockets);
}
