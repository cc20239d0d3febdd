// SPDX-License-Identifier: GPL-2.0
/*
 * The first signal ends the trace, the second drops the output that is left, and the third kills.
 */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "source/live/signals.h"

#define SIGNALS_TO_HURRY 2
#define SIGNALS_TO_GIVE_UP 3
/* sudo and timeout pass on a signal that the whole group has had, so it comes twice. */
#define ECHO_NS (200 * NS_PER_MS)

static int wakeup = -1;
static int received;
static uint64_t received_ns;
static bool requested, wants_new_interval;

void request_stop(void)
{
	__atomic_store_n(&requested, true, __ATOMIC_SEQ_CST);
	eventfd_write(wakeup, 1);
}

bool stop_is_requested(void)
{
	return __atomic_load_n(&requested, __ATOMIC_SEQ_CST);
}

bool abort_is_requested(void)
{
	return __atomic_load_n(&received, __ATOMIC_RELAXED) >= SIGNALS_TO_HURRY;
}

void request_new_interval(void)
{
	__atomic_store_n(&wants_new_interval, true, __ATOMIC_SEQ_CST);
	eventfd_write(wakeup, 1);
}

bool take_request_for_new_interval(void)
{
	return __atomic_exchange_n(&wants_new_interval, false, __ATOMIC_SEQ_CST);
}

static void count_signal(int number)
{
	uint64_t now = now_ns();

	if (now - __atomic_load_n(&received_ns, __ATOMIC_SEQ_CST) < ECHO_NS)
		return;
	__atomic_store_n(&received_ns, now, __ATOMIC_SEQ_CST);
	if (__atomic_add_fetch(&received, 1, __ATOMIC_SEQ_CST) >= SIGNALS_TO_GIVE_UP)
		_exit(128 + number);
	request_stop();
}

static void on_signal(int number)
{
	int saved = errno;

	if (number == SIGCHLD)
		eventfd_write(wakeup, 1);
	else
		count_signal(number);
	errno = saved;
}

int signals_init(void)
{
	struct sigaction action = { .sa_handler = on_signal,
				    .sa_flags = SA_RESTART | SA_NOCLDSTOP };
	struct sigaction hangup;

	wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (wakeup < 0)
		return fail("cannot make an eventfd: %s", strerror(errno));
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGCHLD, &action, NULL);
	/* Unless under nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	/* Both show as an error from write(). */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return wakeup;
}

void signals_clear(void)
{
	eventfd_t count;

	eventfd_read(wakeup, &count);
}
