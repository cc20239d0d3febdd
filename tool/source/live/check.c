// SPDX-License-Identifier: GPL-2.0
/* A line for each thing that matters, with its remedy if it needs one. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "source/live/check.h"
#include "source/live/device.h"
#include "source/live/machine.h"
#include "source/live/module.h"
#include "source/live/perf.h"
#include "util/file.h"
#include "util/text.h"

#define SIGNATURE_MARK "~Module signature appended~\n"

enum verdict {
	FINE,
	HINDERS,
	PREVENTS,
};

struct check {
	struct buffer *out;
	const char *release;
	enum verdict worst;
};

static PRINTF(4, 5) void say(struct check *check, enum verdict verdict, const char *subject,
			     const char *format, ...)
{
	static const char *const words[] = { "ok", "warning", "PROBLEM" };
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	buffer_printf(check->out, "%-8s %-12s ", words[verdict], subject);
	add_plain(check->out, text, "");
	buffer_add_string(check->out, "\n");
	free(text);
	check->worst = verdict > check->worst ? verdict : check->worst;
}

static void check_loaded(struct check *check)
{
	int fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	struct offcpu_info info = { 0 };

	if (fd < 0 && (errno == EACCES || errno == EPERM))
		say(check, PREVENTS, "module",
		    "loaded, but you may not open " DEVICE_PATH
		    "; use sudo, or see docs/safety.md");
	else if (fd < 0)
		say(check, PREVENTS, "module",
		    "loaded, but " DEVICE_PATH
		    " gives: %s; in a container, pass it in with --device",
		    strerror(errno));
	else if (ioctl(fd, OFFCPU_IOC_INFO, &info) || !device_is_this_release(&info))
		say(check, PREVENTS, "module",
		    "the loaded one is version %.31s, and not this reader's; run `sudo rmmod offcpu`",
		    *info.release ? info.release : "unknown");
	else
		say(check, FINE, "module", "loaded, version %.31s%s", info.release,
		    info.flags & OFFCPU_INFO_RESTRICTED ? "; you see only your own processes" : "");
	close_fd(fd);
}

static void check_headers(struct check *check, bool are_needed)
{
	char *path = xasprintf("/lib/modules/%s/build/Makefile", check->release);

	if (!access(path, F_OK))
		say(check, FINE, "headers", "installed");
	else if (!are_needed)
		say(check, FINE, "headers", "missing, but needed only to build the module again");
	else
		say(check, PREVENTS, "headers",
		    "missing; install linux-headers-%s (Debian, Ubuntu) or kernel-devel-%s (RHEL)",
		    check->release, check->release);
	free(path);
}

static void check_signature(struct check *check, const char *installed, const char *lockdown)
{
	struct buffer module = { 0 };
	bool is_required = *machine_setting("/sys/module/module/parameters/sig_enforce") == 'Y' ||
			   (*lockdown && !strstr(lockdown, "[none]"));

	if (!is_required)
		say(check, FINE, "signature", "not required");
	else if (module_is_loaded())
		say(check, FINE, "signature", "required, and the module has been accepted");
	else if (installed && ends_with(installed, ".ko") && !read_file(installed, &module) &&
		 !memmem(module.data, module.size, SIGNATURE_MARK, strlen(SIGNATURE_MARK)))
		say(check, PREVENTS, "signature",
		    "required, and the module has none; sign it as docs/install.md shows");
	else
		say(check, HINDERS, "signature",
		    "required; if the module is refused, enrol its key with `sudo mokutil --import /var/lib/dkms/mok.pub`");
	buffer_deinit(&module);
}

static void check_module(struct check *check, const char *lockdown)
{
	char *installed = module_find_installed(check->release);
	char *absence = module_explain_absence(check->release);

	if (module_is_loaded())
		check_loaded(check);
	else if (*machine_setting("/proc/sys/kernel/modules_disabled") == '1')
		say(check, PREVENTS, "module",
		    "kernel.modules_disabled is 1; load offcpu at boot, before that is set");
	else if (installed)
		say(check, FINE, "module", "installed; offcpu-read loads it under sudo");
	else
		say(check, PREVENTS, "module", "%s", absence);
	check_headers(check, !module_is_loaded() && !installed);
	check_signature(check, installed, lockdown);
	free(absence);
	free(installed);
}

static void check_perf(struct check *check)
{
	struct perf_feed feed = { 0 };

	if (perf_feed_open(&feed, 1, geteuid() ? getpid() : -1))
		say(check, FINE, "perf events", "allowed");
	else
		say(check, HINDERS, "perf events",
		    "refused, so short-lived processes may lack names; use sudo, or set kernel.perf_event_paranoid to 2");
	perf_feed_close(&feed);
	free(warning_take());
}

bool check_machine(struct buffer *out)
{
	const char *lockdown = machine_setting("/sys/kernel/security/lockdown");
	const char *clock = machine_clocksource();
	struct check check = { out };
	struct utsname system;

	uname(&system);
	check.release = system.release;
	say(&check, FINE, "system", "Linux %s on %s, CPUs: %ld, offcpu-read " OFFCPU_RELEASE,
	    system.release, system.machine, sysconf(_SC_NPROCESSORS_ONLN));
	check_module(&check, lockdown);
	if (strstr(lockdown, "[confidentiality]"))
		say(&check, PREVENTS, "lockdown",
		    "for confidentiality, which forbids tracing; boot with lockdown=integrity");
	else
		say(&check, FINE, "lockdown", "%s",
		    strstr(lockdown, "[integrity]") ? "for integrity, which allows tracing" :
						      "off");
	if (clocksource_is_slow(clock))
		say(&check, HINDERS, "clocksource", SLOW_CLOCK_ADVICE, clock);
	else
		say(&check, FINE, "clocksource", "%s", *clock ? clock : "not shown");
	check_perf(&check);
	if (access("/proc/kallsyms", F_OK))
		say(&check, HINDERS, "symbols",
		    "the kernel has none, so its frames lack names and most causes are unknown; use one with CONFIG_KALLSYMS");
	else
		say(&check, FINE, "symbols", "the kernel has them");
	buffer_add_string(out, check.worst == PREVENTS ? "This machine cannot be traced yet.\n" :
							 "This machine can be traced.\n");
	return check.worst != PREVENTS;
}
