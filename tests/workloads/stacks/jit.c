// SPDX-License-Identifier: GPL-2.0
/* jit [NAME]: a child sleeps below generated code, which it lists in its perf map under NAME. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "doze.h"

#ifdef __aarch64__
/* stp x29, x30, [sp, #-16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #16; ret */
static const unsigned int code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 };
#else
/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#endif

static FRAME void called_back(void)
{
	doze("jit");
}

static void announce(void *address, const char *name)
{
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "a");
	if (!map || fprintf(map, "%p %zx %s\n", address, sizeof(code), name) < 0 || fclose(map))
		err(1, "%s", path);
}

static FRAME void run_generated(const char *name)
{
	void *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		err(1, "mmap");
	memcpy(page, code, sizeof(code));
	__builtin___clear_cache(page, (char *)page + sizeof(code));
	if (name)
		announce(page, name);
	((void (*)(void (*)(void)))page)(called_back);
}

int main(int argc, char **argv)
{
	pass_gate();
	if (!fork()) {
		run_generated(argc > 1 ? argv[1] : NULL);
		/* The PID that it has in a namespace can be learnt only while it lives. */
		if (getenv("LINGER"))
			pause();
		return 0;
	}
	wait(NULL);
	return 0;
}
