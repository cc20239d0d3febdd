// SPDX-License-Identifier: GPL-2.0
/* A member has a row for each name that it has had. See vmStructs.cpp in HotSpot. */
#include <stdio.h>

#include "symbolize/hotspot/structs.h"

#define MAX_ENTRIES 4096
#define MAX_NAME 96

struct row {
	const char *name; /* "Type::member", or "Type" for its size */
	size_t offset;
	bool is_needed;
};

#define NEED(member, name)                                      \
	{                                                       \
		name, offsetof(struct vm_structs, member), true \
	}
#define MAYBE(member, name)                                      \
	{                                                        \
		name, offsetof(struct vm_structs, member), false \
	}
#define OLD_CLASS(name) \
	"SystemDictionary::_well_known_klasses[SystemDictionary::" name "_klass_knum]"
#define NEW_CLASS(name) "vmClasses::_klasses[static_cast<int>(vmClassID::" name "_klass_knum)]"

static const struct row rows[] = {
	NEED(major_version, "Abstract_VM_Version::_vm_major_version"),
	MAYBE(jdk_version, "JDK_Version::_current"),
	MAYBE(counters, "PerfMemory::_start"),
	MAYBE(collected_heap, "Universe::_collectedHeap"),
	MAYBE(collections, "CollectedHeap::_total_collections"),

	MAYBE(heap, "CodeCache::_heap"),
	MAYBE(heaps, "CodeCache::_heaps"),
	NEED(array_length, "GenericGrowableArray::_len"),
	NEED(array_length, "GrowableArrayBase::_len"),
	NEED(array_data, "GrowableArray<int>::_data"),
	NEED(heap_memory, "CodeHeap::_memory"),
	NEED(heap_segments, "CodeHeap::_segmap"),
	NEED(heap_shift, "CodeHeap::_log2_segment_size"),
	NEED(space_low, "VirtualSpace::_low"),
	NEED(space_end, "VirtualSpace::_high_boundary"),
	NEED(block_size, "HeapBlock"),
	NEED(block_used, "HeapBlock::Header::_used"),
	NEED(interpreter, "AbstractInterpreter::_code"),
	NEED(queue_buffer, "StubQueue::_stub_buffer"),
	NEED(queue_size, "StubQueue::_buffer_limit"),
	NEED(call_stub_return, "StubRoutines::_call_stub_return_address"),

	NEED(blob_name, "CodeBlob::_name"),
	NEED(blob_size, "CodeBlob::_size"),
	NEED(blob_frame_size, "CodeBlob::_frame_size"),
	NEED(blob_frame_complete, "CodeBlob::_frame_complete_offset"),
	MAYBE(blob_code, "CodeBlob::_code_begin"),
	MAYBE(blob_code_offset, "CodeBlob::_code_offset"),
	MAYBE(blob_mutable_data, "CodeBlob::_mutable_data"),
	MAYBE(blob_relocation_size, "CodeBlob::_relocation_size"),
	NEED(method, "nmethod::_method"),
	NEED(method, "CompiledMethod::_method"),
	NEED(compile_id, "nmethod::_compile_id"),
	NEED(stub_offset, "nmethod::_stub_offset"),
	NEED(original_pc, "nmethod::_orig_pc_offset"),
	MAYBE(deopt, "CompiledMethod::_deopt_handler_begin"),
	MAYBE(deopt_offset, "nmethod::_deoptimize_offset"),
	MAYBE(deopt_offset, "nmethod::_deopt_handler_offset"),
	MAYBE(deopt_mh, "CompiledMethod::_deopt_mh_handler_begin"),
	MAYBE(deopt_mh_offset, "nmethod::_deoptimize_mh_offset"),
	MAYBE(deopt_mh_offset, "nmethod::_deopt_mh_handler_offset"),
	MAYBE(immutable_data, "nmethod::_immutable_data"),
	MAYBE(scopes, "CompiledMethod::_scopes_data_begin"),
	MAYBE(scopes_offset, "nmethod::_scopes_data_offset"),
	NEED(pcs_offset, "nmethod::_scopes_pcs_offset"),
	MAYBE(pcs_end_offset, "nmethod::_dependencies_offset"),
	MAYBE(metadata_offset, "nmethod::_metadata_offset"),
	NEED(pc_size, "PcDesc"),
	NEED(pc_offset, "PcDesc::_pc_offset"),
	NEED(pc_scope, "PcDesc::_scope_decode_offset"),

	NEED(const_method, "Method::_constMethod"),
	NEED(const_size, "ConstMethod"),
	NEED(constants, "ConstMethod::_constants"),
	NEED(code_size, "ConstMethod::_code_size"),
	NEED(name_index, "ConstMethod::_name_index"),
	NEED(const_flags, "ConstMethod::_flags"),
	NEED(const_flags, "ConstMethod::_flags._flags"),
	NEED(pool_size, "ConstantPool"),
	NEED(pool_holder, "ConstantPool::_pool_holder"),
	NEED(pool_length, "ConstantPool::_length"),
	MAYBE(pool_source, "ConstantPool::_source_file_name_index"),
	NEED(class_name, "Klass::_name"),
	MAYBE(class_source, "InstanceKlass::_source_file_name_index"),
	NEED(class_constants, "InstanceKlass::_constants"),
	NEED(symbol_length, "Symbol::_length"),
	NEED(symbol_body, "Symbol::_body"),

	MAYBE(first_thread, "Threads::_thread_list"),
	MAYBE(next_thread, "JavaThread::_next"),
	MAYBE(thread_list, "ThreadsSMRSupport::_java_thread_list"),
	MAYBE(list_length, "ThreadsList::_length"),
	MAYBE(list_threads, "ThreadsList::_threads"),
	NEED(os_thread, "JavaThread::_osthread"),
	NEED(os_thread, "Thread::_osthread"),
	NEED(thread_id, "OSThread::_thread_id"),
	NEED(thread_object, "JavaThread::_threadObj"),
	MAYBE(thread_class, OLD_CLASS("Thread")),
	MAYBE(thread_class, NEW_CLASS("Thread")),
	MAYBE(string_class, OLD_CLASS("String")),
	MAYBE(string_class, NEW_CLASS("String")),
	MAYBE(fields, "InstanceKlass::_fields"),
	MAYBE(field_stream, "InstanceKlass::_fieldinfo_stream"),
	MAYBE(oop_base, "Universe::_narrow_oop._base"),
	MAYBE(oop_base, "CompressedOops::_narrow_oop._base"),
	MAYBE(oop_base, "CompressedOops::_base"),
	MAYBE(oop_shift, "Universe::_narrow_oop._shift"),
	MAYBE(oop_shift, "CompressedOops::_narrow_oop._shift"),
	MAYBE(oop_shift, "CompressedOops::_shift"),
	MAYBE(class_base, "Universe::_narrow_klass._base"),
	MAYBE(class_base, "CompressedKlassPointers::_narrow_klass._base"),
	MAYBE(class_base, "CompressedKlassPointers::_base"),
	MAYBE(class_shift, "Universe::_narrow_klass._shift"),
	MAYBE(class_shift, "CompressedKlassPointers::_narrow_klass._shift"),
	MAYBE(class_shift, "CompressedKlassPointers::_shift"),
	MAYBE(super, "Klass::_super"),
	MAYBE(init_thread, "InstanceKlass::_init_thread"),
	MAYBE(init_state, "InstanceKlass::_init_state"),
	MAYBE(being_initialized, "InstanceKlass::being_initialized"),
	MAYBE(pending_monitor, "Thread::_current_pending_monitor"),
	MAYBE(pending_monitor, "JavaThread::_current_pending_monitor"),
	MAYBE(monitor_owner, "ObjectMonitor::_owner"),
	MAYBE(monitor_object, "ObjectMonitor::_object"),
	MAYBE(owner_id, "JavaThread::_monitor_owner_id"),
	MAYBE(stack_base, "Thread::_stack_base"),
	MAYBE(stack_base, "JavaThread::_stack_base"),
	MAYBE(stack_size, "Thread::_stack_size"),
	MAYBE(stack_size, "JavaThread::_stack_size"),
	MAYBE(lock_stack, "JavaThread::_lock_stack"),
	MAYBE(lock_stack_top, "LockStack::_top"),
	MAYBE(lock_stack_base, "LockStack::_base[0]"),
	MAYBE(flags, "Flag::flags"),
	MAYBE(flags, "JVMFlag::flags"),
	MAYBE(nr_flags, "Flag::numFlags"),
	MAYBE(nr_flags, "JVMFlag::numFlags"),
	MAYBE(flag_size, "Flag"),
	MAYBE(flag_size, "JVMFlag"),
	MAYBE(flag_name, "Flag::_name"),
	MAYBE(flag_name, "JVMFlag::_name"),
	MAYBE(flag_address, "Flag::_addr"),
	MAYBE(flag_address, "JVMFlag::_addr"),
};

static uint64_t *member_of(struct jvm *jvm, const struct row *row)
{
	return (uint64_t *)((char *)&jvm->at + row->offset);
}

static void note(struct jvm *jvm, const char *name, uint64_t value)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++)
		if (!strcmp(rows[i].name, name))
			*member_of(jvm, &rows[i]) = value;
}

static uint64_t exported(const struct jvm *jvm, const struct runtime *runtime, const char *name)
{
	uint64_t address = symbols_address(&runtime->binary->image->symbols, name, NULL);

	return address ? jvm_word(jvm, address + runtime->bias) : 0;
}

static void read_members(struct jvm *jvm, const struct runtime *runtime)
{
	uint64_t entry = exported(jvm, runtime, "gHotSpotVMStructs");
	uint64_t stride = exported(jvm, runtime, "gHotSpotVMStructEntryArrayStride");
	uint64_t type_at = exported(jvm, runtime, "gHotSpotVMStructEntryTypeNameOffset");
	uint64_t member_at = exported(jvm, runtime, "gHotSpotVMStructEntryFieldNameOffset");
	uint64_t static_at = exported(jvm, runtime, "gHotSpotVMStructEntryIsStaticOffset");
	uint64_t offset_at = exported(jvm, runtime, "gHotSpotVMStructEntryOffsetOffset");
	uint64_t address_at = exported(jvm, runtime, "gHotSpotVMStructEntryAddressOffset");
	char type[MAX_NAME], member[MAX_NAME], name[2 * MAX_NAME + 2];
	size_t i;

	for (i = 0; i < MAX_ENTRIES && jvm_word(jvm, entry + type_at); i++, entry += stride) {
		remote_string(jvm->remote, jvm_word(jvm, entry + type_at), type, MAX_NAME);
		remote_string(jvm->remote, jvm_word(jvm, entry + member_at), member, MAX_NAME);
		snprintf(name, sizeof(name), "%s::%s", type, member);
		note(jvm, name,
		     jvm_word(jvm,
			      entry + (jvm_int(jvm, entry + static_at) ? address_at : offset_at)));
	}
}

/* The names of the symbols that describe a table of names and numbers. */
struct number_table {
	const char *start, *stride, *name_at, *number_at;
	size_t number_size;
};

static const struct number_table sizes = { "gHotSpotVMTypes", "gHotSpotVMTypeEntryArrayStride",
					   "gHotSpotVMTypeEntryTypeNameOffset",
					   "gHotSpotVMTypeEntrySizeOffset", sizeof(uint64_t) };
static const struct number_table constants = { "gHotSpotVMIntConstants",
					       "gHotSpotVMIntConstantEntryArrayStride",
					       "gHotSpotVMIntConstantEntryNameOffset",
					       "gHotSpotVMIntConstantEntryValueOffset",
					       sizeof(int32_t) };

static void read_numbers(struct jvm *jvm, const struct runtime *runtime,
			 const struct number_table *table)
{
	uint64_t entry = exported(jvm, runtime, table->start);
	uint64_t stride = exported(jvm, runtime, table->stride);
	uint64_t name_at = exported(jvm, runtime, table->name_at);
	uint64_t number_at = exported(jvm, runtime, table->number_at);
	char name[MAX_NAME];
	size_t i;

	for (i = 0; entry && i < MAX_ENTRIES && jvm_word(jvm, entry + name_at);
	     i++, entry += stride)
		note(jvm,
		     remote_string(jvm->remote, jvm_word(jvm, entry + name_at), name, MAX_NAME),
		     remote_number(jvm->remote, entry + number_at, table->number_size));
}

bool jvm_read_structs(struct jvm *jvm, const struct runtime *runtime)
{
	size_t i;

	memset(&jvm->at, 0xff, sizeof(jvm->at));
	read_members(jvm, runtime);
	read_numbers(jvm, runtime, &sizes);
	read_numbers(jvm, runtime, &constants);
	jvm->version = jvm_int(jvm, jvm->at.major_version);
	/* Up to JDK 8, HotSpot had numbers of its own, and one heap for code. */
	if (jvm->at.heap != ABSENT)
		jvm->version = jvm_byte(jvm, jvm->at.jdk_version);
	for (i = 0; i < ARRAY_SIZE(rows); i++)
		if (rows[i].is_needed && *member_of(jvm, &rows[i]) == ABSENT)
			return false;
	return true;
}

bool jvm_flag(const struct jvm *jvm, const char *name)
{
	uint64_t flag = jvm_word(jvm, jvm->at.flags);
	uint64_t left = min_u64(jvm_word(jvm, jvm->at.nr_flags), MAX_ENTRIES);
	char text[MAX_NAME];

	for (; left; left--, flag += jvm->at.flag_size)
		if (!strcmp(name,
			    remote_string(jvm->remote, jvm_word(jvm, flag + jvm->at.flag_name),
					  text, sizeof(text))))
			return jvm_byte(jvm, jvm_word(jvm, flag + jvm->at.flag_address));
	return false;
}

/* From JDK 20 no byte is zero, and each counts one less. */
uint32_t jvm_take_number(const struct jvm *jvm, uint64_t *address)
{
	unsigned int excluded = jvm->version >= 20, byte, i;
	uint32_t sum = 0;

	for (i = 0; i < 5; i++) {
		byte = jvm_byte(jvm, (*address)++);
		sum += (byte - excluded) << 6 * i;
		if (byte < 192)
			break;
	}
	return sum;
}
