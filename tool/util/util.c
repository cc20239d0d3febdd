// SPDX-License-Identifier: GPL-2.0
/* Allocation, growing buffers and small string helpers. */
#include <stdarg.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

#define RECENT 7

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void *checked(void *memory)
{
	if (!memory) {
		fputs("offcpu-read: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

void *xzalloc(size_t size)
{
	return checked(calloc(1, size ?: 1));
}

void *xrealloc(void *memory, size_t size)
{
	return checked(realloc(memory, size ?: 1));
}

void *xcopy(const void *memory, size_t size)
{
	void *copy = xrealloc(NULL, size);

	return size ? memcpy(copy, memory, size) : copy;
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return text;
}

void *grow_array(void *array, size_t count, size_t element_size)
{
	if (count & (count - 1))
		return array;
	return xrealloc(array, (count ? 2 * count : 1) * element_size);
}

static uint64_t key_at(const void *array, size_t index, size_t element_size)
{
	return *(const uint64_t *)((const char *)array + index * element_size);
}

size_t count_up_to(const void *array, size_t count, size_t element_size, uint64_t key)
{
	size_t low = 0, middle;

	/* The longest arrays are of times, and are mostly asked about their last ones. */
	if (count > 8 * RECENT && key_at(array, count - RECENT - 1, element_size) <= key)
		low = count - RECENT;
	while (low < count) {
		middle = (low + count) / 2;
		if (key_at(array, middle, element_size) > key)
			count = middle;
		else
			low = middle + 1;
	}
	return low;
}

int by_first_u64(const void *left, const void *right)
{
	return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

void *buffer_reserve(struct buffer *buffer, size_t size)
{
	if (buffer->room - buffer->size < size || !buffer->data) {
		buffer->room = max_u64(max_u64(2 * buffer->room, 256), buffer->size + size);
		buffer->data = xrealloc(buffer->data, buffer->room);
	}
	return buffer->data + buffer->size;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	size_t room = 128, size;
	va_list args;

	for (;; room = size + 1) {
		va_start(args, format);
		size = vsnprintf(buffer_reserve(buffer, room), room, format, args);
		va_end(args);
		if (size < room)
			break;
	}
	buffer->size += size;
}

char *buffer_string(struct buffer *buffer)
{
	*(char *)buffer_reserve(buffer, 1) = '\0';
	return buffer->data;
}

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

/* Most texts differ in their first bytes, so this is quicker than two calls. */
bool starts_with(const char *text, const char *prefix)
{
	for (; *prefix && *prefix == *text; prefix++)
		text++;
	return !*prefix;
}

bool ends_with(const char *text, const char *suffix)
{
	size_t size = strlen(text), tail = strlen(suffix);

	return size >= tail && !strcmp(text + size - tail, suffix);
}

bool matches_any(const char *text, const char *const *globs)
{
	while (*globs && fnmatch(*globs, text, 0))
		globs++;
	return *globs;
}

const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
