// SPDX-License-Identifier: GPL-2.0
/* plugins LIBRARY...: loads each in turn, runs it $ROUNDS times or once, and unloads it. */
#include <dlfcn.h>

#include "doze.h"

int main(int argc, char **argv)
{
	long rounds = strtol(getenv("ROUNDS") ?: "1", NULL, 10), left;
	void (*run)(void);
	void *library;
	int i;

	pass_gate();
	for (i = 1; i < argc; i++) {
		library = dlopen(argv[i], RTLD_NOW);
		run = library ? dlsym(library, "run_plugin") : NULL;
		if (!run)
			errx(1, "%s", dlerror());
		for (left = rounds; left; left--)
			run();
		dlclose(library);
	}
	return 0;
}
