// SPDX-License-Identifier: GPL-2.0
/* User-mode registers and memory on x86-64. */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/ptrace.h>
#include <linux/uaccess.h>
#include <linux/version.h>
#include <asm/switch_to.h>

#include "compat.h"
#include "user.h"

/*
 * The entry code is assembly, which no probe can ask. Its fast path, which left
 * out the callee-saved registers, went in 4.16, 4.15.2 and 4.14.18.
 */
#if LINUX_VERSION_CODE < KERNEL_VERSION(4, 14, 18) ||      \
	(LINUX_VERSION_CODE >= KERNEL_VERSION(4, 15, 0) && \
	 LINUX_VERSION_CODE < KERNEL_VERSION(4, 15, 2))
#define PARTIAL_PT_REGS
#endif

/* With any of these, an indirect call to a function that is not exported is a BUG. */
#if defined(HAS_STACK_TRACE_SAVE) && defined(CONFIG_USER_STACKTRACE_SUPPORT) && \
	defined(CONFIG_KPROBES) && !defined(CONFIG_X86_KERNEL_IBT) &&           \
	!defined(CONFIG_CFI_CLANG) && !defined(CONFIG_CFI)
#define CAN_CALL_KERNEL_WALK
#endif

unsigned int (*compat_kernel_walk)(unsigned long *calls, unsigned int max);

/* Before 3.13, copy_from_user_nmi() returns the bytes copied, not the bytes left. */
static bool counts_copied __read_mostly;

#ifdef HAS_THREAD_USERSP
/* Where the fast system call path keeps the running thread's sp. */
static unsigned long __percpu *syscall_sp;
#endif

void compat_user_init(bool own_walk)
{
	char byte;

#ifdef CAN_CALL_KERNEL_WALK
	/* A disabled kprobe patches nothing, and still yields the address. */
	struct kprobe probe = {
		.symbol_name = "stack_trace_save_user",
		.flags = KPROBE_FLAG_DISABLED,
	};

	if (!own_walk && !register_kprobe(&probe)) {
		compat_kernel_walk = (void *)probe.addr;
		unregister_kprobe(&probe);
	}
#endif
#ifdef HAS_THREAD_USERSP
	syscall_sp = (unsigned long __percpu *)kallsyms_lookup_name("old_rsp");
#endif
	counts_copied = !copy_from_user_nmi(&byte, (const void __user *)-PAGE_SIZE, 1);
}

unsigned long compat_copy_user(void *to, unsigned long from, unsigned long size)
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
	/* Nor sp. A switch-out saves it in the task, but a thread that is running has moved on. */
	if (in_syscall(task_pt_regs(task)) && !is_32bit(task)) {
		if (has_waited)
			return task->thread.usersp;
		return syscall_sp ? *this_cpu_ptr(syscall_sp) : 0;
	}
#endif
	return task_pt_regs(task)->sp;
}

#if defined(PARTIAL_PT_REGS) && defined(CONFIG_FRAME_POINTER)
static unsigned long innermost_frame(struct task_struct *task)
{
#ifdef HAS_INACTIVE_TASK_FRAME
	return ((struct inactive_task_frame *)task->thread.sp)->bp;
#else
	return *(unsigned long *)task->thread.sp;
#endif
}

/*
 * The user's bp is what the outermost kernel frame saved. The user chooses that
 * value, so once on the task's stack the walk only climbs, and only there.
 */
static bool recover_bp(struct task_struct *task, u64 *value)
{
	unsigned long bottom = (unsigned long)task_stack_page(task);
	struct pt_regs *regs = task_pt_regs(task);
	unsigned long top = (unsigned long)&regs->r11;
	unsigned long bp, next;
	int depth;

	bp = task == current ? (unsigned long)__builtin_frame_address(0) : innermost_frame(task);
	for (depth = 0; bp < bottom || bp >= top; depth++) {
		/* On the interrupt stack. */
		if (depth == 32 || bp < TASK_SIZE_MAX ||
		    probe_kernel_read(&bp, (void *)bp, sizeof(bp)))
			return false;
	}
	for (;; bp = next) {
		next = *(unsigned long *)(bp & ~7UL);
		if (next <= bp || next >= top)
			break;
	}
	/* Entry code that has saved every register says so with this mark. */
	if (bp == (unsigned long)regs + 1)
		next = regs->bp;
	*value = next;
	return next < TASK_SIZE_MAX;
}
#elif defined(PARTIAL_PT_REGS)
static bool recover_bp(struct task_struct *task, u64 *value)
{
	return false;
}
#endif

void compat_user_regs(struct task_struct *task, bool has_waited, struct offcpu_regs *out)
{
	const struct pt_regs *regs = task_pt_regs(task);

	memset(out, 0, sizeof(*out));
	out->flags = is_32bit(task) ? OFFCPU_REGS_32BIT : 0;
	out->reg[OFFCPU_X86_SP] = user_sp(task, has_waited);
	out->reg[OFFCPU_X86_IP] = regs->ip;
	out->reg[1] = regs->dx;
	out->reg[4] = regs->si;
	out->reg[5] = regs->di;
	out->valid = BIT(OFFCPU_X86_SP) | BIT(OFFCPU_X86_IP) | BIT(1) | BIT(4) | BIT(5);
#ifdef PARTIAL_PT_REGS
	/* The other slots may hold old contents of the kernel stack. */
	if (recover_bp(task, &out->reg[OFFCPU_X86_BP]))
		out->valid |= BIT(OFFCPU_X86_BP);
	else
		out->reg[OFFCPU_X86_BP] = 0;
#else
	out->reg[0] = regs->ax;
	out->reg[2] = regs->cx;
	out->reg[3] = regs->bx;
	out->reg[OFFCPU_X86_BP] = regs->bp;
	out->reg[8] = regs->r8;
	out->reg[9] = regs->r9;
	out->reg[10] = regs->r10;
	out->reg[11] = regs->r11;
	out->reg[12] = regs->r12;
	out->reg[13] = regs->r13;
	out->reg[14] = regs->r14;
	out->reg[15] = regs->r15;
	out->valid = BIT(OFFCPU_X86_IP + 1) - 1;
#endif
}

bool compat_user_syscall(struct task_struct *task, struct offcpu_syscall *syscall)
{
	const struct pt_regs *regs = task_pt_regs(task);

	if (!in_syscall(regs))
		return false;
	syscall->nr = regs->orig_ax;
	syscall->flags = is_32bit(task) ? OFFCPU_REGS_32BIT : 0;
	syscall->arg0 = syscall->flags ? (u32)regs->bx : regs->di;
	return true;
}

unsigned long compat_thread_pointer(struct task_struct *task)
{
#ifdef HAS_THREAD_FSBASE
	return task->thread.fsbase;
#else
	return task->thread.fs;
#endif
}
