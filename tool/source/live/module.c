// SPDX-License-Identifier: GPL-2.0
/* Has modprobe load the installed module, and says what to do when it cannot. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "source/live/module.h"
#include "util/file.h"

#define BY_HAND "run `sudo insmod offcpu.ko` where it was built"
#define BUILD_MODULES "/usr/lib/offcpu/build-modules"
/* Where that script leaves a log whose first line is the reason. */
#define BUILD_FAILURES "/var/lib/offcpu"

bool module_is_loaded(void)
{
	int error = errno;
	bool loaded = !access("/sys/module/offcpu", F_OK);

	errno = error;
	return loaded;
}

/* Not from PATH, and with no environment: this runs as root, and its English is parsed. */
static void exec_modprobe(int output)
{
	static const char *const paths[] = { "/sbin/modprobe", "/usr/sbin/modprobe",
					     "/usr/bin/modprobe" };
	char *const argv[] = { "modprobe", "offcpu", NULL }, *const environment[] = { NULL };
	size_t i;

	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	for (i = 0; i < ARRAY_SIZE(paths); i++)
		execve(paths[i], argv, environment);
	_exit(127);
}

static int run_modprobe(struct buffer *said)
{
	int ends[2], result;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	pid = fork();
	if (!pid)
		exec_modprobe(ends[1]);
	close_fd(ends[1]);
	result = pid < 0 ? -1 : read_fd(ends[0], said);
	close_fd(ends[0]);
	if (pid > 0)
		waitpid(pid, NULL, 0);
	return result;
}

static bool file_has(const char *path, const char *wanted)
{
	struct buffer text = { 0 };
	bool found = !read_file(path, &text) && strstr(text.data, wanted);

	buffer_deinit(&text);
	return found;
}

static bool mentions(const char *said, int error)
{
	return strstr(said, strerror(error));
}

static bool lacks_signature(const char *said)
{
	const char *lockdown = "/sys/kernel/security/lockdown";

	/* Lockdown says no more than a missing capability does. */
	return mentions(said, EKEYREJECTED) || mentions(said, ENOKEY) ||
	       (mentions(said, EPERM) &&
		(file_has(lockdown, "[integrity]") || file_has(lockdown, "[confidentiality]")));
}

char *module_find_installed(const char *release)
{
	char *index = xasprintf("/lib/modules/%s/modules.dep", release), *path = NULL;
	struct buffer text = { 0 };
	const char *name = read_file(index, &text) ? NULL : strstr(text.data, "/offcpu.ko"), *line;

	if (name) {
		for (line = name; line > text.data && line[-1] != '\n';)
			line--;
		if (!starts_with(line, "weak-updates/"))
			path = xasprintf("/lib/modules/%s/%.*s", release, (int)strcspn(line, ":\n"),
					 line);
	}
	buffer_deinit(&text);
	free(index);
	return path;
}

char *module_explain_absence(const char *release)
{
	char *path = xasprintf(BUILD_FAILURES "/%s.log", release), *text;
	struct buffer log = { 0 };

	if (read_file(path, &log))
		text = xasprintf("none is installed for Linux %s; " BY_HAND
				 ", or install this kernel's headers and run `sudo " BUILD_MODULES
				 "`, or install the offcpu-kmod package of this kernel",
				 release);
	else
		text = xasprintf(
			"it could not be built for Linux %s (%.*s); see %s, mend that or install a newer offcpu, and run `sudo " BUILD_MODULES
			"`",
			release, (int)strcspn(log.data, "\n"), log.data, path);
	buffer_deinit(&log);
	free(path);
	return text;
}

static int fail_as_absent(const char *release)
{
	char *why = module_explain_absence(release);
	int result = fail("the module is not loaded, and %s", why);

	free(why);
	return result;
}

static int fail_as_foreign(const char *release)
{
	char *installed = module_find_installed(release);
	bool is_link = !installed;

	free(installed);
	if (is_link)
		return fail_as_absent(release);
	return fail(
		"the installed module was built for another kernel than this %s (dmesg has the details); build it again with `sudo make dkms-install`, or reinstall its package",
		release);
}

static int explain(char *said)
{
	size_t length = strlen(said);
	struct utsname system;

	while (length && said[length - 1] == '\n')
		said[--length] = '\0';
	uname(&system);
	if (lacks_signature(said))
		return fail(
			"this kernel loads only modules signed with a key that it trusts, as under Secure Boot; enrol DKMS's key with `sudo mokutil --import /var/lib/dkms/mok.pub` and reboot, or sign offcpu.ko as docs/install.md shows");
	if (mentions(said, EPERM))
		return fail(
			"no permission to load the module; run `sudo modprobe offcpu` outside any container, and check that the sysctl kernel.modules_disabled is 0");
	/* kmod and busybox each have their own words for ENOEXEC and ENOENT. */
	if (mentions(said, ENOEXEC) || mentions(said, EINVAL) ||
	    strcasestr(said, "invalid module format") || strcasestr(said, "unknown symbol"))
		return fail_as_foreign(system.release);
	if (!length || strstr(said, "not found") || mentions(said, ENOENT))
		return fail_as_absent(system.release);
	return fail("cannot load the module (%s); see dmesg, or " BY_HAND, said);
}

int module_load(void)
{
	struct buffer said = { 0 };
	int result = 0;

	if (run_modprobe(&said))
		result = fail("cannot run modprobe: %s; " BY_HAND, strerror(errno));
	else if (!module_is_loaded())
		result = explain(said.data);
	buffer_deinit(&said);
	return result;
}
