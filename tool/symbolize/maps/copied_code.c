// SPDX-License-Identifier: GPL-2.0
/*
 * The copy lies where the file's code did, so the file's other parts are its neighbours. But a JIT
 * may have been given the place of a library that was unloaded. So the bytes must be the same too.
 */
#include <stdlib.h>
#include <sys/uio.h>

#include "symbolize/maps/copied_code.h"
#include "util/deadline.h"
#include "util/mmap_lock.h"

#define MAX_GAP (4U << 20)
#define COMPARED 64

struct job {
	uint32_t pid;
	uint64_t address;
	bool is_read;
	unsigned char bytes[COMPARED];
};

static void read_memory(void *data)
{
	struct job *job = data;
	struct iovec local = { job->bytes, COMPARED }, remote = { (void *)job->address, COMPARED };

	wait_for_mmap_lock(job->pid);
	job->is_read = process_vm_readv(job->pid, &local, 1, &remote, 1, 0) == COMPARED;
}

/* If the process is gone, only a program's code counts, because that is never unloaded. */
static bool has_same_bytes(struct process *process, struct binary *binary, uint64_t address,
			   uint64_t offset)
{
	unsigned char bytes[COMPARED];
	struct job *job;
	bool same;

	if (process->hung || !binary_read(binary, offset, bytes, sizeof(bytes)))
		return false;
	job = xzalloc(sizeof(*job));
	*job = (struct job){ process->pid, address };
	if (!deadline_run(read_memory, free, job, DEADLINE_MS)) {
		process->hung = true;
		return false;
	}
	same = job->is_read ? !memcmp(bytes, job->bytes, sizeof(bytes)) : binary->image->is_program;
	free(job);
	return same;
}

static struct binary *open_neighbour(struct binaries *binaries, const struct process *process,
				     const struct mapping *neighbour)
{
	struct mmap_event event = {
		.line = { neighbour->start, neighbour->end, neighbour->offset, neighbour->file->id,
			  false, neighbour->file->path },
		.pid = process->pid,
		.root = process->root,
	};
	struct binary *binary = binaries_get(binaries, &event);
	char magic[SELFMAG];

	/* Any other file would get a warning. */
	if (binary && binary_read(binary, 0, magic, sizeof(magic)) &&
	    !memcmp(magic, ELFMAG, sizeof(magic)) && binary_image(binaries, binary))
		return binary;
	binaries_put(binaries, binary);
	return NULL;
}

static bool try_neighbour(struct binaries *binaries, struct process *process, struct mapping copy,
			  uint64_t pc, const struct mapping *neighbour)
{
	uint64_t bias, offset, left = 0;
	struct binary *binary;

	if (neighbour->end + MAX_GAP < copy.start || neighbour->start > copy.end + MAX_GAP)
		return false;
	binary = open_neighbour(binaries, process, neighbour);
	if (binary && image_data_bias(binary->image, neighbour->start, neighbour->offset,
				      neighbour->end - neighbour->start, &bias))
		left = image_code_left(binary->image, pc - bias);
	if (!left || !image_offset(binary->image, pc - bias, &offset) ||
	    !has_same_bytes(process, binary, pc - pc % COMPARED, offset - pc % COMPARED)) {
		binaries_put(binaries, binary);
		return false;
	}
	copy.start = pc - min_u64(pc - copy.start, offset);
	copy.end = min_u64(copy.end, pc + left);
	mappings_insert(&process->code, binaries,
			(struct mapping){ copy.start, copy.end, offset - (pc - copy.start),
					  binary });
	process->changes++;
	return true;
}

bool process_find_copied_code(struct processes *processes, struct process *process, uint64_t pc)
{
	const struct mapping *found = process_mapping(process, pc);
	const struct mappings *files = &process->files;
	struct mapping *copy;
	size_t below, above;

	if (!found || found->binary || found->is_no_copy)
		return false;
	copy = mappings_find_own(&process->code, pc);
	copy->is_no_copy = true;
	below = above = count_up_to(files->items, files->count, sizeof(*copy), pc);
	while (below && !files->items[below - 1].file)
		below--;
	while (above < files->count && !files->items[above].file)
		above++;
	return (below && try_neighbour(&processes->binaries, process, *copy, pc,
				       &files->items[below - 1])) ||
	       (above < files->count &&
		try_neighbour(&processes->binaries, process, *copy, pc, &files->items[above]));
}
