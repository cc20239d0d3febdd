/* SPDX-License-Identifier: GPL-2.0 */
/* Memory, time and messages: what every file needs. */
#ifndef UTIL_UTIL_H
#define UTIL_UTIL_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(text, first) __attribute__((format(printf, text, first)))

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* For qsort(). */
static inline int compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* @value * @part / @whole, without overflow. */
static inline uint64_t scale(uint64_t value, uint64_t part, uint64_t whole)
{
	if (!whole)
		return 0;
	return value == whole ? part : (__uint128_t)value * part / whole;
}

uint64_t clock_ns(clockid_t clock);

static inline uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* These end the program when memory runs out. Sizes from outside are bounded first. */
void *xzalloc(size_t size);
void *xrealloc(void *memory, size_t size);
void *xcopy(const void *memory, size_t size);
char *xstrdup(const char *text);
char *xvasprintf(const char *format, va_list args) PRINTF(1, 0);
char *xasprintf(const char *format, ...) PRINTF(1, 2);

/* Makes room for element @count of an array that only ever grows this way. */
void *grow_array(void *array, size_t count, size_t element_size);

/* Adds an element, which the caller must set, and gives its address. */
/* The size is that of an array of one, because clang-tidy distrusts the size of a pointer. */
#define APPEND(array, count) \
	((array) = grow_array(array, count, sizeof(__typeof__(*(array))[1])), &(array)[(count)++])

/* In an array sorted by a uint64_t at the start of each element: how many are at most @key. */
size_t count_up_to(const void *array, size_t count, size_t element_size, uint64_t key);
/* Gives that order, for qsort(). */
int by_first_u64(const void *left, const void *right);

struct buffer {
	char *data;
	size_t size;
	size_t room;
};

/* Returns room for @size more bytes, which the caller then adds to buffer->size. */
void *buffer_reserve(struct buffer *buffer, size_t size);

/* These two are inline, because most strings are short constants. */
static inline void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
	if (!size)
		return;
	if (buffer->room - buffer->size < size)
		buffer_reserve(buffer, size);
	memcpy(buffer->data + buffer->size, data, size);
	buffer->size += size;
}

static inline void buffer_add_string(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF(2, 3);
/* Ends the contents with a NUL that does not count, and returns them. */
char *buffer_string(struct buffer *buffer);
void buffer_deinit(struct buffer *buffer);

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
/* @globs ends in NULL. */
bool matches_any(const char *text, const char *const *globs);
const char *base_name(const char *path);

/* Keeps the first failure's message for main() to print, and returns -1. Any thread. */
int fail(const char *format, ...) PRINTF(1, 2);
/* Hands that message over, or NULL. */
char *failure_take(void);

/* Keeps a warning for the summary, once however often it is given. Any thread. */
void warn_later(const char *format, ...) PRINTF(1, 2);
/* Hands the warnings over, one a call, and then NULL. */
char *warning_take(void);

#endif
