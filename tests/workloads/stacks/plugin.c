// SPDX-License-Identifier: GPL-2.0
/* A library that is built twice, with two names for in_plugin(). */
#include "doze.h"

static FRAME void in_plugin(void)
{
	doze("plugin");
}

void run_plugin(void)
{
	in_plugin();
}
