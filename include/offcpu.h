/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note OR MIT */
/*
 * The contract between offcpu.ko and its readers.
 *
 * One open of /dev/offcpu is one trace:
 *
 *   1. OFFCPU_IOC_INFO, to compare ABI versions.
 *   2. OFFCPU_IOC_START or _FOLLOW, and for on-CPU samples, OFFCPU_IOC_SAMPLE.
 *   3. mmap() each CPU's ring, and drain them whenever poll() returns or a
 *      timeout of the reader's choice runs out.
 *   4. OFFCPU_IOC_STOP, which fixes the end of the trace.
 *   5. read() until it returns 0, for the waits that were still open and the
 *      totals of the threads that were still alive. Then drain once more.
 *
 * Times are nanoseconds on CLOCK_MONOTONIC. Process and thread IDs are those of
 * the PID namespace of the process that started the trace.
 *
 * An opener without CAP_SYS_ADMIN is restricted. It sees only the threads that
 * kmod/unprivileged/access.c allows, has tokens in place of kernel addresses, and
 * gets EDQUOT at its limits and EACCES for a target that is not its own. While
 * the kernel is locked down for confidentiality, EPERM refuses everyone's traces
 * and symbols.
 *
 * The ABI grows without a new version: by record types, fields and flags, which
 * a reader skips if it does not know them, and at the end of an ioctl's
 * structure, where zero means "as before". The module answers E2BIG or EINVAL
 * to a request that it does not know. The version moves only if something that
 * exists changes its meaning.
 *
 * That promise does not cover what is marked as PRIVATE. Those parts make offcpu-read
 * cheaper, or serve its analyses, and any release may change them. A trace gets
 * none of their records or fields unless it sets their flags. A program that does
 * so must check that offcpu_info.release is the release that it was built with.
 */
#ifndef OFFCPU_UAPI_H
#define OFFCPU_UAPI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define OFFCPU_ABI_VERSION 1

/* The packages, DKMS and the man page take their version from this line. */
#define OFFCPU_RELEASE "0.2.0"

#define OFFCPU_MAX_TRACES 16
#define OFFCPU_MAX_USER_TRACES 8 /* of all restricted openers, so that root gets its turn */
#define OFFCPU_MAX_TARGETS 4096
#define OFFCPU_MAX_COMMS 64
#define OFFCPU_MAX_CGROUP_DEPTH 128 /* below the one that is asked for */
#define OFFCPU_MAX_THREADS (1U << 20)
#define OFFCPU_MIN_RING_SIZE (16U << 10)
#define OFFCPU_MAX_RING_SIZE (1U << 30)
#define OFFCPU_MAX_STACK_SIZE (1U << 20)
#define OFFCPU_MAX_THRESHOLD_NS (86400 * 1000000000ULL)
#define OFFCPU_MAX_LEAD_NS (60 * 1000000000ULL)
#define OFFCPU_MIN_PERIOD_NS 100000
#define OFFCPU_USER_MAX_STACK_SIZE (256U << 10) /* these two are for a restricted opener */
#define OFFCPU_USER_MIN_PERIOD_NS 1000000
#define OFFCPU_MAX_KERNEL_FRAMES 128
#define OFFCPU_MAX_USER_FRAMES 512
#define OFFCPU_MIN_READ_SIZE 4096
#define OFFCPU_OBJECTS_READ_SIZE 16384 /* the least for read(), with OFFCPU_OBJECTS */
#define OFFCPU_COMM_SIZE 16
#define OFFCPU_MAX_DESCRIPTORS 8 /* in one record */
#define OFFCPU_MAX_EXAMINED 64 /* members of one set */
#define OFFCPU_MAX_NAME_SIZE 8192
#define OFFCPU_MAX_OBJECTS_SIZE 12288 /* all the fields that OFFCPU_OBJECTS adds to one record */
#define OFFCPU_MAX_MEMORY_SIZE 512
#define OFFCPU_MAX_PATH_SIZE 256
#define OFFCPU_MAX_QUEUE_ENTRIES 8 /* in one record */
#define OFFCPU_MIN_INSTANT_PERIOD_NS (1U << 20)
#define OFFCPU_MAX_INSTANT_PERIOD_NS (1U << 30)
#define OFFCPU_MAX_COMMAND_SIZE 512
#define OFFCPU_MAX_WALKS 256
#define OFFCPU_MAX_WALK_FRAMES 1024
#define OFFCPU_MAX_KNOWN_WORDS 256
#define OFFCPU_MAX_TEMPLATES 4 /* of one thread */
#define OFFCPU_REPEATS_SIZE 136 /* what OFFCPU_REPEATS adds to thread_size */

/* What a thread was doing when it left the CPU. */
enum offcpu_state {
	OFFCPU_STATE_R, /* preempted, yielding or newly made */
	OFFCPU_STATE_S, /* interruptible */
	OFFCPU_STATE_D, /* uninterruptible or killable */
	OFFCPU_STATE_IO, /* the same, in iowait */
	OFFCPU_STATE_T, /* stopped or traced */
	OFFCPU_STATE_I, /* an idle or parked kernel thread */
	OFFCPU_NR_STATES
};

/* ioctls */

/* Frame pointers are followed by the kernel's stack_trace_save_user(). */
#define OFFCPU_INFO_KERNEL_WALK (1U << 0)
/* Captures run from a preempt notifier, and not from an interrupt. */
#define OFFCPU_INFO_NOTIFIER (1U << 1)
#define OFFCPU_INFO_RESTRICTED (1U << 2)
/* These six are always set. They remain for programs that test them. */
#define OFFCPU_INFO_OBJECTS (1U << 3)
#define OFFCPU_INFO_CHAINS (1U << 4)
#define OFFCPU_INFO_WALKS (1U << 5)
#define OFFCPU_INFO_RECORDER (1U << 6)
#define OFFCPU_INFO_KNOWN_STACKS (1U << 7)
#define OFFCPU_INFO_REPEATS (1U << 8)

/* For all of one restricted user's traces together. */
struct offcpu_user_limits {
	__u64 bytes; /* of rings, of thread_size for each of max_threads, and of OFFCPU_PARALLELISM's counters */
	__u32 traces;
	__u32 rate; /* records a second; the rest are lost */
};

struct offcpu_info {
	__u32 abi_version;
	__u32 flags; /* OFFCPU_INFO_* */
	__u32 nr_cpu_ids; /* every CPU's number is below this */
	__u32 thread_size;
	char release[32];
	struct offcpu_user_limits limits;
};

enum offcpu_scope {
	OFFCPU_SCOPE_SYSTEM,
	OFFCPU_SCOPE_TARGETS, /* pids and tids */
	OFFCPU_SCOPE_COMMAND, /* pids, each from its next exec */
};

enum offcpu_user_stack {
	OFFCPU_USER_NONE,
	OFFCPU_USER_FP, /* OFFCPU_FIELD_USER_CALLS */
	OFFCPU_USER_COPY, /* OFFCPU_FIELD_USER_REGS and _USER_STACK */
};

#define OFFCPU_NO_USER_THREADS (1U << 0)
#define OFFCPU_NO_KERNEL_THREADS (1U << 1)
#define OFFCPU_NO_CHILDREN (1U << 2)
#define OFFCPU_NO_KERNEL_STACKS (1U << 3)
#define OFFCPU_NO_SHORT_WAITS (1U << 4)
#define OFFCPU_NO_OPEN_WAITS (1U << 5)
/* Of the descendants, only those made during the trace. Targets may be gone already. */
#define OFFCPU_NO_OLD_CHILDREN (1U << 6)
#define OFFCPU_WAKER_STACKS (1U << 7) /* OFFCPU_RECORD_WAKEUP */
#define OFFCPU_PARALLELISM (1U << 8) /* in struct offcpu_sample */
#define OFFCPU_OBJECTS (1U << 9) /* see "Objects" below */
#define OFFCPU_JOB_EDGES (1U << 10) /* see "Chains" below */
/* While max_rate has raised the threshold, waits of a rare kind stay exact from threshold_ns on. */
#define OFFCPU_KEEP_RARE (1U << 11)
/*
 * Allocates a second trace's memory too. Traces that follow then need no large allocation, as long as
 * each is unmapped and closed before the next but one starts. Ignored for a restricted opener.
 */
#define OFFCPU_KEEP_SPARE (1U << 13)
/* The rest are PRIVATE. */
#define OFFCPU_WALKS (1U << 14) /* see "Interpreters" below */
#define OFFCPU_KNOWN_STACKS (1U << 15) /* see "Known stacks" below; not for a restricted opener */
#define OFFCPU_REPEATS (1U << 16) /* see "Repeats" below */
#define OFFCPU_SUM_LIKE_REPEATS (1U << 17) /* see "Sums" below */
#define OFFCPU_REQUESTS (1U << 19) /* see "Requests" below */
#define OFFCPU_DISKS (1U << 24) /* see "Disks" below */
/* Bits 12 and 18 had a meaning in 0.1.0, and now give EINVAL. */
#define OFFCPU_CONFIG_FLAGS ((((1U << 20) - 1) & ~(1U << 12 | 1U << 18)) | OFFCPU_DISKS)

/* What can be noted of a CPU when a thread leaves it, and when one gets it. */
enum offcpu_context_id {
	OFFCPU_CONTEXT_LOAD, /* the one-minute load average, in hundredths */
	OFFCPU_CONTEXT_FREQ, /* in kHz, as cpufreq last set it */
	OFFCPU_CONTEXT_IDLE, /* the idle state that it was in last */
	OFFCPU_NR_CONTEXTS
};

/* The idle tasks and the calling process are never traced. */
struct offcpu_config {
	__u32 abi_version;
	__u32 flags; /* OFFCPU_CONFIG_FLAGS */
	__u32 scope; /* enum offcpu_scope */
	__u32 states; /* a bit for each enum offcpu_state to record */
	__u64 threshold_ns; /* shorter waits are sampled by their time */
	__u64 max_wait_ns; /* longer waits are filtered; 0 for no limit */
	__u32 max_rate; /* records a second; 0 fixes the threshold */
	__u32 ring_size; /* bytes for each CPU: a power of two, and whole pages */
	__u32 max_threads; /* a power of two */
	__u32 user_stack; /* enum offcpu_user_stack */
	__u32 stack_size; /* the most bytes of a user stack to copy */
	__u32 nr_pids;
	__u32 nr_tids;
	__u32 context; /* a bit for each enum offcpu_context_id */
	__u64 pids; /* address of __u32[nr_pids] */
	__u64 tids; /* address of __u32[nr_tids] */

	/*
	 * These are tested at each wait's end, and 0 lets all pass. A thread that
	 * never passes has no totals either.
	 */
	__u32 nr_comms;
	__u32 nr_cpus;
	__u64 comms; /* address of char[nr_comms][16]: the thread's name or its process's */
	__u64 cpus; /* address of __u32[nr_cpus] */
	__u64 cgroup; /* the inode of a cgroup v2 folder, for its subtree */

	/* See "Chains" below. */
	__u32 instant_period_ns; /* a power of two; 0 for no instants */
	__u32 instant_rate; /* records a second, which a longer period keeps to; 0 fixes it */

	/*
	 * If this is not 0, read() and OFFCPU_IOC_DESCRIBE work while the trace runs. read() then gives each
	 * sleep that has lasted so long, once, as an open wait with OFFCPU_WAIT_OVERDUE. It returns 0 if there is
	 * none just now. With OFFCPU_REPEATS, a sleep is left out if it has the registers of its thread's last
	 * timeout and is no longer than that one so far. Like any other, it is captured when it ends.
	 */
	__u64 overdue_ns;

	/* These CPUs get no timer, for samples or for instants. Nor do samples on those that cpus leaves out. */
	__u64 quiet_cpus; /* address of __u32[nr_quiet_cpus] */
	__u32 nr_quiet_cpus;
	__u32 reserved;
};

struct offcpu_status {
	__u64 start_ns;
	__u64 end_ns; /* 0 before OFFCPU_IOC_STOP */
	__u64 threshold_ns; /* now */
	__u64 max_threshold_ns; /* the highest so far */
	__u64 lost; /* records that found no room in a ring */
	__u64 lost_ns; /* their weight */
	__u64 lost_samples; /* on-CPU samples, which the two above leave out */
	__u64 untracked; /* threads that found no room in the table */
	__u32 processes; /* matched at the start */
	__u32 threads; /* matched at the start */
	__u32 cpu_starts; /* grows when a CPU comes online, which may add a ring */
	__u32 reserved;
	__u64 over_rate; /* the part of lost and lost_samples that a user's limit cost */
};

/*
 * Starts a trace with the settings and the threads of another of this process's, which
 * then ends at the very nanosecond at which this one starts. The other is stopped and
 * read as usual once that time has come. ETIME, with the other trace unchanged, says
 * that the time came too soon; it may lie up to OFFCPU_MAX_LEAD_NS ahead. The rest of a
 * wait that is open at that time is never sampled.
 */
struct offcpu_follow {
	__u64 start_ns;
	__u32 fd;
	__u32 reserved;
};

/*
 * The kernel knows where its symbols end, and which modules are loaded just now. A token, or
 * the number before one, does for an address as long as its user keeps the device open.
 */
struct offcpu_symbol {
	__u64 address;
	char text[1016]; /* out: "name+0xOFFSET/0xSIZE", then " [module]"; or "0xADDRESS" */
};

/*
 * Completes an open wait that has OFFCPU_FIELD_NEEDS_MEMORY. The reader copies that
 * memory through /proc, and gets the fields that a capture would have added. It may be
 * called for any open wait, from OFFCPU_IOC_STOP until the close. ESRCH says that the thread is gone, is
 * not traced or is not the opener's own, and ESTALE that it has run since its record.
 */
struct offcpu_describe {
	__u64 switches; /* from struct offcpu_needs_memory */
	__u32 tid;
	__u32 size; /* out: the bytes used in fields */
	__u8 memory[2][OFFCPU_MAX_MEMORY_SIZE]; /* the bytes at each of its addresses */
	__u64 fields[OFFCPU_MAX_OBJECTS_SIZE / 8]; /* out: OFFCPU_FIELD_SET and _DESCRIPTOR */
};

#define OFFCPU_IOC_TYPE 0xbd
#define OFFCPU_IOC_INFO _IOR(OFFCPU_IOC_TYPE, 0x40, struct offcpu_info)
#define OFFCPU_IOC_START _IOW(OFFCPU_IOC_TYPE, 0x41, struct offcpu_config)
#define OFFCPU_IOC_STATUS _IOR(OFFCPU_IOC_TYPE, 0x42, struct offcpu_status)
#define OFFCPU_IOC_STOP _IO(OFFCPU_IOC_TYPE, 0x43)
#define OFFCPU_IOC_SYMBOL _IOWR(OFFCPU_IOC_TYPE, 0x44, struct offcpu_symbol)
/*
 * Samples every online CPU with this period in nanoseconds. A CPU that comes online
 * is sampled only once this has been called again.
 */
#define OFFCPU_IOC_SAMPLE _IOW(OFFCPU_IOC_TYPE, 0x45, __u64)
#define OFFCPU_IOC_FOLLOW _IOW(OFFCPU_IOC_TYPE, 0x46, struct offcpu_follow)
#define OFFCPU_IOC_DESCRIBE _IOWR(OFFCPU_IOC_TYPE, 0x47, struct offcpu_describe)
#define OFFCPU_IOC_KNOWN_STACK _IOW(OFFCPU_IOC_TYPE, 0x48, struct offcpu_known_stack)
#define OFFCPU_IOC_WALK _IOW(OFFCPU_IOC_TYPE, 0x60, struct offcpu_walk)

/*
 * Rings
 *
 * A CPU's ring is mapped shared, whole, at an offset of its number in pages: a
 * struct offcpu_ring in a page of its own, and then ring_size bytes of data
 * twice in a row, so that no record wraps. A CPU without a ring gives ENXIO.
 *
 * head and tail count bytes and never wrap. The reader loads head with acquire
 * semantics, takes the records from tail % ring_size on, and stores tail with
 * release semantics. poll() reports a ring that is a quarter full.
 */
struct offcpu_ring {
	__u64 head;
	__u64 reserved[15]; /* keeps the two writers on separate cache lines */
	__u64 tail;
};

/*
 * Records
 *
 * A record is a header, the body of its type, and fields up to its size. All
 * sizes are multiples of 8 and include their own header.
 */
enum offcpu_record_type {
	OFFCPU_RECORD_WAIT = 1, /* struct offcpu_wait */
	OFFCPU_RECORD_THREAD, /* struct offcpu_totals */
	OFFCPU_RECORD_SAMPLE, /* struct offcpu_sample */
	OFFCPU_RECORD_WAKEUP, /* struct offcpu_wakeup */
	OFFCPU_RECORD_INSTANT, /* struct offcpu_instant */
	OFFCPU_RECORD_RUNNING, /* struct offcpu_running */
	OFFCPU_RECORD_BIRTH, /* struct offcpu_task: the thread that made this one */
	OFFCPU_RECORD_EXEC, /* no body; OFFCPU_FIELD_COMMAND */
	OFFCPU_RECORD_SUM, /* struct offcpu_sum */
	OFFCPU_RECORD_REPEAT, /* struct offcpu_repeat */
	OFFCPU_RECORD_LATE_WAIT, /* struct offcpu_wait; see struct offcpu_asleep */
	OFFCPU_RECORD_TRAFFIC, /* struct offcpu_traffic */
	OFFCPU_RECORD_REQUEST, /* struct offcpu_request */
	OFFCPU_RECORD_DISK = 18, /* struct offcpu_disk */
};

/* The name of a task that a restricted opener may not see. */
#define OFFCPU_HIDDEN_COMM "[hidden]"

struct offcpu_task {
	__u32 pid; /* both are 0 for a task that is hidden, or outside the namespace */
	__u32 tid;
	char comm[OFFCPU_COMM_SIZE]; /* any bytes, filled up with NULs */
};

#define OFFCPU_RECORD_KERNEL_THREAD (1U << 0)

struct offcpu_record {
	__u32 size;
	__u16 type;
	__u16 flags; /* OFFCPU_RECORD_KERNEL_THREAD */
	__u64 time_ns; /* the end of the wait, or of the thread's time */
	struct offcpu_task task;
	__u32 cpu;
	/*
	 * The low half of "startstack" in /proc/PID/stat, or 0. It tells one
	 * exec's mappings from the next's.
	 */
	__u32 image;
};

#define OFFCPU_WAIT_SAMPLED (1U << 0) /* stands for several short waits */
#define OFFCPU_WAIT_OPEN_START (1U << 1) /* began before the trace */
#define OFFCPU_WAIT_OPEN_END (1U << 2) /* outlasted the trace */
#define OFFCPU_WAIT_FIRST (1U << 3) /* a new thread, waiting for its first run */
/* Its objects are left out: the ring was short of room, or the thread ran as they were read. */
#define OFFCPU_WAIT_OBJECTS_LOST (1U << 4)
#define OFFCPU_WAIT_FOR_CHAINS (1U << 5) /* recorded only for chains; its weight is 0 */
#define OFFCPU_WAIT_OVERDUE \
	(1U << 7) /* its weight is 0, and the wait gets its usual record later */
/* With OFFCPU_REQUESTS: the thread reads or answers requests, and the last that it read has no answer yet. */
#define OFFCPU_WAIT_SERVES (1U << 8)
#define OFFCPU_WAIT_IN_REQUEST (1U << 9)

struct offcpu_wait {
	__u64 duration_ns;
	__u64 sleep_ns; /* the part of the duration before the wakeup */
	__u64 weight_ns;
	__u32 state; /* enum offcpu_state */
	__u32 flags; /* OFFCPU_WAIT_* */
};

/*
 * traced_ns = oncpu_ns + sleep_ns + runq_ns. The weights of a thread's records,
 * filtered_ns and lost_ns add up to sleep_ns + runq_ns, within one threshold.
 */
struct offcpu_totals {
	__u64 traced_ns;
	__u64 oncpu_ns;
	__u64 sleep_ns;
	__u64 runq_ns;
	__u64 filtered_ns;
	__u64 dropped_ns; /* the part of filtered_ns that is short waits */
	__u64 lost_ns;
	__u64 waits;
};

/* The first kernel address of a sample is the interrupted one, and no return address. */
struct offcpu_sample {
	__u64 weight_ns;
	/* CPUs that ran the same job: all that is traced, or in OFFCPU_SCOPE_SYSTEM, the process. */
	__u32 parallelism;
	__u32 reserved;
};

/*
 * The stacks of a waker, whose task is in the header. It comes ahead of a wait that is
 * likely to be recorded, whose OFFCPU_FIELD_WAKER then has this record's time.
 */
struct offcpu_wakeup {
	__u32 tid; /* of the sleeper */
	__u32 kind; /* enum offcpu_waker_kind */
};

enum offcpu_field_id {
	OFFCPU_FIELD_KERNEL_CALLS = 1, /* __u64[], leaf first */
	OFFCPU_FIELD_USER_CALLS, /* __u64[]: the PC, then return addresses */
	OFFCPU_FIELD_USER_REGS, /* struct offcpu_regs */
	OFFCPU_FIELD_USER_STACK, /* __u64 address, then the bytes there */
	OFFCPU_FIELD_WAKER, /* struct offcpu_waker */
	OFFCPU_FIELD_PREEMPTOR, /* struct offcpu_task */
	OFFCPU_FIELD_SYSCALL, /* struct offcpu_syscall */
	OFFCPU_FIELD_ASLEEP, /* struct offcpu_asleep */
	OFFCPU_FIELD_AGE, /* __u64: how long the wait had lasted when the trace began */
	OFFCPU_FIELD_CGROUP, /* __u64: the inode of its cgroup v2 folder */
	OFFCPU_FIELD_CONTEXT, /* struct offcpu_context[] */
	OFFCPU_FIELD_PROCESS, /* char[16]: the name of the first thread, if this is another */
	OFFCPU_FIELD_ARGUMENTS, /* __u64[6]; its detail is an enum offcpu_restarted */
	OFFCPU_FIELD_DESCRIPTOR, /* struct offcpu_descriptor, then a name; may be repeated */
	OFFCPU_FIELD_SET, /* struct offcpu_set */
	OFFCPU_FIELD_FAULT, /* __u64: the address of the page fault that the thread waits in */
	OFFCPU_FIELD_BLOCK_IO, /* struct offcpu_block_io */
	OFFCPU_FIELD_NEEDS_MEMORY, /* struct offcpu_needs_memory */
	OFFCPU_FIELD_SENDER, /* struct offcpu_task */
	OFFCPU_FIELD_COMMAND, /* the arguments, each ending in a NUL; its detail is their size */
	OFFCPU_FIELD_FRAMES, /* struct offcpu_frames; its detail is an enum offcpu_stack_end */
	OFFCPU_FIELD_WALK_HOLDER, /* struct offcpu_task: who has the lock that it may wait for */
	OFFCPU_FIELD_NEEDS_WALK, /* struct offcpu_needs_walk */
	OFFCPU_FIELD_KNOWN_STACK = 25, /* struct offcpu_stack_id */
	OFFCPU_FIELD_TEMPLATE, /* __u64: the number of a template; see "Repeats" below */
	OFFCPU_FIELD_LONGEST, /* struct offcpu_longest */
	OFFCPU_FIELD_JOINED, /* struct offcpu_task: the live thread whose exit clears the futex */
	OFFCPU_FIELD_LENGTHS, /* __u32[], padded with a zero; see struct offcpu_traffic */
	OFFCPU_FIELD_CALL, /* struct offcpu_call */
	OFFCPU_FIELD_PATH, /* struct offcpu_path, then as many bytes of it as the detail says */
	OFFCPU_FIELD_QUEUE_ENTRY, /* struct offcpu_queue_entry; may be repeated */
	OFFCPU_FIELD_LOCK_OWNER, /* struct offcpu_lock_owner; may be repeated */
};

/* Why a stack ends where it does: the "detail" of its field. */
enum offcpu_stack_end {
	OFFCPU_END_WHOLE,
	OFFCPU_END_LIMIT, /* stack_size, or the most frames */
	OFFCPU_END_FAULT, /* a page that is not there, or not in memory */
	OFFCPU_END_RING, /* the ring was short of room */
};

/* Every byte of a page in OFFCPU_FIELD_USER_STACK that was not in memory. */
#define OFFCPU_STACK_HOLE 0xff

struct offcpu_field {
	__u32 size;
	__u16 id;
	__u16 detail;
};

#define OFFCPU_NR_REGS 33
#define OFFCPU_REGS_32BIT (1U << 0)

/*
 * reg[] is indexed by the 64-bit architecture's DWARF register numbers, for a
 * 32-bit process too. The PC is 16 on x86-64, and 32 on arm64.
 */
struct offcpu_regs {
	__u64 valid; /* a bit for each register that the kernel had saved */
	__u32 flags; /* OFFCPU_REGS_* */
	__u32 reserved;
	__u64 stack_top; /* the stack ends at or below this; 0 if unknown */
	__u64 reg[OFFCPU_NR_REGS];
};

#define OFFCPU_X86_BP 6
#define OFFCPU_X86_SP 7
#define OFFCPU_X86_IP 16

#define OFFCPU_ARM64_FP 29
#define OFFCPU_ARM64_LR 30
#define OFFCPU_ARM64_SP 31
#define OFFCPU_ARM64_PC 32

enum offcpu_waker_kind {
	OFFCPU_WAKER_UNKNOWN,
	OFFCPU_WAKER_TASK,
	OFFCPU_WAKER_SOFTIRQ,
	OFFCPU_WAKER_HARDIRQ,
};

#define OFFCPU_WAKER_EXITING (1U << 0) /* the task was exiting */
/* The waker was completing a request of a block device. Only on kernels that have io_uring. */
#define OFFCPU_WAKER_BLOCK_IO (1U << 1)

struct offcpu_waker {
	__u64 time_ns;
	struct offcpu_task task; /* for OFFCPU_WAKER_TASK; otherwise zero */
	__u32 kind;
	__u32 flags; /* OFFCPU_WAKER_EXITING or _BLOCK_IO */
};

/* A value that the machine cannot give has no entry. */
struct offcpu_context {
	__u16 id; /* enum offcpu_context_id */
	__u16 at_switch_in;
	__u32 value;
};

struct offcpu_syscall {
	__u32 nr;
	__u32 flags; /* OFFCPU_REGS_32BIT */
	__u64 arg0;
};

/*
 * The thread was still asleep at the end, and the module reads no memory but the
 * current thread's. The reader may copy the stack that OFFCPU_FIELD_USER_REGS
 * points to, and keep it if the thread has not run since.
 *
 * If the thread does run before read() has given any totals, it sends an OFFCPU_RECORD_LATE_WAIT
 * through a ring. That has the stacks and objects of the same wait, and no length or weight.
 */
struct offcpu_asleep {
	__u64 switches; /* the sum of the two counts in /proc/PID/status */
};

/*
 * Objects
 *
 * With OFFCPU_OBJECTS, a wait's record says what the thread waited on, in the fields from
 * OFFCPU_FIELD_ARGUMENTS on. They come last, and describe the time of the capture: just after
 * the wait, and before the system call has acted on whatever ended it. For an open wait they
 * describe the time of the read().
 *
 * OFFCPU_FIELD_ARGUMENTS comes with every OFFCPU_FIELD_SYSCALL of a wait, and a restricted
 * opener gets 0 wherever it would for arg0. The other fields come only in states S, D and IO.
 *
 * OFFCPU_FIELD_FAULT is for faults in user mode, and not for those inside a system call. A CPU
 * that comes online reports faults from the next OFFCPU_IOC_STATUS on.
 */

/*
 * A call with a timeout goes on as restart_syscall() once its thread has been stopped or frozen.
 * The arguments are still those of the first call, and this says which call that was.
 */
enum offcpu_restarted {
	OFFCPU_RESTARTED_NONE, /* or unknown */
	OFFCPU_RESTARTED_POLL,
	OFFCPU_RESTARTED_FUTEX,
	OFFCPU_RESTARTED_SLEEP, /* nanosleep() or clock_nanosleep() */
};

/* What the thread wanted: neither for a call such as fsync() or flock(). */
#define OFFCPU_FD_READ (1U << 0) /* accept() too */
#define OFFCPU_FD_WRITE (1U << 1) /* connect() too */
/*
 * What it wanted is there, or an error or the end is. This is known for sockets and pipes, and
 * for whatever is on an epoll's ready list. For anything else it is never set.
 */
#define OFFCPU_FD_READY (1U << 2)
#define OFFCPU_FD_EOF (1U << 3) /* the other end of a socket or pipe has closed */
/*
 * For a restricted opener: another user opened it. Only fd, the type in mode, and _READ, _WRITE
 * and _READY are given.
 */
#define OFFCPU_FD_HIDDEN (1U << 4)

/* The name is a path, with a slash before each part. The root itself has an empty one. */
#define OFFCPU_FD_PATH (1U << 8)
#define OFFCPU_FD_DELETED (1U << 9)
#define OFFCPU_FD_TRUNCATED (1U << 10) /* parts are missing from the path's start */
#define OFFCPU_FD_MOUNT_ROOT (1U << 11) /* mount_root is valid */
#define OFFCPU_FD_TASK_ROOT (1U << 12) /* task_root is valid */
/*
 * For a restricted opener: the path starts at the thread's root if _TASK_ROOT is set, and
 * otherwise at the mount's root. That length is then 0, and what lies above is not told.
 */
#define OFFCPU_FD_RELATIVE (1U << 13)
/*
 * It has a path, which is not given: renames kept changing the tree, or a restricted opener
 * may not search one of its folders, or it lies outside the root of that opener's thread.
 */
#define OFFCPU_FD_NO_PATH (1U << 14)

#define OFFCPU_FD_LISTENING (1U << 16)
/*
 * Which side made the connection. Neither is set without evidence: for a socketpair(), for UDP
 * with a chosen port, or for TCP that came from listen(fd, 0), was bound to port 0, or was reset.
 */
#define OFFCPU_FD_ACCEPTED (1U << 17)
#define OFFCPU_FD_OPENED (1U << 18)
#define OFFCPU_FD_BOUND (1U << 19) /* this socket's port or name was chosen with bind() */
#define OFFCPU_FD_CONNECTING (1U << 20) /* TCP's handshake is under way */
/*
 * TCP: data was sent later than any was received. Unix: the peer has not yet read all that
 * was sent, so there it is also clear while the peer works on a request.
 */
#define OFFCPU_FD_SENT_LAST (1U << 21)
#define OFFCPU_FD_TIMEOUT (1U << 22) /* SO_RCVTIMEO or SO_SNDTIMEO limits this wait */
#define OFFCPU_FD_FROZEN (1U << 23) /* the file's filesystem is frozen */
/* These two are for TCP, and only in an open wait. */
#define OFFCPU_FD_RESENDING (1U << 24) /* retransmits have got no acknowledgement */
#define OFFCPU_FD_NO_WINDOW (1U << 25) /* data waits for the peer to open its window */

/*
 * A descriptor that the call names, or a member of its set. A call with two has its source first,
 * and has both or neither. One that another thread closed during the wait is left out, and so is
 * the file that has taken its number.
 *
 * The name starts as many bytes after the start of this structure as the field's detail says. It
 * is any bytes, and is not terminated. It is one of these:
 *
 *   - With OFFCPU_FD_PATH, the path inside the filesystem, from that filesystem's own root.
 *   - For a Unix socket, sun_path: the peer's with OFFCPU_FD_OPENED, and otherwise its own. An
 *     abstract name starts with a NUL. A restricted opener gets the peer's only for a stream.
 *   - For a file in no folder, the kernel's name for it, such as "[eventfd]" or "memfd:x".
 *   - Empty, as for a pipe.
 */
struct offcpu_descriptor {
	__s32 fd;
	__u32 flags; /* OFFCPU_FD_* */
	__u64 inode;
	__u32 mode; /* as st_mode; an anonymous inode may have no type */
	__u32 open_flags; /* as from F_GETFL */
	__u32 device; /* the filesystem's, as /proc/PID/mountinfo has it; encoded as st_dev */
	__u32 rdev; /* of a device file */
	__u16 name_size;
	/* The path's first bytes are the mount's root, which is the fourth column of mountinfo. */
	__u16 mount_root;
	/* Without this many bytes at its start, the path is the whole one that the thread sees. */
	__u16 task_root;

	/* The rest is for sockets. */
	__u16 family;
	__u16 type;
	__u16 protocol;
	__u16 local_port; /* both in the host's byte order */
	__u16 peer_port;
	__u32 peer_pid; /* of a Unix connection, as SO_PEERCRED; 0 for a restricted opener */
	union {
		/*
		 * Of the other end of a Unix connection, and only in an open wait. 0 if no process has
		 * that end, as before accept(), and for a restricted opener.
		 */
		__u32 peer_inode;
		__u32 reserved;
	};
	__u8 local_address[16]; /* AF_INET uses the first 4 bytes */
	__u8 peer_address[16];
};

#define OFFCPU_SET_PARTIAL (1U << 0) /* it has, or may have, members that were not examined */
#define OFFCPU_SET_READY_LIST (1U << 1) /* only the ready members of an epoll were examined */

/*
 * The wait is in poll(), select() or epoll_wait(), and the descriptors that follow are members of
 * its set. Where not all fit, the first of these kinds are kept, and they come in this order:
 * ready; opened, with _SENT_LAST or _CONNECTING; opened; listening or bound; the rest.
 *
 * If an epoll has ready members, they ended the wait, and no others are examined.
 */
struct offcpu_set {
	/* poll()'s nfds. For the others it is the members found, so with _PARTIAL a minimum. */
	__u32 size;
	__u32 examined;
	__u32 flags; /* OFFCPU_SET_* */
	__u32 reserved;
};

/*
 * The path that a call such as open(), stat() or mkdir() was given, for a 64-bit process. The bytes have no
 * terminator, and are cut at OFFCPU_MAX_PATH_SIZE. An open wait has none, but has their address.
 */
struct offcpu_path {
	__u64 address; /* or 0 */
	__s32 folder; /* the descriptor that a relative path starts from, or AT_FDCWD */
	__u32 reserved;
};

/*
 * An open wait in state D may be for one of the kernel's mutexes or rwsems. Each waiter then has an entry of
 * the lock's queue on its stack, and the first waiter's record names the owner. The numbers stand for
 * addresses within one trace. An entry is real only if its neighbours' entries point back to it.
 * A restricted opener gets neither field, and nor does anyone under PREEMPT_RT.
 */
struct offcpu_queue_entry {
	__u64 self;
	__u64 next;
	__u64 previous;
};

#define OFFCPU_LOCK_RWSEM (1U << 0) /* else a mutex; the kernel stack shows which is right */
#define OFFCPU_LOCK_READERS \
	(1U << 1) /* the task was the last reader to take it, and may have left */

struct offcpu_lock_owner {
	__u64 entry; /* the first in the queue */
	struct offcpu_task task; /* all zeros if the lock names none, or one that is not traced */
	__u32 flags; /* OFFCPU_LOCK_* */
	__u32 reserved;
};

/*
 * For io_uring_enter() and io_getevents(): what this thread has sent to block devices in its life,
 * as in /proc/PID/task/TID/io. It grows when a request is submitted, and not when it completes.
 */
struct offcpu_block_io {
	__u64 read_bytes;
	__u64 write_bytes;
};

/*
 * An open wait whose descriptors are named in the thread's memory: the set of a poll() or select(),
 * or the arguments of socketcall(). See struct offcpu_describe.
 */
struct offcpu_needs_memory {
	__u64 switches; /* as in struct offcpu_asleep */
	__u64 address[2]; /* 0 if there is nothing to copy */
	__u32 size; /* at each; at most OFFCPU_MAX_MEMORY_SIZE */
	__u32 reserved;
};

/*
 * Chains
 *
 * To follow a wait to its waker, and on, a reader needs the state of every thread at one time. With
 * instant_period_ns, the trace picks one random instant in each period, and all threads share it.
 * Each instant has these records:
 *
 *   - OFFCPU_RECORD_INSTANT, with the instant as its time, and no task.
 *   - For each thread that was off its CPU, the wait that covers the instant, whenever that ends.
 *     A wait covers the times after its start, up to and including its end. Filters still apply.
 *   - For each thread that was on a CPU, OFFCPU_RECORD_RUNNING.
 *
 * Each new thread also has OFFCPU_RECORD_BIRTH. A wait that a softirq ended has OFFCPU_FIELD_SENDER
 * if that softirq was delivering a packet that a task of this machine had just sent.
 *
 * OFFCPU_JOB_EDGES adds what the critical path of a job needs: OFFCPU_RECORD_EXEC, and each wait
 * that an exiting thread ended.
 *
 * A CPU that comes online gives stacks with OFFCPU_RECORD_RUNNING from the next OFFCPU_IOC_STATUS on.
 */
struct offcpu_instant {
	__u64 period_ns; /* the time that it stands for */
};

/*
 * The record's time is an instant, and the thread ran from then on up to until_ns. It has stacks as
 * a sample does, unless it left its CPU before the timer's interrupt came.
 */
struct offcpu_running {
	__u64 until_ns;
};

/*
 * Interpreters (PRIVATE)
 *
 * An interpreter such as CPython keeps its frames in a linked list outside the stack. With
 * OFFCPU_WALKS, the reader can describe such lists with OFFCPU_IOC_WALK, at any time after the
 * start. A record with a user stack of 64 bits then has the list's frames too. A trace that follows
 * another starts with no walks.
 *
 * The module knows no interpreter, and checks nothing that it copies: the reader must. Unless a
 * comment says otherwise, each small member is the offset of a 64-bit word in an object.
 */

/* A string is followed by one unit of zeros. */
struct offcpu_walk_string {
	__u8 length; /* in units */
	__u8 data; /* where its units are, if they are bytes */
	/* If wide_data is not 0, and the byte at flags lacks narrow_bit, they are there instead. */
	__u8 wide_data;
	__u8 flags;
	__u8 narrow_bit;
	__u8 unit_shift; /* a unit then has (that byte >> unit_shift & 7) bytes */
};

enum offcpu_code_string {
	OFFCPU_CODE_NAME, /* text */
	OFFCPU_CODE_FILE, /* text */
	OFFCPU_CODE_LINES, /* bytes */
	OFFCPU_CODE_STRINGS
};

#define OFFCPU_WALK_INDIRECT (1U << 0) /* state.frame leads to an object that has the frame */
#define OFFCPU_WALK_POINTER (1U << 1) /* frame.position is an address inside the code */
#define OFFCPU_WALK_NO_FRAMES (1U << 2) /* it is there only for its stack_size */
/* The interpreter has one thread. list points to its innermost frame, and code objects are as .function says. */
#define OFFCPU_WALK_FUNCTIONS (1U << 3)
#define OFFCPU_WALK_FLAGS ((1U << 4) - 1)

struct offcpu_walk {
	__u32 slot; /* below OFFCPU_MAX_WALKS; it replaces what was there */
	__u32 tag; /* for the reader */
	__u32 flags; /* OFFCPU_WALK_FLAGS */
	/* It is for the processes with this image in their records, and so for forks too. */
	__u32 image;
	/* Failing any such walk, it is for those whose program's name ends in this. Or empty. */
	char program[16];
	/*
	 * The address of a pointer to an object, which has a list of the threads' states. With 0,
	 * a thread's state is looked for among its first values of pthread_setspecific().
	 */
	__u64 list;
	__u64 holder; /* the address of a pointer to the state that has the lock, or 0 */
	struct { /* what pthread_self() points to */
		__u16 tid; /* 32 bits */
		__u16 specific; /* the values */
		__u16 specific_pointer; /* failing that, a pointer to them; or 0 */
	} thread;
	struct {
		__u8 first; /* in the object that has the list */
		__u8 next;
		__u8 thread; /* pthread_self() */
		__u8 frame;
		__u8 inner; /* with OFFCPU_WALK_INDIRECT */
	} state;
	struct {
		__u8 caller;
		__u8 code; /* its low two bits are ignored */
		__u8 position;
		__u8 mark; /* one byte, which is handed on */
		__u8 codeless; /* no offset: a frame with at least this mark has no code; or 0 */
	} frame;
	struct {
		__u8 first_line; /* 32 bits */
		__u8 strings[OFFCPU_CODE_STRINGS];
	} code;
	struct offcpu_walk_string text;
	struct offcpu_walk_string bytes;
	/* Replaces the trace's stack_size, if that is less and the whole stack then fits. */
	__u32 stack_size; /* at most OFFCPU_USER_MAX_STACK_SIZE */
	/* A frame may lack its function, and a function any of its strings. */
	struct {
		__u8 builtin; /* no offset: one whose first byte is this has no file and no lines */
		__u8 class_name; /* in what OFFCPU_CODE_LINES points to; it stands for that string */
		__u8 line; /* 32 bits, in what frame.position points to; it stands for the position */
	} function;
	__u8 reserved[1];
};

/* Each struct offcpu_frame follows, innermost first. */
struct offcpu_frames {
	__u32 tag; /* the walk's */
	__u32 reserved;
};

/*
 * A frame's code follows it, unless a record of the same process has had the code for this key
 * within OFFCPU_CODE_LIFE_NS. That is so in order of time, give or take a capture's delay.
 */
#define OFFCPU_CODE_LIFE_NS (1ULL << 32)

struct offcpu_frame {
	__u64 key; /* 0 if it has no code */
	__s32 position; /* with OFFCPU_WALK_POINTER, from the start of the code object */
	__u16 code_size; /* of the struct offcpu_code that follows, with its strings and padding */
	__u8 mark;
	__u8 reserved;
};

/* The strings follow, each with its terminator unless it was too long and has been cut. */
struct offcpu_code {
	__s32 first_line;
	__u16 sizes[OFFCPU_CODE_STRINGS]; /* in bytes */
	__u8 flags[OFFCPU_CODE_STRINGS]; /* each one's byte of flags, or 0 */
	__u8 reserved[3];
};

/* With OFFCPU_FIELD_ASLEEP: the reader may do this walk itself. */
struct offcpu_needs_walk {
	__u64 self; /* the thread's pthread_self() */
	struct offcpu_walk walk;
};

/*
 * Known stacks (PRIVATE)
 *
 * An unwind depends only on the few registers and words of the stack that it reads. With
 * OFFCPU_KNOWN_STACKS, the reader can give those to the module under an ID. If a thread of 64 bits has the
 * same PC, the same place of its SP within a page, and the same value in each of the words, its record
 * has that ID in place of OFFCPU_FIELD_USER_REGS and _USER_STACK. That holds for any process.
 *
 * Traces that follow each other share their known stacks. OFFCPU_IOC_KNOWN_STACK gives ENOSPC if the
 * table is full, and ERANGE if this one stack would make captures too slow.
 */
#define OFFCPU_KNOWN_PAGE_SIZE 4096

#define OFFCPU_WORD_REGISTER (1U << 0) /* location is an index in struct offcpu_regs */
#define OFFCPU_WORD_RELATIVE (1U << 1) /* the word is value + SP */
#define OFFCPU_WORD_FLAGS ((1U << 2) - 1)

struct offcpu_known_word {
	__u64 value;
	__u32 location; /* bytes above SP: a multiple of 8 */
	__u32 flags; /* OFFCPU_WORD_FLAGS */
};

struct offcpu_known_stack {
	__u32 id; /* 0 makes the module forget all stacks: no later capture has one of their IDs */
	__u32 count;
	__u64 words; /* address of struct offcpu_known_word[count]: registers, then by location */
	__u64 pc;
	__u32 sp_in_page; /* SP % OFFCPU_KNOWN_PAGE_SIZE: a multiple of 8 */
	__u32 reserved;
};

struct offcpu_stack_id {
	__u64 sp;
	__u32 id;
	__u32 reserved;
};

/*
 * Repeats (PRIVATE)
 *
 * With OFFCPU_REPEATS, the module proves which waits of a thread are alike. It reads each one's stacks,
 * interpreter's frames and objects, and compares all that the record would say but times, weight and CPU. Of
 * OFFCPU_FIELD_ARGUMENTS only the first four are compared, and only in a sleep whose call names no descriptor.
 *
 * A wait that is likely to come again becomes a template: its record has OFFCPU_FIELD_TEMPLATE, with a number.
 * It replaces that template of the thread whose number has the same remainder by OFFCPU_MAX_TEMPLATES. Later
 * waits like it get only an OFFCPU_RECORD_REPEAT, which has no name in its header, no age and no fields.
 *
 * OFFCPU_REPEATS gives EINVAL to a restricted opener, and together with context or OFFCPU_WAKER_STACKS.
 */
struct offcpu_repeat {
	struct offcpu_wait wait;
	__u64 woken_ns; /* the waker's time, if the template has a waker */
	union {
		__u32 template_id;
		__u32 original; /* its name in 0.1.0 */
	};
	__u32 reserved;
};

/*
 * Sums (PRIVATE)
 *
 * With OFFCPU_SUM_LIKE_REPEATS, which needs OFFCPU_REPEATS, a repeat gets no record of its own if it
 * continues a periodic sleep. Compared with its thread's last captured wait, such a repeat:
 *
 *   - has the same template, and is a sleep in state S that an interrupt ended, with no sender;
 *   - has a sleep whose length has the same first six bits, from 1 ms and threshold_ns up to 32 s;
 *   - began within a 32nd of that length after the other's end;
 *   - ends on the same CPU, after less than 1 ms in the run queue.
 *
 * That holds under a raised threshold too, and for waits that cover an instant. Summed sleeps do not
 * count towards max_rate, as long as their proofs take under an eighth of a CPU.
 *
 * An OFFCPU_RECORD_SUM has their CPU and OFFCPU_FIELD_LONGEST. It comes before the thread's next wait or its
 * totals, after 64 s at most, and in a trace with instants as soon as a chain could lead into it.
 */
struct offcpu_sum {
	__u64 first_ns; /* when the first of them began */
	__u64 last_ns; /* when the last ended */
	__u64 sleep_ns; /* these two are its weight */
	__u64 runq_ns;
	__u32 count;
	union {
		__u32 template_id;
		__u32 site; /* its name in 0.1.0 */
	};
};

/* The longest sleep and the longest run-queue wait of a sum, and when each ended. */
struct offcpu_longest {
	__u64 sleep_ns;
	__u64 sleep_end_ns;
	__u64 runq_ns;
	__u64 runq_end_ns;
};

/*
 * Requests (PRIVATE)
 *
 * OFFCPU_REQUESTS needs instants. It times each turn of question and answer on TCP connections and Unix
 * streams, and reads no payload. A turn is a request on a connection that this side accepted, and a call
 * on one that it opened. The module follows half as many connections at a time as max_threads.
 *
 * OFFCPU_IOC_STATUS should be called several times a second: the module then looks for turns that have
 * ended in silence, and for those that have lasted overdue_ns.
 */
#define OFFCPU_CONNECTION_SIZE 400 /* the memory for each connection */

#define OFFCPU_ENDPOINT_PEER (1U << 0) /* the turns are calls, and this is their peer */
#define OFFCPU_ENDPOINT_CUT (1U << 1) /* the name has lost its start */
#define OFFCPU_ENDPOINT_NO_QUEUE (1U << 2) /* this kernel does not show when a request arrives */

struct offcpu_endpoint {
	__u32 network; /* the inode of its network namespace */
	__u16 family;
	__u16 port; /* in the host's byte order */
	__u8 flags; /* OFFCPU_ENDPOINT_* */
	__u8 name_size;
	/* A Unix socket's sun_path, or a peer's IP address. A TCP listener has no name, and its address here. */
	__u8 name[54];
};

#define OFFCPU_LENGTH_SHIFT 8 /* OFFCPU_FIELD_LENGTHS counts in units of 256 ns */

/*
 * The turns of one process and endpoint within about a second. OFFCPU_FIELD_LENGTHS has the length of each
 * that was answered. The header's task is the last thread that read one, or made a call, and is all
 * zeros if none has. The last of these records come through read().
 */
struct offcpu_traffic {
	struct offcpu_endpoint endpoint;
	__u64 first_ns; /* when the first and the last of them ended */
	__u64 last_ns;
	__u64 total_ns;
	/* Of requests: the part of total_ns before they were read. Of calls: how long answers lay unread. */
	__u64 queued_ns;
	__u64 max_ns;
	__u32 answered;
	__u32 opening; /* answered ones that were a connection's first or second, and not its last */
	__u32 irregular; /* signs of traffic that is no question and answer, such as overlaps */
	__u32 abandoned; /* closed without an answer, after OFFCPU_UNANSWERED_NS or more */
	__u32 open; /* as long without an answer when the trace ended */
	__u32 missed; /* the module had no room for them, or did not see them being read */
};

#define OFFCPU_UNANSWERED_NS 100000000

#define OFFCPU_REQUEST_ABANDONED (1U << 0)
#define OFFCPU_REQUEST_OPEN (1U << 1)
#define OFFCPU_REQUEST_OVERDUE (1U << 2) /* an early notice; the request is counted later */
/* The writer sent all of the answer, and served nothing else meanwhile. */
#define OFFCPU_REQUEST_SENT_ALONE (1U << 3)
/* A call that is TCP's handshake. It counts in the traffic only if it is abandoned or open. */
#define OFFCPU_REQUEST_CONNECT (1U << 4)
#define OFFCPU_REQUEST_RESENDING (1U << 5) /* its last retransmit got no acknowledgement */

/* What TCP showed of one turn. All zeros on a Unix socket. */
struct offcpu_transport {
	/*
	 * The sequence numbers of the first bytes, which are the same on both hosts. They help to forge
	 * packets, so a restricted opener gets zeros, and nobody should store them.
	 */
	__u32 question_seq;
	__u32 answer_seq;
	__u32 resent_us; /* time that ended in a retransmit */
	__u32 blocked_us; /* time for which the other side's window was closed */
	/* These three are of a call. */
	__u32 sent_us; /* from its start to the question's last packet */
	__u32 ack_us; /* from there to its acknowledgement; 0 without an answer */
	__u32 least_rtt_us; /* of the connection; 0 if it is not known */
	__u16 retransmits;
	__u16 local_port;
};

/*
 * One request that covers an instant. Of each endpoint and each power of two of their length, up to 50 a
 * second get a record. The record comes up to two seconds after end_ns. Its task is the thread that read
 * the request. Each time is at least the one before it, and a step that never came has end_ns.
 *
 * A call over TCP gets the same record, unless it went smoothly over loopback. Its read_ns is its begin_ns,
 * and its answer_ns and end_ns are when the answer's first and last bytes arrived.
 */
struct offcpu_request {
	struct offcpu_endpoint endpoint;
	__u64 begin_ns; /* it arrived */
	__u64 read_ns;
	__u64 shared_ns; /* up to here the writer also read or answered other requests */
	__u64 answer_ns; /* the first byte of the answer left */
	__u64 end_ns; /* the last byte left */
	__u32 writer_pid; /* who sent the first byte; the reader if that is not known */
	__u32 writer_tid;
	__u32 flags; /* OFFCPU_REQUEST_* */
	__u32 reserved;
	struct offcpu_transport transport;
};

/* A call of the writer's process that lies within the request, and took at least a quarter of serving it. */
struct offcpu_call {
	struct offcpu_endpoint peer;
	__u64 begin_ns;
	__u64 end_ns;
	/* The thread of this machine that answered a request of the same port and times. Both 0 for none. */
	__u32 callee_pid;
	__u32 callee_tid;
	__u32 callee_is_shared; /* that thread served other requests meanwhile */
	__u32 reserved;
};

/*
 * Disks (PRIVATE)
 *
 * OFFCPU_DISKS needs instants. It says whose request each disk was serving at each instant. A request counts
 * as served from the disk's last completion, or from its own arrival if that was later, until it completes.
 * Only the lowest devices have requests, so partitions, device-mapper and md need no records of their own.
 */
#define OFFCPU_DISKS_SIZE (1U << 20) /* the most memory that it takes */

#define OFFCPU_DISK_FLUSH (1U << 0) /* of the device's cache */
#define OFFCPU_DISK_DIRTIED (1U << 1) /* the owner was the last to make a page of this file dirty */
#define OFFCPU_DISK_NO_OWNER (1U << 2) /* a kernel worker sent it, or its owner is forgotten */
#define OFFCPU_DISK_METADATA (1U << 3) /* the filesystem's own data, such as its log */

/* What a disk has completed. */
struct offcpu_disk_load {
	__u64 requests;
	__u64 bytes;
	__u64 latency_ns; /* their sum, each from its arrival in the disk's queue */
	__u64 busy_ns; /* the sum of the times for which they were served */
};

/* The record's time is the request's completion, and its task is the request's owner. */
struct offcpu_disk {
	char name[32];
	struct offcpu_disk_load load; /* since the disk's last record, and with this request */
	__u64 served_ns; /* this much time before the completion covers an instant */
	__u64 latency_ns; /* 0 if its arrival was not seen */
	__u64 inode; /* these two are for OFFCPU_DISK_DIRTIED, and 0 if the owner is hidden */
	__u32 device; /* encoded as st_dev */
	__u32 flags; /* OFFCPU_DISK_* */
};

/* The names that 0.1.0 used. */
#define OFFCPU_MAX_ORIGINALS OFFCPU_MAX_TEMPLATES
#define OFFCPU_FIELD_ORIGINAL OFFCPU_FIELD_TEMPLATE

#endif
