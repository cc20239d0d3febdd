// SPDX-License-Identifier: GPL-2.0
/* chain: main() calls outer(), which calls inner(), which sleeps. */
#include "doze.h"

static void inner(void);

FRAME void outer(void)
{
	inner();
}

static FRAME void inner(void)
{
	doze("chain");
}

int main(void)
{
	pass_gate();
	outer();
	return 0;
}
