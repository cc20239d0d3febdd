// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. Nothing is probed until a trace starts. */
#include <linux/module.h>

#include "capture.h"
#include "compat/user.h"
#include "device.h"
#include "trace.h"

static bool own_walk;
module_param(own_walk, bool, 0444);
MODULE_PARM_DESC(own_walk, "Follow user frame pointers without stack_trace_save_user()");

static int __init offcpu_init(void)
{
	int err;

	compat_user_init(own_walk);
	capture_init();
	err = traces_init();
	if (err)
		return err;
	err = offcpu_device_init();
	if (err)
		traces_deinit();
	return err;
}

/* Each open file and mapping holds the module, so no trace is left. */
static void __exit offcpu_exit(void)
{
	offcpu_device_deinit();
	traces_deinit();
	capture_deinit();
}

module_init(offcpu_init);
module_exit(offcpu_exit);
MODULE_DESCRIPTION("Off-CPU profiler: where threads wait, for how long and for whom");
MODULE_VERSION(OFFCPU_RELEASE);
MODULE_LICENSE("GPL v2");
