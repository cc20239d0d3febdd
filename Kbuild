# SPDX-License-Identifier: GPL-2.0
# The module, as the kernel's build system sees it.

obj-m := offcpu.o
# A file that hot_path.c includes is not listed here.
offcpu-y := $(addprefix kmod/, main.o device.o lifecycle.o config.o finish.o hotplug.o \
	registry.o trace_memory.o end_time.o hot_path.o select.o filter.o threads.o context.o \
	waker.o sampler.o counters.o ring.o readers.o identity.o access.o user_limits.o tokens.o \
	sleeper.o cpu_event.o instants.o sender.o user_memory.o rare.o overdue.o \
	spare.o parallelism.o \
	$(addprefix objects/, describe.o arguments.o set.o epoll.o files.o held.o descriptor.o \
		path.o socket.o unix.o faults.o block_io.o join.o) \
	$(addprefix requests/, requests.o connections.o turns.o tally.o sweep.o socket_probes.o) \
	$(addprefix arch/$(SRCARCH)/, calls_32bit.o kernel_stack.o) \
	compat/hotplug.o compat/tracepoint.o)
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
