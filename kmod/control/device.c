// SPDX-License-Identifier: GPL-2.0
/* /dev/offcpu: turns system calls into operations on a trace. */
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/kallsyms.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "arch/user.h"
#include "core/alloc.h"
#include "core/readers.h"
#include "device.h"
#include "finish.h"
#include "lifecycle.h"
#include "objects/describe.h"
#include "probes/sampler.h"
#include "stacks/interpreter.h"
#include "stacks/known_stacks.h"
#include "trace_memory.h"
#include "unprivileged/tokens.h"
#include "unprivileged/user_limits.h"

/* The opener's rights stay with the file, whoever is handed it. */
static int offcpu_open(struct inode *inode, struct file *file)
{
	struct trace *trace = trace_create(capable(CAP_SYS_ADMIN) ? NULL : file->f_cred);

	if (IS_ERR(trace))
		return PTR_ERR(trace);
	file->private_data = trace;
	return nonseekable_open(inode, file);
}

/* Mappings hold the file, so none is left. */
static int offcpu_release(struct inode *inode, struct file *file)
{
	trace_destroy(file->private_data);
	return 0;
}

/* A newer caller's structure may be longer than ours, if the rest is zero. */
static int check_zeros(const char __user *from, size_t size, size_t user_size)
{
	size_t i;
	char byte;

	for (i = size; i < user_size; i++) {
		if (get_user(byte, from + i))
			return -EFAULT;
		if (byte)
			return -E2BIG;
	}
	return 0;
}

/* An older caller's may be shorter. */
static int copy_in(void *to, size_t size, const char __user *from, size_t user_size)
{
	memset(to, 0, size);
	if (copy_from_user(to, from, min(size, user_size)))
		return -EFAULT;
	return check_zeros(from, size, user_size);
}

static int copy_out(char __user *to, size_t user_size, const void *from, size_t size)
{
	if (copy_to_user(to, from, min(size, user_size)))
		return -EFAULT;
	return user_size > size && clear_user(to + size, user_size - size) ? -EFAULT : 0;
}

static int do_info(const struct trace *trace, void __user *arg, size_t size)
{
	struct offcpu_info info = {
		.abi_version = OFFCPU_ABI_VERSION,
		.flags = OFFCPU_INFO_OBJECTS | OFFCPU_INFO_CHAINS | OFFCPU_INFO_WALKS |
			 OFFCPU_INFO_RECORDER | OFFCPU_INFO_KNOWN_STACKS | OFFCPU_INFO_REPEATS,
		.nr_cpu_ids = nr_cpu_ids,
		.thread_size = THREAD_SLOT_SIZE,
		.release = OFFCPU_RELEASE,
	};

	if (kernel_save_user_stack)
		info.flags |= OFFCPU_INFO_KERNEL_WALK;
#ifdef USE_PREEMPT_NOTIFIER
	info.flags |= OFFCPU_INFO_NOTIFIER;
#endif
	if (trace->owner) {
		info.flags |= OFFCPU_INFO_RESTRICTED;
		user_limits_describe(&info.limits);
	}
	return copy_out(arg, size, &info, sizeof(info));
}

static int do_start(struct trace *trace, const void __user *arg, size_t size)
{
	struct offcpu_config config;

	return copy_in(&config, sizeof(config), arg, size) ?: trace_start(trace, &config);
}

static int do_follow(struct file *file, const void __user *arg, size_t size)
{
	struct offcpu_follow follow;
	struct file *earlier;
	int err = copy_in(&follow, sizeof(follow), arg, size);

	if (err || follow.reserved)
		return err ?: -EINVAL;
	earlier = fget(follow.fd);
	if (!earlier)
		return -EBADF;
	if (earlier->f_op == file->f_op)
		err = trace_follow(file->private_data, earlier->private_data, follow.start_ns);
	else
		err = -EBADF;
	fput(earlier);
	return err;
}

static int do_status(struct trace *trace, void __user *arg, size_t size)
{
	struct offcpu_status status = { 0 };

	return trace_status(trace, &status) ?: copy_out(arg, size, &status, sizeof(status));
}

static int do_sample(struct trace *trace, const void __user *arg, size_t size)
{
	u64 period_ns;

	return copy_in(&period_ns, sizeof(period_ns), arg, size) ?: sampler_start(trace, period_ns);
}

static int do_walk(struct trace *trace, const void __user *arg, size_t size)
{
	struct offcpu_walk walk;

	return copy_in(&walk, sizeof(walk), arg, size) ?: interpreter_set_walk(trace, &walk);
}

static int do_known_stack(struct trace *trace, const void __user *arg, size_t size)
{
	struct offcpu_known_stack stack;

	return copy_in(&stack, sizeof(stack), arg, size) ?: known_stacks_set(trace, &stack);
}

static void name_token(const struct token_table *tokens, struct offcpu_symbol *symbol)
{
	sprint_symbol(symbol->text, tokens_resolve(tokens, symbol->address));
	/* Without a name, the text is the address. */
	if (!strchr(symbol->text, '+')) {
		memset(symbol->text, 0, sizeof(symbol->text));
		sprintf(symbol->text, "0x%llx", symbol->address);
	}
}

static int do_symbol(const struct trace *trace, void __user *arg, size_t size)
{
	struct offcpu_symbol *symbol;
	int err;

	BUILD_BUG_ON(sizeof(symbol->text) < KSYM_SYMBOL_LEN);
	if (compat_locked_down())
		return -EPERM;
	symbol = kzalloc(sizeof(*symbol), GFP_GENTLE);
	if (!symbol)
		return -ENOMEM;
	err = get_user(symbol->address, (u64 __user *)arg);
	if (!err) {
		if (trace->limits)
			name_token(trace->limits->tokens, symbol);
		else
			sprint_symbol(symbol->text, symbol->address);
		err = copy_out(arg, size, symbol, sizeof(*symbol));
	}
	kfree(symbol);
	return err;
}

/* The structure is too large for a copy on the stack, so it is used in place. */
static int do_describe(struct trace *trace, void __user *arg, size_t size)
{
	size_t known = sizeof(struct offcpu_describe);
	int err;

	if (size < known)
		return -EINVAL;
	err = check_zeros(arg, known, size) ?: describe_open_wait(trace, arg);
	/* The thread has been woken. It must get to run before the probes go, to send its stacks. */
	trace->finish.saw_runnable |= err == -ESTALE && trace->phase == TRACE_ENDING;
	return err;
}

#define WITHOUT_SIZE(cmd) ((cmd) & ~IOCSIZE_MASK)

static long offcpu_ioctl(struct file *file, unsigned int cmd, unsigned long value)
{
	struct trace *trace = file->private_data;
	void __user *arg = (void __user *)value;
	long err;

	if (WITHOUT_SIZE(cmd) == WITHOUT_SIZE(OFFCPU_IOC_SYMBOL))
		return do_symbol(trace, arg, _IOC_SIZE(cmd));
	if (WITHOUT_SIZE(cmd) == WITHOUT_SIZE(OFFCPU_IOC_KNOWN_STACK))
		return do_known_stack(trace, arg, _IOC_SIZE(cmd));
	if (mutex_lock_killable(&trace->mutex))
		return -EINTR;
	switch (WITHOUT_SIZE(cmd)) {
	case WITHOUT_SIZE(OFFCPU_IOC_INFO):
		err = do_info(trace, arg, _IOC_SIZE(cmd));
		break;
	case WITHOUT_SIZE(OFFCPU_IOC_START):
		err = do_start(trace, arg, _IOC_SIZE(cmd));
		break;
	case WITHOUT_SIZE(OFFCPU_IOC_FOLLOW):
		err = do_follow(file, arg, _IOC_SIZE(cmd));
		break;
	case WITHOUT_SIZE(OFFCPU_IOC_STATUS):
		err = do_status(trace, arg, _IOC_SIZE(cmd));
		break;
	case WITHOUT_SIZE(OFFCPU_IOC_SAMPLE):
		err = do_sample(trace, arg, _IOC_SIZE(cmd));
		break;
	case WITHOUT_SIZE(OFFCPU_IOC_STOP):
		err = trace_stop(trace);
		break;
	case WITHOUT_SIZE(OFFCPU_IOC_DESCRIBE):
		err = do_describe(trace, arg, _IOC_SIZE(cmd));
		break;
	case WITHOUT_SIZE(OFFCPU_IOC_WALK):
		err = do_walk(trace, arg, _IOC_SIZE(cmd));
		break;
	default:
		err = -ENOTTY;
	}
	mutex_unlock(&trace->mutex);
	return err;
}

static ssize_t offcpu_read(struct file *file, char __user *buffer, size_t size, loff_t *offset)
{
	struct trace *trace = file->private_data;
	ssize_t result;

	if (mutex_lock_killable(&trace->mutex))
		return -EINTR;
	result = finish_read(trace, buffer, size);
	mutex_unlock(&trace->mutex);
	return result;
}

/* Runs under the mmap lock, which a fault under trace->mutex takes: so no mutex here. */
static int offcpu_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct ring *ring = trace_ring(file->private_data, vma->vm_pgoff);

	return ring ? ring_mmap(ring, vma) : -ENXIO;
}

static __poll_t offcpu_poll(struct file *file, poll_table *table)
{
	struct trace *trace = file->private_data;
	struct ring *ring;
	int cpu;

	poll_wait(file, &readers_queue, table);
	for_each_possible_cpu(cpu) {
		ring = trace_ring(trace, cpu);
		if (ring && ring_wants_reader(ring))
			return EPOLLIN | EPOLLRDNORM;
	}
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = offcpu_open,
	.release = offcpu_release,
	.unlocked_ioctl = offcpu_ioctl,
	.read = offcpu_read,
	.mmap = offcpu_mmap,
	.poll = offcpu_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "offcpu",
	.fops = &operations,
	.mode = 0600,
};

int offcpu_device_init(void)
{
	return misc_register(&device);
}

void offcpu_device_deinit(void)
{
	misc_deregister(&device);
}
