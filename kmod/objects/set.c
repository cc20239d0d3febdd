// SPDX-License-Identifier: GPL-2.0
/* Ranks a set's members by how much they say about the wait, and keeps the best. */
#include "descriptor.h"
#include "set.h"

static unsigned int rank_of(u32 flags)
{
	if (flags & OFFCPU_FD_READY)
		return 0;
	if (flags & OFFCPU_FD_OPENED)
		return flags & (OFFCPU_FD_SENT_LAST | OFFCPU_FD_CONNECTING) ? 1 : 2;
	return flags & (OFFCPU_FD_LISTENING | OFFCPU_FD_BOUND) ? 3 : 4;
}

static void insert(struct set *set, struct set_member member)
{
	unsigned int i;

	for (i = 0; i < set->count; i++)
		if (set->best[i].fd == member.fd && set->best[i].flags == member.flags)
			return;
	if (set->count < OFFCPU_MAX_DESCRIPTORS)
		set->count++;
	else if (member.rank >= set->best[set->count - 1].rank)
		return;
	for (i = set->count - 1; i && set->best[i - 1].rank > member.rank; i--)
		set->best[i] = set->best[i - 1];
	set->best[i] = member;
}

void set_consider(const struct collector *collector, struct set *set, int fd,
		  const struct file *file, u32 known)
{
	u32 flags = descriptor_flags(collector, file, known);

	insert(set, (struct set_member){ fd, flags, rank_of(flags), file });
}

void set_add(struct collector *collector, const struct set *set)
{
	const struct set_member *member;

	record_add_field(&collector->out, OFFCPU_FIELD_SET, 0, &set->summary, sizeof(set->summary));
	for (member = set->best; member < set->best + set->count; member++)
		descriptor_add(collector, member->fd, member->file, member->flags);
}
