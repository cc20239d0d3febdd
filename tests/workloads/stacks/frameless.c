// SPDX-License-Identifier: GPL-2.0
/* Sleeps below generated x86-64 code, with and without a frame, whose caller keeps a frame pointer. */
#include <sys/mman.h>

#include "doze.h"

#pragma GCC optimize("no-omit-frame-pointer")

typedef void (*generated_code)(void (*callee)(void));

/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
#define FRAMED "\x55\x48\x89\xe5\xff\xd7\x5d\xc3"
/* sub $8,%rsp; call *%rdi; add $8,%rsp; ret */
#define SMALL "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3"
/* The same with $120. */
#define LARGE "\x48\x83\xec\x78\xff\xd7\x48\x83\xc4\x78\xc3"

static FRAME void called_back(void)
{
	doze("frameless");
}

static generated_code generate(const char *code)
{
	void *page = mmap(NULL, strlen(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		err(1, "mmap");
	return memcpy(page, code, strlen(code));
}

static FRAME void run_generated(const char *code)
{
	generate(code)(called_back);
}

int main(void)
{
	void (*volatile by_pointer)(const char *) = run_generated;

	run_generated(FRAMED);
	by_pointer(FRAMED);
	run_generated(LARGE);
	by_pointer(SMALL);
	return 0;
}
