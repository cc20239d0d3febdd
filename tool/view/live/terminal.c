// SPDX-License-Identifier: GPL-2.0
/*
 * ncurses is not safe in a signal handler, and a signal may come to another thread. So the handlers
 * restore the terminal with two system calls, and all else happens when the next key is read.
 */
#include "view/live/terminal.h"

#ifdef HAVE_NCURSES

#include <curses.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "util/terminal.h"
#include "util/text.h"

/* This header comes last, because it defines macros such as "columns". */
#include <term.h>

#define ESCAPE_MS 25

static const int endings[] = { SIGINT, SIGTERM, SIGHUP,	 SIGQUIT, SIGABRT, SIGSEGV, SIGBUS,
			       SIGFPE, SIGILL,	SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU };

static struct {
	SCREEN *screen;
	struct termios modes;
	char reset[256];
	struct sigaction earlier[ARRAY_SIZE(endings)];
	bool is_restored;
	bool wants_stop;
	bool has_colour;
	bool has_utf8;
	locale_t locale;
} terminal;

int terminal_check(void)
{
	int problem;
	bool can_move;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return fail(
			"--live needs a terminal; over ssh, add -t; for a file or a pipe, use --interval 1s --format report");
	if (setupterm(NULL, STDOUT_FILENO, &problem) == ERR)
		return fail("--live does not know the terminal '%s'; try TERM=xterm",
			    getenv("TERM") ?: "");
	can_move = tigetstr("cup");
	del_curterm(cur_term);
	return can_move ? 0 :
			  fail("--live cannot move the cursor of the terminal '%s'; try TERM=xterm",
			       getenv("TERM"));
}

static bool is_open(void)
{
	return terminal.screen && !__atomic_load_n(&terminal.is_restored, __ATOMIC_SEQ_CST);
}

static void restore(void)
{
	if (!terminal.screen || __atomic_exchange_n(&terminal.is_restored, true, __ATOMIC_SEQ_CST))
		return;
	if (write(STDOUT_FILENO, terminal.reset, strlen(terminal.reset)) >= 0)
		tcsetattr(STDIN_FILENO, TCSANOW, &terminal.modes);
}

static void on_ending(int number, siginfo_t *info, void *context)
{
	const struct sigaction *earlier = terminal.earlier;
	int saved = errno;

	while (endings[earlier - terminal.earlier] != number)
		earlier++;
	restore();
	if (earlier->sa_flags & SA_SIGINFO) {
		earlier->sa_sigaction(number, info, context);
	} else if (earlier->sa_handler != SIG_DFL) {
		earlier->sa_handler(number);
	} else {
		signal(number, SIG_DFL);
		raise(number);
	}
	errno = saved;
}

static void on_stop(int number)
{
	__atomic_store_n(&terminal.wants_stop, true, __ATOMIC_SEQ_CST);
}

static void catch_signals(void)
{
	struct sigaction action = { .sa_sigaction = on_ending,
				    .sa_flags = SA_RESTART | SA_SIGINFO };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(endings); i++)
		if (!sigaction(endings[i], NULL, &terminal.earlier[i]) &&
		    terminal.earlier[i].sa_handler != SIG_IGN)
			sigaction(endings[i], &action, NULL);
	signal(SIGTSTP, on_stop);
	/* ncurses' own handler would interrupt the system calls of the thread that drains. */
	signal(SIGWINCH, SIG_DFL);
	atexit(restore);
}

static int add_to_reset(int byte)
{
	size_t size = strlen(terminal.reset);

	if (size + 1 < sizeof(terminal.reset))
		terminal.reset[size] = (char)byte;
	return byte;
}

/* The process keeps its own locale, which decides how patterns match. */
static locale_t enter_locale(void)
{
	return uselocale(terminal.locale);
}

void terminal_open(void)
{
	static const char *const resets[] = { "sgr0", "rmkx", "cnorm", "rmcup" };
	locale_t before;
	size_t i;

	tcgetattr(STDIN_FILENO, &terminal.modes);
	terminal.locale = newlocale(LC_CTYPE_MASK, "", NULL);
	before = enter_locale();
	terminal.has_utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");
	terminal.screen = newterm(NULL, stdout, stdin);
	uselocale(before);
	if (!terminal.screen)
		return;
	for (i = 0; i < ARRAY_SIZE(resets); i++)
		if (tigetstr((char *)resets[i]))
			tputs(tigetstr((char *)resets[i]), 1, add_to_reset);
	/* ncurses goes by the locale of the process, and would take each byte for a character. */
	use_legacy_coding(0);
	catch_signals();
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_MS);
	terminal.has_colour = terminal_has_colour(STDOUT_FILENO) && has_colors() &&
			      start_color() == OK && use_default_colors() == OK;
}

void terminal_close(void)
{
	if (!terminal.screen)
		return;
	if (is_open())
		endwin();
	/*
	 * Otherwise a signal handler has restored the terminal, perhaps in the middle of a frame.
	 */
	else
		tcsetattr(STDIN_FILENO, TCSANOW, &terminal.modes);
	__atomic_store_n(&terminal.is_restored, true, __ATOMIC_SEQ_CST);
}

static bool follow_size(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_row || !size.ws_col ||
	    !is_term_resized(size.ws_row, size.ws_col))
		return false;
	resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
	return true;
}

static int translate(int key)
{
	static const int keys[][2] = {
		{ ERR, TERMINAL_NO_KEY },	   { KEY_UP, TERMINAL_UP },
		{ KEY_DOWN, TERMINAL_DOWN },	   { KEY_LEFT, TERMINAL_LEFT },
		{ KEY_RIGHT, TERMINAL_RIGHT },	   { KEY_PPAGE, TERMINAL_PAGE_UP },
		{ KEY_NPAGE, TERMINAL_PAGE_DOWN }, { KEY_HOME, TERMINAL_HOME },
		{ KEY_END, TERMINAL_END },	   { KEY_ENTER, TERMINAL_ENTER },
		{ '\n', TERMINAL_ENTER },	   { '\r', TERMINAL_ENTER },
		{ KEY_BACKSPACE, TERMINAL_BACK },  { '\b', TERMINAL_BACK },
		{ 0x7f, TERMINAL_BACK },	   { '\033', TERMINAL_ESCAPE },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i][0] == key)
			return keys[i][1];
	if (key != '\f')
		return key;
	clearok(curscr, true);
	return TERMINAL_REDRAW;
}

int terminal_next_key(void)
{
	locale_t before;
	int key;

	if (!is_open())
		return TERMINAL_NO_KEY;
	if (__atomic_exchange_n(&terminal.wants_stop, false, __ATOMIC_SEQ_CST)) {
		endwin();
		raise(SIGSTOP);
		return TERMINAL_REDRAW;
	}
	before = enter_locale();
	key = follow_size() ? TERMINAL_REDRAW : translate(getch());
	uselocale(before);
	return key;
}

unsigned int terminal_rows(void)
{
	return is_open() ? LINES : 0;
}

unsigned int terminal_columns(void)
{
	return is_open() ? COLS : 0;
}

void terminal_begin_frame(void)
{
	if (is_open())
		erase();
}

/* The nearest of the 216 colours that lie in a cube, or else of the first eight. */
static short nearest_colour(uint32_t rgb)
{
	unsigned int red = rgb >> 16, green = rgb >> 8 & 0xff, blue = rgb & 0xff;
	unsigned int middle = (red + green + blue) / 3;

	if (COLORS < 256)
		return (short)((red >= middle) | (green >= middle) << 1 | (blue >= middle) << 2);
	/* A step darker, so that it shows on a white background too. */
	return (short)(16 + 36 * (red * 5 / 256) + 6 * (green * 5 / 256) + blue * 5 / 256);
}

static attr_t attributes_of(uint32_t ink)
{
	attr_t result = (ink & INK_BOLD ? A_BOLD : 0) | (ink & INK_FAINT ? A_DIM : 0) |
			(ink & INK_REVERSE ? A_REVERSE : 0);
	short colour = nearest_colour(ink & INK_COLOUR);

	if (!terminal.has_colour || !(ink & INK_COLOUR) || init_pair(colour, colour, -1) == ERR)
		return result;
	return result | COLOR_PAIR(colour);
}

/* Bars keep their heights, and any other character beyond ASCII becomes "?". */
static void make_ascii(struct buffer *text)
{
	static const char bars[] = "_.,-=+*#";
	const unsigned char *from = (unsigned char *)buffer_string(text);

	for (text->size = 0; *from; from++) {
		if (from[0] == 0xe2 && from[1] == 0x96 && from[2] > 0x80 && from[2] <= 0x88)
			text->data[text->size++] = bars[from[2] - 0x81];
		else if (*from < 0x80 || *from >= 0xc0)
			text->data[text->size++] = (char)(*from < 0x80 ? *from : '?');
	}
}

unsigned int terminal_put(unsigned int row, unsigned int column, unsigned int width, uint32_t ink,
			  const char *text)
{
	struct buffer plain = { 0 };
	size_t used, size;
	locale_t before;

	if (row >= terminal_rows() || column >= terminal_columns())
		return column;
	used = min_u64(width, terminal_columns() - column);
	add_plain(&plain, text, "");
	if (!terminal.has_utf8)
		make_ascii(&plain);
	size = text_fit(buffer_string(&plain), &used);
	before = enter_locale();
	attrset(attributes_of(ink));
	mvaddnstr(row, column, plain.data, size);
	uselocale(before);
	buffer_deinit(&plain);
	return column + used;
}

void terminal_end_frame(void)
{
	locale_t before = enter_locale();

	if (is_open())
		refresh();
	uselocale(before);
}

#endif
