/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of a JVM's structures, from the tables that libjvm exports for debuggers. */
#ifndef SYMBOLIZE_HOTSPOT_STRUCTS_H
#define SYMBOLIZE_HOTSPOT_STRUCTS_H

#include "symbolize/runtime/runtime.h"

#define ABSENT UINT64_MAX

/* Each is an offset, a size, a constant, or the address of a static member. Or it is ABSENT. */
struct vm_structs {
	uint64_t major_version, jdk_version, counters, collected_heap, collections;

	uint64_t heap, heaps, array_length, array_data;
	uint64_t heap_memory, heap_segments, heap_shift, space_low, space_end;
	uint64_t block_size, block_used;
	uint64_t interpreter, queue_buffer, queue_size, call_stub_return;

	uint64_t blob_name, blob_size, blob_frame_size, blob_frame_complete;
	uint64_t blob_code, blob_code_offset, blob_mutable_data, blob_relocation_size;
	uint64_t method, compile_id, stub_offset, original_pc;
	uint64_t deopt, deopt_offset, deopt_mh, deopt_mh_offset;
	uint64_t immutable_data, scopes, scopes_offset, pcs_offset, pcs_end_offset, metadata_offset;
	uint64_t pc_size, pc_offset, pc_scope;

	uint64_t const_method, const_size, constants, code_size, name_index, const_flags;
	uint64_t pool_size, pool_holder, pool_length, pool_source;
	uint64_t class_name, class_source, class_constants;
	uint64_t symbol_length, symbol_body;

	uint64_t first_thread, next_thread, thread_list, list_length, list_threads;
	uint64_t os_thread, thread_id, thread_object;
	uint64_t thread_class, string_class, fields, field_stream;
	uint64_t oop_base, oop_shift, class_base, class_shift;
	uint64_t super, init_thread, init_state, being_initialized;
	uint64_t pending_monitor, monitor_owner, monitor_object, owner_id;
	uint64_t stack_base, stack_size, lock_stack, lock_stack_top, lock_stack_base;
	uint64_t flags, nr_flags, flag_size, flag_name, flag_address;
};

struct jvm {
	struct remote *remote;
	unsigned int version; /* 8, 11, ... */
	struct vm_structs at;
};

/* Returns false if the tables cannot be read, or lack what every version has. */
bool jvm_read_structs(struct jvm *jvm, const struct runtime *runtime);
/* The value of a boolean -XX flag. */
bool jvm_flag(const struct jvm *jvm, const char *name);

static inline uint64_t jvm_word(const struct jvm *jvm, uint64_t address)
{
	return remote_word(jvm->remote, address);
}

static inline int32_t jvm_int(const struct jvm *jvm, uint64_t address)
{
	return (int32_t)remote_number(jvm->remote, address, sizeof(int32_t));
}

static inline uint16_t jvm_short(const struct jvm *jvm, uint64_t address)
{
	return remote_number(jvm->remote, address, sizeof(uint16_t));
}

static inline uint8_t jvm_byte(const struct jvm *jvm, uint64_t address)
{
	return remote_number(jvm->remote, address, 1);
}

/* Takes a number in HotSpot's UNSIGNED5 at *@address. */
uint32_t jvm_take_number(const struct jvm *jvm, uint64_t *address);

#endif
