// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. Nothing is probed until a trace starts. */
#include <generated/utsrelease.h>
#include <linux/module.h>
#include <linux/utsname.h>

#include "arch/kernel_stack.h"
#include "arch/user.h"
#include "capture/capture_queue.h"
#include "core/readers.h"
#include "device.h"
#include "hotplug.h"
#include "reduce/repeats.h"
#include "stacks/known_stacks.h"

static bool own_walk = true;
module_param(own_walk, bool, 0444);
MODULE_PARM_DESC(own_walk,
		 "0 follows user frame pointers with stack_trace_save_user(), which has no bounds");

module_param(fresh_unwind, bool, 0644);
MODULE_PARM_DESC(fresh_unwind,
		 "Leave every kernel stack to the kernel's unwinder, which is slower");

module_param(copy_stacks, bool, 0644);
MODULE_PARM_DESC(copy_stacks, "Copy even the user stacks that the reader knows, which is slower");

module_param(whole_records, bool, 0644);
MODULE_PARM_DESC(whole_records, "Give even a repeated wait a whole record, which is slower");

/*
 * A kernel with CONFIG_MODVERSIONS ignores the release that a module was built for, and RHEL links
 * modules into its other kernels. But no checksum covers a tracepoint's arguments, or the private
 * structures that this module reads.
 */
static bool __init is_built_for_this_kernel(void)
{
	if (sysfs_streq(init_utsname()->release, UTS_RELEASE))
		return true;
	pr_err("offcpu: built for Linux %s, and not for %s: build it again for this kernel\n",
	       UTS_RELEASE, init_utsname()->release);
	return false;
}

static int __init offcpu_init(void)
{
	int err;

	if (!is_built_for_this_kernel())
		return -ENOEXEC;
	arch_user_init(own_walk);
	capture_init();
	readers_init();
	err = hotplug_init();
	if (err)
		return err;
	err = offcpu_device_init();
	if (err)
		hotplug_deinit();
	return err;
}

/* Each open file and mapping holds the module, so no trace is left. */
static void __exit offcpu_exit(void)
{
	offcpu_device_deinit();
	hotplug_deinit();
	readers_deinit();
	capture_deinit();
}

module_init(offcpu_init);
module_exit(offcpu_exit);
MODULE_DESCRIPTION("Off-CPU profiler: where threads wait, for how long and for whom");
MODULE_VERSION(OFFCPU_RELEASE);
MODULE_LICENSE("GPL v2");
