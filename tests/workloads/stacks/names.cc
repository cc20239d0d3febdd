// SPDX-License-Identifier: GPL-2.0
/* Sleeps below C++ names that parsers of profiles trip over. */
#include "doze.h"

namespace
{
template <typename Item, int size> struct Pool {
	FRAME void take()
	{
		doze("c++");
	}
};

struct Handle {
	FRAME Handle *operator->()
	{
		Pool<unsigned char, 32>().take();
		return this;
	}
};
}

int main()
{
	Handle().operator->();
	return 0;
}
