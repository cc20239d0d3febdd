// SPDX-License-Identifier: GPL-2.0
/* The JVM's tables do not say where a Java field lies, but its class does. See fieldInfo.hpp. */
#include "symbolize/hotspot/heap.h"
#include "symbolize/hotspot/method.h"
#include "util/bytes.h"
#include "util/text.h"

#define MAX_FIELDS 256
#define MAX_NAME_LENGTH 256
#define ARRAY_DATA 4 /* in HotSpot's Array<T>, after its length */
#define CLASS_IN_OBJECT 8
#define CLASS_IN_COMPACT_HEADER 42 /* a shift */

/* Up to JDK 20, a field is six numbers of 16 bits. */
#define FIELD_SLOTS 6
#define SLOT_NAME 1
#define SLOT_OFFSET 4
#define OFFSET_TAG_BITS 2

/* From then on, these flags each add a number to a field: initialized, generic and contended. */
#define OPTIONAL_ITEMS (1 << 0 | 1 << 2 | 1 << 4)

#define MAX_CLASS_DEPTH 8
#define OWNABLE "java/util/concurrent/locks/AbstractOwnableSynchronizer"

static bool is_symbol(const struct jvm *jvm, uint64_t symbol, const char *name)
{
	struct buffer text = { 0 };
	bool same = symbol_add_text(jvm, symbol, &text) && !strcmp(buffer_string(&text), name);

	buffer_deinit(&text);
	return same;
}

static bool has_name(const struct jvm *jvm, uint64_t class, uint64_t index, const char *name)
{
	uint64_t pool = jvm_word(jvm, class + jvm->at.class_constants);

	return is_symbol(jvm, jvm_word(jvm, pool + jvm->at.pool_size + 8 * index), name);
}

static uint32_t find_in_array(const struct jvm *jvm, uint64_t class, const char *name)
{
	uint64_t next = jvm_word(jvm, class + jvm->at.fields);
	uint64_t left = min_u64((uint32_t)jvm_int(jvm, next) / FIELD_SLOTS, MAX_FIELDS);

	for (next += ARRAY_DATA; left--; next += 2ULL * FIELD_SLOTS)
		if (has_name(jvm, class, jvm_short(jvm, next + 2ULL * SLOT_NAME), name))
			return (uint32_t)jvm_int(jvm, next + 2ULL * SLOT_OFFSET) >> OFFSET_TAG_BITS;
	return 0;
}

static uint32_t find_in_stream(const struct jvm *jvm, uint64_t class, const char *name)
{
	uint64_t next = jvm_word(jvm, class + jvm->at.field_stream) + ARRAY_DATA;
	uint64_t left = min_u64(jvm_take_number(jvm, &next), MAX_FIELDS);
	uint32_t numbers[5]; /* name, signature, offset, access and flags */
	int i;

	/* The number of fields that the JVM has added. */
	jvm_take_number(jvm, &next);
	while (left--) {
		for (i = 0; i < (int)ARRAY_SIZE(numbers); i++)
			numbers[i] = jvm_take_number(jvm, &next);
		if (has_name(jvm, class, numbers[0], name))
			return numbers[2];
		for (i = __builtin_popcount(numbers[4] & OPTIONAL_ITEMS); i; i--)
			jvm_take_number(jvm, &next);
	}
	return 0;
}

static uint32_t find_field(const struct jvm *jvm, uint64_t class, const char *name)
{
	return jvm->at.fields != ABSENT ? find_in_array(jvm, class, name) :
					  find_in_stream(jvm, class, name);
}

static void learn(struct java_heap *heap, const struct jvm *jvm)
{
	uint64_t thread = jvm_word(jvm, jvm->at.thread_class);
	uint64_t string = jvm_word(jvm, jvm->at.string_class);

	heap->thread_name = find_field(jvm, thread, "name");
	if (!heap->thread_name)
		return;
	heap->park_blocker = find_field(jvm, thread, "parkBlocker");
	heap->native_thread = find_field(jvm, thread, "eetop");
	heap->string_value = find_field(jvm, string, "value");
	heap->string_coder = find_field(jvm, string, "coder");
	heap->has_narrow_oops = jvm_flag(jvm, "UseCompressedOops");
	heap->has_narrow_classes = jvm_flag(jvm, "UseCompressedClassPointers");
	heap->has_compact_headers = jvm_flag(jvm, "UseCompactObjectHeaders");
}

static uint64_t widen(const struct jvm *jvm, uint64_t narrow, uint64_t base, uint64_t shift)
{
	return narrow ? jvm_word(jvm, base) + (narrow << (jvm_int(jvm, shift) & 31)) : 0;
}

static uint64_t follow(const struct java_heap *heap, const struct jvm *jvm, uint64_t field)
{
	if (!heap->has_narrow_oops)
		return jvm_word(jvm, field);
	return widen(jvm, (uint32_t)jvm_int(jvm, field), jvm->at.oop_base, jvm->at.oop_shift);
}

static uint64_t class_of(const struct java_heap *heap, const struct jvm *jvm, uint64_t object)
{
	uint64_t word = jvm_word(jvm, object + (heap->has_compact_headers ? 0 : CLASS_IN_OBJECT));

	if (!heap->has_narrow_classes)
		return word;
	return widen(jvm,
		     heap->has_compact_headers ? word >> CLASS_IN_COMPACT_HEADER : (uint32_t)word,
		     jvm->at.class_base, jvm->at.class_shift);
}

static bool is_class(const struct jvm *jvm, uint64_t class, const char *name)
{
	return is_symbol(jvm, jvm_word(jvm, class + jvm->at.class_name), name);
}

static bool is_of_class(const struct java_heap *heap, const struct jvm *jvm, uint64_t object,
			const char *name)
{
	return is_class(jvm, class_of(heap, jvm, object), name);
}

static const char *decode_text(const unsigned char *bytes, size_t size, unsigned int unit)
{
	struct bytes in = bytes_at(bytes, size, 0);
	struct buffer text = { 0 };
	uint32_t point;
	const char *name;

	while (in.left >= unit && (point = bytes_unsigned(&in, unit))) {
		if (point >> 10 == 0xd800 >> 10 && in.left >= unit)
			point = 0x10000 +
				((point & 0x3ff) << 10 | (bytes_unsigned(&in, unit) & 0x3ff));
		add_code_point(&text, point);
	}
	name = text.size ? intern_name(buffer_string(&text)) : NULL;
	buffer_deinit(&text);
	return name;
}

/* @is_wide says that an array of bytes has UTF-16. */
static const char *read_array(const struct java_heap *heap, const struct jvm *jvm, uint64_t array,
			      bool is_wide)
{
	bool has_chars = is_of_class(heap, jvm, array, "[C");
	uint64_t length_at = heap->has_compact_headers ? 8 : heap->has_narrow_classes ? 12 : 16;
	uint64_t data_at = jvm->version >= 23 ? length_at + 4 : (length_at + 4 + 7) & ~7ULL;
	uint64_t size = (uint64_t)(uint32_t)jvm_int(jvm, array + length_at) << has_chars;
	unsigned char bytes[2 * MAX_NAME_LENGTH];

	is_wide |= has_chars;
	size = min_u64(size, MAX_NAME_LENGTH << is_wide);
	if ((!has_chars && !is_of_class(heap, jvm, array, "[B")) ||
	    !remote_read(jvm->remote, array + data_at, bytes, size))
		return NULL;
	return decode_text(bytes, size, 1 + is_wide);
}

/* The java.lang.Thread of a JavaThread, or 0. */
static uint64_t object_of(struct java_heap *heap, const struct jvm *jvm, uint64_t thread)
{
	uint64_t object = jvm_word(jvm, thread + jvm->at.thread_object);

	if (!heap->thread_name)
		learn(heap, jvm);
	if (!heap->thread_name)
		return 0;
	return jvm->version >= 16 ? jvm_word(jvm, object) : object;
}

uint64_t java_heap_park_owner(struct java_heap *heap, const struct jvm *jvm, uint64_t thread)
{
	uint64_t object = object_of(heap, jvm, thread), blocker, class, owner;
	unsigned int left = MAX_CLASS_DEPTH;
	uint32_t field;

	blocker = object && heap->park_blocker ? follow(heap, jvm, object + heap->park_blocker) : 0;
	class = blocker ? class_of(heap, jvm, blocker) : 0;
	while (class && !is_class(jvm, class, OWNABLE))
		class = --left ? jvm_word(jvm, class + jvm->at.super) : 0;
	field = class ? find_field(jvm, class, "exclusiveOwnerThread") : 0;
	owner = field ? follow(heap, jvm, blocker + field) : 0;
	return owner && heap->native_thread ? jvm_word(jvm, owner + heap->native_thread) : 0;
}

const char *java_heap_thread_name(struct java_heap *heap, const struct jvm *jvm, uint64_t thread)
{
	uint64_t object = object_of(heap, jvm, thread), name;

	if (!object)
		return NULL;
	name = follow(heap, jvm, object + heap->thread_name);
	/* Early updates of JDK 8 keep the characters themselves. */
	if (!is_of_class(heap, jvm, name, "java/lang/String"))
		return jvm->version == 8 ? read_array(heap, jvm, name, false) : NULL;
	return read_array(heap, jvm, follow(heap, jvm, name + heap->string_value),
			  heap->string_coder && jvm_byte(jvm, name + heap->string_coder));
}
