// SPDX-License-Identifier: GPL-2.0
/* User-mode registers and memory on x86-64. */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/ptrace.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <asm/switch_to.h>
#include <asm/unistd.h>

#include "arch/user.h"
#include "compat/compat.h"
#include "compat/tracepoint.h"

/*
 * Until 4.16 system calls had a fast path, which left out the callee-saved registers. It is
 * assembly, which no feature probe can see, so its symbol is looked up when the module loads.
 */
#ifndef HAS_STACK_TRACE_SAVE
#define MAY_HAVE_FAST_PATH
static bool has_fast_path __read_mostly;
#endif

/* With any of these, an indirect call to a function that is not exported is a BUG. */
#if defined(HAS_STACK_TRACE_SAVE) && defined(CONFIG_USER_STACKTRACE_SUPPORT) && \
	defined(CONFIG_KPROBES) && !defined(CONFIG_X86_KERNEL_IBT) &&           \
	!defined(CONFIG_CFI_CLANG) && !defined(CONFIG_CFI)
#define CAN_CALL_SAVE_USER_STACK
#endif

/* Such a kernel saves neither bx nor bp for a 32-bit call, and their slots hold its own data. */
#ifdef HAS_THREAD_USERSP
#define SAVES_32BIT_ARGUMENTS false
#else
#define SAVES_32BIT_ARGUMENTS true
#endif

unsigned int (*kernel_save_user_stack)(unsigned long *calls, unsigned int max);

/* Before 3.13, copy_from_user_nmi() returns the bytes copied, not the bytes left. */
static bool counts_copied __read_mostly;

#ifdef HAS_THREAD_USERSP
/* Where the fast system call path keeps the running thread's sp. */
static unsigned long __percpu *syscall_sp;
#endif

#ifdef HAS_THREAD_USERSP
/* Without KALLSYMS_ALL no variable has a symbol. But the entry code begins by storing sp there. */
static unsigned long find_old_rsp(void)
{
	static const u8 store_sp[] = { 0x65, 0x48, 0x89, 0x24, 0x25 }; /* mov %rsp, %gs:OFFSET */
	unsigned long entry = kallsyms_lookup_name("system_call");
	unsigned int i;
	u8 code[128];
	u32 offset;

	if (!entry || probe_kernel_read(code, (void *)entry, sizeof(code)))
		return 0;
	for (i = 0; i + sizeof(store_sp) + sizeof(offset) <= sizeof(code); i++) {
		if (memcmp(code + i, store_sp, sizeof(store_sp)))
			continue;
		memcpy(&offset, code + i + sizeof(store_sp), sizeof(offset));
		return offset < SZ_1M ? offset : 0;
	}
	return 0;
}
#endif

void arch_user_init(bool own_walk)
{
	char byte;

#ifdef CAN_CALL_SAVE_USER_STACK
	/* A disabled kprobe patches nothing, and still yields the address. */
	struct kprobe probe = {
		.symbol_name = "stack_trace_save_user",
		.flags = KPROBE_FLAG_DISABLED,
	};

	if (!own_walk && !register_kprobe(&probe)) {
		kernel_save_user_stack = (void *)probe.addr;
		unregister_kprobe(&probe);
	}
#endif
#ifdef MAY_HAVE_FAST_PATH
	has_fast_path = !IS_ENABLED(CONFIG_KALLSYMS) ||
			kallsyms_lookup_name("system_call_fastpath") ||
			kallsyms_lookup_name("entry_SYSCALL_64_fastpath");
#endif
#ifdef HAS_THREAD_USERSP
	syscall_sp = (unsigned long __percpu *)(kallsyms_lookup_name("old_rsp") ?: find_old_rsp());
#endif
	counts_copied = !copy_from_user_nmi(&byte, (const void __user *)-PAGE_SIZE, 1);
}

unsigned long arch_copy_user(void *to, unsigned long from, unsigned long size)
{
	unsigned long result = copy_from_user_nmi(to, (const void __user *)from, size);

	return counts_copied ? result : size - result;
}

static bool in_syscall(const struct pt_regs *regs)
{
	return (long)regs->orig_ax >= 0;
}

static bool is_32bit(struct task_struct *task)
{
#ifdef HAS_THREAD_USERSP
	/* The fast system call path does not store cs. */
	return test_tsk_thread_flag(task, TIF_IA32);
#else
	return !user_64bit_mode(task_pt_regs(task));
#endif
}

static unsigned long user_sp(struct task_struct *task, bool has_waited)
{
#ifdef HAS_THREAD_USERSP
	unsigned long nr = task_pt_regs(task)->orig_ax;

	/* The fast path stores sp only for a fork, whose child inherits a wrong usersp. */
	if (in_syscall(task_pt_regs(task)) && !is_32bit(task) && nr != __NR_clone &&
	    nr != __NR_fork && nr != __NR_vfork) {
		/* A switch-out saves it in the task, but a thread that is running has moved on. */
		if (has_waited)
			return task->thread.usersp;
		return syscall_sp ? *this_cpu_ptr(syscall_sp) : 0;
	}
#endif
	return task_pt_regs(task)->sp;
}

unsigned long arch_waiting_sp(struct task_struct *task)
{
	return user_sp(task, true);
}

#define ARGUMENT_REGS (BIT(1) | BIT(4) | BIT(5))
#define CALLER_SAVED_REGS (BIT(0) | BIT(2) | 0xfUL << 8)
#define CALLEE_SAVED_REGS (BIT(3) | BIT(OFFCPU_X86_BP) | 0xfUL << 12)

static inline void add_reg(struct offcpu_regs *out, unsigned int number, unsigned long value)
{
	out->reg[number] = value;
	out->valid |= BIT(number);
}

static void add_caller_saved(struct offcpu_regs *out, const struct pt_regs *regs)
{
	out->reg[0] = regs->ax;
	out->reg[2] = regs->cx;
	out->reg[8] = regs->r8;
	out->reg[9] = regs->r9;
	out->reg[10] = regs->r10;
	out->reg[11] = regs->r11;
	out->valid |= CALLER_SAVED_REGS;
}

static void add_callee_saved(struct offcpu_regs *out, const struct pt_regs *regs)
{
	out->reg[3] = regs->bx;
	out->reg[OFFCPU_X86_BP] = regs->bp;
	out->reg[12] = regs->r12;
	out->reg[13] = regs->r13;
	out->reg[14] = regs->r14;
	out->reg[15] = regs->r15;
	out->valid |= CALLEE_SAVED_REGS;
}

#if defined(MAY_HAVE_FAST_PATH) && defined(CONFIG_FRAME_POINTER)
#include "frames.h"

static unsigned long sleepers_bp(struct task_struct *task)
{
#ifdef HAS_INACTIVE_TASK_FRAME
	return ((struct inactive_task_frame *)task->thread.sp)->bp;
#else
	return *(unsigned long *)task->thread.sp;
#endif
}

/* The outermost frame has saved the user's bp, unless the entry code had changed it. */
static void find_outermost(struct frames *frames, struct task_struct *task)
{
	unsigned long here = (unsigned long)__builtin_frame_address(0);
	const struct pt_regs *probed = compat_probed_regs();

	if (task != current)
		frames_start(frames, task, task->thread.sp, sleepers_bp(task));
	else if (probed)
		frames_start(frames, task, probed->sp, probed->bp);
	else
		frames_start(frames, task, here, here);
	while (frames_next(frames))
		;
}

/* Whether the entry code that called @frame has filled all of pt_regs. */
static bool entry_saved_all(struct task_struct *task, unsigned long frame)
{
	unsigned long regs = (unsigned long)task_pt_regs(task);

#ifdef HAS_THREAD_USERSP
	/*
	 * This entry code makes room only for what it saves, and late EL7 then clears bp.
	 * Above the frame lie a return address, and at most one word of the entry code's.
	 */
	if (frame + 2 * sizeof(long) == regs || frame + 3 * sizeof(long) == regs)
		return true;
#endif
	/* From 4.10 it then sets bp to the address of pt_regs, plus 1. */
	return frame == regs + 1;
}

/* Slots that were not filled hold old contents of the kernel stack. */
static void recover_callee_saved(struct task_struct *task, struct offcpu_regs *out)
{
	struct frames frames;

	find_outermost(&frames, task);
	if (entry_saved_all(task, frames.frame))
		add_callee_saved(out, task_pt_regs(task));
	/* An odd frame pointer means that the chain broke off at an interrupt in the kernel. */
	else if (!(frames.frame & 1) && frames.bp < TASK_SIZE_MAX)
		add_reg(out, OFFCPU_X86_BP, frames.bp);
}
#elif defined(MAY_HAVE_FAST_PATH)
static void recover_callee_saved(struct task_struct *task, struct offcpu_regs *out)
{
}
#endif

void arch_user_regs(struct task_struct *task, enum user_activity activity, struct offcpu_regs *out)
{
	unsigned long sp = user_sp(task, activity == USER_WAITED);
	const struct pt_regs *regs = task_pt_regs(task);

#ifdef MAY_HAVE_FAST_PATH
	if (has_fast_path)
		memset(out->reg, 0, sizeof(out->reg));
#endif
	out->flags = is_32bit(task) ? OFFCPU_REGS_32BIT : 0;
	out->valid = ARGUMENT_REGS | BIT(OFFCPU_X86_IP) | (sp ? BIT(OFFCPU_X86_SP) : 0);
	out->reg[OFFCPU_X86_SP] = sp;
	out->reg[OFFCPU_X86_IP] = regs->ip;
	out->reg[1] = regs->dx;
	out->reg[4] = regs->si;
	out->reg[5] = regs->di;
#ifdef MAY_HAVE_FAST_PATH
	if (has_fast_path) {
		if (activity == USER_NEW) {
			/* A fork saves them all. The child has a copy, and its result. */
			add_callee_saved(out, regs);
			add_reg(out, 0, regs->ax);
		} else {
			recover_callee_saved(task, out);
		}
		/* An interrupt saves these, and assembly code may keep its frame in one. */
		if (!in_syscall(regs))
			add_caller_saved(out, regs);
		return;
	}
#endif
	add_callee_saved(out, regs);
	add_caller_saved(out, regs);
}

bool arch_user_syscall(struct task_struct *task, struct offcpu_syscall *syscall)
{
	const struct pt_regs *regs = task_pt_regs(task);

	if (!in_syscall(regs))
		return false;
	syscall->nr = regs->orig_ax;
	syscall->flags = is_32bit(task) ? OFFCPU_REGS_32BIT : 0;
	syscall->arg0 = regs->di;
	if (syscall->flags)
		syscall->arg0 = SAVES_32BIT_ARGUMENTS ? (u32)regs->bx : 0;
	return true;
}

unsigned long arch_thread_pointer(struct task_struct *task)
{
#ifdef HAS_THREAD_FSBASE
	return task->thread.fsbase;
#else
	return task->thread.fs;
#endif
}

bool arch_user_arguments(struct task_struct *task, u64 *arguments)
{
	const struct pt_regs *regs = task_pt_regs(task);
	bool is_32 = is_32bit(task);

	if (is_32 && !SAVES_32BIT_ARGUMENTS)
		return false;
	arguments[0] = is_32 ? (u32)regs->bx : regs->di;
	arguments[1] = is_32 ? (u32)regs->cx : regs->si;
	arguments[2] = is_32 ? (u32)regs->dx : regs->dx;
	arguments[3] = is_32 ? (u32)regs->si : regs->r10;
	arguments[4] = is_32 ? (u32)regs->di : regs->r8;
	arguments[5] = is_32 ? (u32)regs->bp : regs->r9;
	return true;
}

u32 arch_user_first_argument(struct task_struct *task)
{
	const struct pt_regs *regs = task_pt_regs(task);

	return is_32bit(task) ? regs->bx : regs->di;
}

/* Until the result is stored, ax has -ENOSYS, or on old kernels the call's number. */
bool arch_call_has_returned(struct task_struct *task)
{
	const struct pt_regs *regs = task_pt_regs(task);

	return (int)regs->ax != -ENOSYS && (u32)regs->ax != (u32)regs->orig_ax;
}

unsigned long arch_signalled_address(struct task_struct *task)
{
	return task->thread.cr2;
}
