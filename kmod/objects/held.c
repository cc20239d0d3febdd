// SPDX-License-Identifier: GPL-2.0
/* A call keeps pointers to its files on its kernel stack, because it must release them at its end. */
#include <linux/poison.h>
#include <linux/poll.h>

#include "arch/kernel_stack.h"
#include "core/peek.h"
#include "file_note.h"
#include "files.h"
#include "held.h"
#include "socket.h"

/* fdget() returns a file with flags in these bits. */
#define FD_FLAGS 3UL

/* Enough for 65,000 descriptors. poll() itself takes far longer for each page than the walk does. */
#define MAX_POLL_PAGES 1024

/* struct poll_table_page, which is private to fs/select.c. The newest page is first in the list. */
struct poll_page {
	const struct poll_page *next;
	const struct poll_table_entry *end;
	struct poll_table_entry entries[];
};

#define ENTRIES_IN_PAGE ((PAGE_SIZE - sizeof(struct poll_page)) / sizeof(struct poll_table_entry))

/* The words of a stack, from the scheduler's frame up to @end. */
struct frames {
	const unsigned long *start, *end;
};

static struct frames frames_of(struct task_struct *task, const void *end)
{
	struct frames frames = { arch_switch_stack_pointer(task), end };

	if ((void *)frames.start < task_stack_page(task) || frames.start > frames.end)
		frames.start = frames.end;
	return frames;
}

static bool has_pointer(struct frames frames, const void *pointer)
{
	while (frames.end > frames.start) {
		frames.end--;
		if ((READ_ONCE_NOCHECK(*frames.end) & ~FD_FLAGS) == (unsigned long)pointer)
			return true;
	}
	return false;
}

static bool is_on_stack(const struct collector *collector, const struct file *file)
{
	struct frames frames = frames_of(collector->task, arch_call_frames_end(collector->task));

	/* epoll_wait() keeps its epoll too. Its frame has many slots that it never writes. */
	if (collector->call == CALL_EPOLL)
		return has_pointer(frames, file) && has_pointer(frames, file->private_data);
	/* Calls on sockets may keep only the socket, which points back to its file. */
	return has_pointer(frames, file) ||
	       (socket_of(file) && has_pointer(frames, file->private_data));
}

const struct file *held_file(const struct collector *collector, int fd)
{
	const struct file *file = files_find(collector, fd);

	/* If the table is shared, the call has a reference beside the table's. */
	if (!file || (collector->shares_files && file_count((struct file *)file) < 2))
		return NULL;
	/* A word on the stack may be an earlier call's. This test is exact, but covers only one sleep. */
	if (collector->file_note && fd == (int)collector->arguments[0] &&
	    collector->call != CALL_SOCKETCALL && file_note_of(file) != collector->file_note)
		return NULL;
	return is_on_stack(collector, file) ? file : NULL;
}

/* An earlier call may have left such a structure on the stack. Its entries are off their queues. */
static noinline __no_sanitize_address bool is_in_use(const struct poll_wqueues *queues)
{
	const struct poll_table_entry *entry = queues->inline_entries;
	int count = queues->inline_index;

	if (count < 1 || count > N_INLINE_POLL_ENTRIES)
		return false;
	for (; count--; entry++)
		if (entry->wait.private != queues ||
		    compat_wait_link(&entry->wait)->next == LIST_POISON1)
			return false;
	return true;
}

static __always_inline bool are_queues_of(const struct task_struct *task, const unsigned long *word)
{
	const struct poll_wqueues *queues = (const void *)word;

	return READ_ONCE_NOCHECK(*(const unsigned long *)&queues->polling_task) ==
		       (unsigned long)task &&
	       is_in_use(queues);
}

/* All calls of one kind have them at one distance from the scheduler's frame, so that is tried first. */
static const struct poll_wqueues *find_queues(struct task_struct *task, u32 *last_distance)
{
	struct frames frames = frames_of(task, task_pt_regs(task));
	long most = frames.end - frames.start - (long)(sizeof(struct poll_wqueues) / sizeof(long));
	long distance = *last_distance;

	if (distance <= most && are_queues_of(task, frames.start + distance))
		return (const void *)(frames.start + distance);
	for (distance = 0; distance <= most; distance++) {
		if (are_queues_of(task, frames.start + distance)) {
			*last_distance = distance;
			return (const void *)(frames.start + distance);
		}
	}
	return NULL;
}

static void add_entries(struct polled *polled, const struct poll_table_entry *entry,
			const struct poll_table_entry *end)
{
	for (; entry < end && polled->count < MAX_POLLED; entry++)
		polled->files[polled->count++] = entry->filp;
}

/* The layout is not in any header, so a page counts only if it points back to @queues. */
static bool is_page_of(const struct poll_wqueues *queues, const struct poll_page *page)
{
	const void *owner;

	return !((unsigned long)page & ~PAGE_MASK) &&
	       peek(&owner, &page->entries[0].wait.private, sizeof(owner)) && owner == queues &&
	       page->end > page->entries && page->end <= page->entries + ENTRIES_IN_PAGE;
}

static void add_paged_entries(struct polled *polled, const struct poll_wqueues *queues)
{
	const struct poll_page *oldest[DIV_ROUND_UP(MAX_POLLED, ENTRIES_IN_PAGE)] = { NULL }, *page;
	unsigned int count = 0, i;

	for (page = (const void *)queues->table; page; page = page->next) {
		if (++count > MAX_POLL_PAGES || !is_page_of(queues, page))
			return;
		for (i = ARRAY_SIZE(oldest) - 1; i; i--)
			oldest[i] = oldest[i - 1];
		oldest[0] = page;
	}
	for (i = 0; i < ARRAY_SIZE(oldest) && oldest[i]; i++)
		add_entries(polled, oldest[i]->entries, oldest[i]->end);
}

void held_read_polled(struct collector *collector)
{
	struct polled *polled = &collector->polled;
	const struct poll_wqueues *queues =
		find_queues(collector->task, &polled->distances[collector->call == CALL_SELECT]);

	polled->count = 0;
	polled->next = 0;
	bitmap_zero(polled->found, MAX_POLLED);
	if (!queues)
		return;
	add_entries(polled, queues->inline_entries, queues->inline_entries + queues->inline_index);
	add_paged_entries(polled, queues);
}

/* Members are asked about in the order of their entries, so the first comparison mostly fits. */
bool held_is_polled(struct polled *polled, const struct file *file)
{
	unsigned int left, at = polled->next;

	for (left = polled->count; left; left--, at++) {
		if (at == polled->count)
			at = 0;
		if (polled->files[at] != file)
			continue;
		while (at < polled->count && polled->files[at] == file)
			__set_bit(at++, polled->found);
		polled->next = at;
		return true;
	}
	return false;
}
