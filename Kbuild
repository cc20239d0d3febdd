# SPDX-License-Identifier: GPL-2.0
# The module, as the kernel's build system sees it.

obj-m := offcpu.o
# A file that probes/hot_path.c includes is not listed here.
offcpu-y := $(addprefix kmod/, \
	$(addprefix compat/, hotplug.o tracepoint.o) \
	$(addprefix core/, context.o counters.o cpu_event.o end_time.o filter.o readers.o ring.o \
		sleeper.o threads.o trace_list.o) \
	$(addprefix arch/$(SRCARCH)/, calls_32bit.o kernel_stack.o) \
	$(addprefix unprivileged/, access.o identity.o tokens.o user_limits.o) \
	stacks/user_memory.o \
	$(addprefix objects/, arguments.o block_io.o describe.o descriptor.o epoll.o faults.o files.o \
		held.o join.o kernel_lock.o path.o set.o socket.o unix.o) \
	reduce/rare.o \
	$(addprefix requests/, requests.o connections.o transport.o turns.o recent_calls.o tally.o \
		sweep.o socket_probes.o) \
	$(addprefix disks/, disks.o owners.o block_probes.o) \
	$(addprefix probes/, hot_path.o instants.o parallelism.o sampler.o select.o sender.o waker.o) \
	$(addprefix control/, config.o device.o finish.o hotplug.o lifecycle.o main.o overdue.o \
		registry.o series.o trace_memory.o))
offcpu-$(CONFIG_X86_64) += kmod/arch/x86/probe_clock.o
offcpu-$(CONFIG_UNWINDER_ORC) += kmod/arch/x86/orc_cache.o

ccflags-y := -I$(src)/include -I$(src)/kmod -I$(obj) $(if $(filter 1,$(WERROR)),-Werror)

# For tests: these take, on a new kernel, the paths that otherwise only old kernels need.
ccflags-y += $(if $(filter 1,$(FORCE_IRQ_WORK)),-DFORCE_IRQ_WORK)
ccflags-y += $(if $(filter 1,$(FORCE_KPROBE_WAKER)),-DFORCE_KPROBE_WAKER)
ccflags-y += $(if $(filter 1,$(FORCE_FAULT_EVENT)),-DFORCE_FAULT_EVENT)

# What the kernel has is found by compiling against it, because vendors backport.
quiet_cmd_features = PROBE   $@
      cmd_features = $(CONFIG_SHELL) $(src)/kmod/compat/features.sh $@ $(KERNELRELEASE) \
	$(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) \
	$(KBUILD_CFLAGS_MODULE)

$(obj)/offcpu-features.h: $(addprefix $(src)/kmod/compat/,features.c features.sh prototype.h) \
		$(objtree)/include/generated/autoconf.h FORCE
	$(call if_changed,features)

$(addprefix $(obj)/,$(offcpu-y)): $(obj)/offcpu-features.h
targets += offcpu-features.h
