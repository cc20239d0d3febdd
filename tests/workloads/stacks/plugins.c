// SPDX-License-Identifier: GPL-2.0
/* plugins LIBRARY...: loads, runs and unloads each in turn. */
#include <dlfcn.h>

#include "doze.h"

int main(int argc, char **argv)
{
	void (*run)(void);
	void *library;
	int i;

	pass_gate();
	for (i = 1; i < argc; i++) {
		library = dlopen(argv[i], RTLD_NOW);
		run = library ? dlsym(library, "run_plugin") : NULL;
		if (!run)
			errx(1, "%s", dlerror());
		run();
		dlclose(library);
	}
	return 0;
}
