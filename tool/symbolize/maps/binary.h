/* SPDX-License-Identifier: GPL-2.0 */
/* A mapped file: opened as soon as it is seen, and read when a stack first needs it. */
#ifndef SYMBOLIZE_MAPS_BINARY_H
#define SYMBOLIZE_MAPS_BINARY_H

#include "symbolize/elf/image.h"
#include "symbolize/maps/locate.h"
#include "util/map.h"

struct binary {
	char *path;
	struct file_id id;
	struct file_version version;
	uint64_t checked_ns;
	uint64_t idle_since_ns; /* when it was first seen with no process, or 0 */
	int fd;
	struct root *root;
	struct image *image;
	const char *problem; /* why there is no image */
	bool tried;
	struct map reads; /* short ones, by offset and size */
	/* These are later stages', and start as 0. */
	struct map rules; /* for its code without tables */
	struct map steps; /* by a call's offset in the file: how to unwind it */
	struct map frames; /* by the same key: its name */
	unsigned int frames_sweeps; /* names_sweeps, when those were named */
	bool is_likely_runtime;
	uint8_t runtime;
	unsigned int users;
};

/* Any mapped file. It is never opened, and serves to name the file of a page fault. */
struct mapped_file {
	const char *path;
	struct file_id id;
	unsigned int users;
};

#define MAX_IDLE_BINARIES 64

struct binaries {
	struct map by_id;
	struct map files; /* of struct mapped_file, by ID and path */
	struct buffer key; /* room for one of theirs */
	/* Each holds a reference, so that a program that runs often is read once. */
	struct binary *recent[MAX_IDLE_BINARIES];
	size_t next_recent;
	struct binary *vdso[2]; /* 64-bit, 32-bit */
	struct image_options options;
	uint64_t nr_read; /* images, ever */
};

/* Returns a reference, or NULL for anonymous memory. */
struct binary *binaries_get(struct binaries *binaries, const struct mmap_event *mmap_event);
void binaries_put(struct binaries *binaries, struct binary *binary);
/* The same for any mapping. */
struct mapped_file *binaries_get_file(struct binaries *binaries, const struct map_line *line);
void binaries_put_file(struct binaries *binaries, struct mapped_file *file);
/* Closes those that no process has mapped for a while. */
void binaries_close_idle(struct binaries *binaries, uint64_t time_ns);
void binaries_deinit(struct binaries *binaries);

/* NULL, after one warning, if the file cannot be read. */
struct image *binary_image(struct binaries *binaries, struct binary *binary);

/* Reads code from the file. Has a deadline. */
bool binary_read(struct binary *binary, uint64_t offset, void *bytes, size_t size);
/* The same by an address of its image, which has been read. */
bool binary_read_at(struct binary *binary, uint64_t address, void *bytes, size_t size);

#endif
