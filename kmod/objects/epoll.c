// SPDX-License-Identifier: GPL-2.0
/*
 * Reads an epoll's ready list and its tree. Their structures are private to fs/eventpoll.c and
 * their locks cannot be taken, so nothing that is read is trusted. An item counts only if it
 * points back to this epoll, and the task's own table has the item's file under the item's number.
 * On a kernel with another layout no item passes, and the set is reported as not examined.
 */
#include <linux/magic.h>
#include <linux/rbtree.h>

#include "core/peek.h"
#include "epoll.h"
#include "files.h"

/* In struct eventpoll, the ready list follows a mutex and two wait queues, and before 4.19 a spinlock. */
#define READY_LIST_OFFSET (sizeof(struct mutex) + 2 * sizeof(wait_queue_head_t))
/* From 5.1 a lock lies between the list and the tree, and lately a sequence count that points to it. */
#define MAX_LOCK_SIZE ALIGN(max(sizeof(spinlock_t), sizeof(rwlock_t)), sizeof(long))
#define MAX_TREE_DISTANCE (MAX_LOCK_SIZE + ALIGN(sizeof(seqcount_t), sizeof(long)) + sizeof(void *))

/* In struct epitem, the events follow the pointer to the epoll, a list node and a pointer. */
#define EVENTS_AFTER_EPOLL 4

/* The start of struct epitem. */
struct item {
	struct rb_node node;
	struct list_head ready;
	void *next_overflow;
	void *file;
	int fd;
	int unused;
	unsigned long rest[3 + EVENTS_AFTER_EPOLL];
};

/* Returns false unless @address is an item of @epoll. */
static bool read_item(const void *epoll, const void *address, struct item *item, u32 *wanted)
{
	unsigned int at;
	u32 events;

	if (!peek(item, address, sizeof(*item)) || !item->file)
		return false;
	/* A list head of one word comes first, or of two before 5.11. */
	at = item->rest[1] == (unsigned long)epoll ? 1 : 2;
	events = item->rest[at + EVENTS_AFTER_EPOLL];
	/* The kernel adds these two to every mask, and clears them when a one-shot item fires. */
	*wanted = (events & (POLLERR | POLLHUP)) == (POLLERR | POLLHUP) ? set_wanted(events) : 0;
	return item->rest[at] == (unsigned long)epoll;
}

static const void *item_of(const struct list_head *link)
{
	return (const void *)link - offsetof(struct item, ready);
}

/* The list is empty, or its first entry is an item. Neither holds at the wrong offset. */
static const struct list_head *find_ready_list(const void *epoll)
{
	const struct list_head *head = epoll + READY_LIST_OFFSET, *first;
	struct item item;
	unsigned int i;
	u32 wanted;

	for (i = 0; i < 2; i++) {
		if (peek(&first, &head->next, sizeof(first)) &&
		    (first == head || read_item(epoll, item_of(first), &item, &wanted)))
			return head;
		head = (const void *)head + ALIGN(sizeof(spinlock_t), sizeof(long));
	}
	return NULL;
}

static void examine(const struct collector *collector, struct set *set, const struct item *item,
		    u32 known)
{
	const struct file *file = files_find(collector, item->fd);

	/* An epoll keeps a member whose number was closed, while a duplicate is open. */
	if (file == item->file)
		set_consider(collector, set, item->fd, file, known);
	else
		set->summary.flags |= OFFCPU_SET_PARTIAL;
	set->summary.examined++;
}

/* The thread slept because the list was empty, so whatever is on it has come since. */
static void examine_ready(const struct collector *collector, const void *epoll,
			  const struct list_head *head, struct set *set)
{
	const struct list_head *link;
	struct item item;
	u32 wanted;

	if (!peek(&link, &head->next, sizeof(link)))
		return;
	while (link != head && set->summary.examined < OFFCPU_MAX_DESCRIPTORS &&
	       read_item(epoll, item_of(link), &item, &wanted) && item.ready.next != link) {
		examine(collector, set, &item, wanted | OFFCPU_FD_READY);
		link = item.ready.next;
	}
	if (set->summary.examined)
		set->summary.flags |= OFFCPU_SET_READY_LIST | OFFCPU_SET_PARTIAL;
}

/* The root is the first word behind the ready list that points to an item with no parent. */
static const void *find_root(const void *epoll, const struct list_head *head)
{
	const void *const *word = (const void *)(head + 1), *root;
	struct item item;
	unsigned int i;
	u32 wanted;

	for (i = 0; i <= MAX_TREE_DISTANCE / sizeof(*word); i++)
		if (peek(&root, word + i, sizeof(root)) && read_item(epoll, root, &item, &wanted) &&
		    !rb_parent(&item.node))
			return root;
	return NULL;
}

/*
 * The tree is sorted by the files' addresses, so a part of it is an arbitrary sample. The count
 * bounds the walk if a rotation makes a loop. Returns whether it saw every item.
 */
static bool examine_tree(const struct collector *collector, const void *epoll, const void *root,
			 struct set *set)
{
	const void *pending[16] = { root };
	unsigned int count = 1;
	struct item item;
	bool whole = true;
	u32 wanted;

	while (count && set->summary.examined < OFFCPU_MAX_EXAMINED) {
		if (!read_item(epoll, pending[--count], &item, &wanted))
			return false;
		examine(collector, set, &item, wanted);
		if (count + 2 > ARRAY_SIZE(pending)) {
			whole = false;
			continue;
		}
		if (item.node.rb_left)
			pending[count++] = item.node.rb_left;
		if (item.node.rb_right)
			pending[count++] = item.node.rb_right;
	}
	return whole && !count;
}

static bool is_epoll(const struct file *file)
{
	const struct dentry *dentry = file->f_path.dentry;

	/* An anonymous inode's dentry is never renamed. */
	return dentry->d_sb->s_magic == ANON_INODE_FS_MAGIC &&
	       !strcmp((const char *)dentry->d_name.name, "[eventpoll]");
}

bool epoll_examine(const struct collector *collector, const struct file *file, struct set *set)
{
	const void *epoll = file->private_data, *root;
	const struct list_head *head;

	if (!is_epoll(file))
		return false;
	head = find_ready_list(epoll);
	if (head)
		examine_ready(collector, epoll, head, set);
	if (!set->summary.examined) {
		root = head ? find_root(epoll, head) : NULL;
		if (!root || !examine_tree(collector, epoll, root, set))
			set->summary.flags |= OFFCPU_SET_PARTIAL;
	}
	set->summary.size = set->summary.examined;
	return true;
}
