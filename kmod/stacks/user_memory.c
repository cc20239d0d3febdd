// SPDX-License-Identifier: GPL-2.0
/*
 * NUMA balancing takes the rights to a page away, so that the next access faults and shows from which
 * node it is used. A sleeper has not touched its stack since. So such a page is looked up in the page table,
 * and read through the kernel's own mapping of all memory. The hint stays for the thread's own access.
 *
 * With interrupts off no page table is freed, which get_user_pages_fast() relies on too. The page can
 * be moved and reused meanwhile, so what is read counts only if its entry is the same afterwards.
 */
#include <linux/mm.h>

#include "compat/page_table.h"
#include "core/peek.h"
#include "user_memory.h"

/* On the stack, because the reader can see the ring, and must never see a page that was reused. */
#define PART_SIZE 256UL

struct mapped_page {
	unsigned long pfn;
	bool is_hinted;
};

static bool find_page(unsigned long address, struct mapped_page *page)
{
	pmd_t pmd;
	pte_t pte;

	if (!current->mm || address >= TASK_SIZE || !compat_read_pmd(current->mm, address, &pmd))
		return false;
	if (pmd_trans_huge(pmd)) {
		page->pfn = pmd_pfn(pmd) + ((address & ~PMD_MASK) >> PAGE_SHIFT);
		page->is_hinted = compat_pmd_is_hinted(pmd);
		return pfn_valid(page->pfn);
	}
	/* EL7's pmd_bad() lets any entry without rights pass, also that of another kind of huge page. */
	if (pmd_bad(pmd) || compat_pmd_is_hinted(pmd))
		return false;
	pte = READ_ONCE(*pte_offset_kernel(&pmd, address));
	page->pfn = pte_pfn(pte);
	page->is_hinted = compat_pte_is_hinted(pte);
	return pte_present(pte) && !pte_special(pte) && pfn_valid(page->pfn);
}

bool user_page_is_ram(unsigned long address)
{
	struct mapped_page page;

	return find_page(address, &page);
}

/* @size bytes within one page, and at most PART_SIZE. */
static bool copy_part(void *to, unsigned long from, unsigned long size)
{
	struct mapped_page before, after;
	u8 part[PART_SIZE];

	if (!find_page(from, &before) || !before.is_hinted ||
	    !peek(part, __va(before.pfn << PAGE_SHIFT) + offset_in_page(from), size))
		return false;
	/* A move changes the entry before it frees the page. */
	smp_rmb();
	if (!find_page(from, &after) || after.pfn != before.pfn)
		return false;
	memcpy(to, part, size);
	return true;
}

/* Another thread's access can end the hint at any time, so each part tries both ways. */
noinline unsigned long user_copy_hinted(void *to, unsigned long from, unsigned long size)
{
	unsigned long done, step;

	for (done = 0; done < size && irqs_disabled(); done += step) {
		step = min(size - done, PART_SIZE - (from + done) % PART_SIZE);
		if (!copy_part(to + done, from + done, step) &&
		    arch_copy_user(to + done, from + done, step) != step)
			break;
	}
	return done;
}

/* A page at a time: the one after the string's end may be missing, or be a device's. */
unsigned long user_copy_string(char *to, unsigned long from, unsigned long size)
{
	unsigned long length = 0, part, found;

	while (length < size) {
		part = min(size - length, PAGE_SIZE - offset_in_page(from + length));
		if (user_copy(to + length, from + length, part) != part)
			return 0;
		found = strnlen(to + length, part);
		length += found;
		if (found < part)
			break;
	}
	return length;
}
