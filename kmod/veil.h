/* SPDX-License-Identifier: GPL-2.0 */
/* Stands tokens in for kernel addresses, so that a user gets their names and no more. */
#ifndef OFFCPU_VEIL_H
#define OFFCPU_VEIL_H

#include <linux/types.h>

struct veil;

struct veil *veil_create(void);
void veil_destroy(struct veil *veil);

/* Replaces each address by its token, or by 0 if the table is full. Interrupts are off. */
void veil_cover(struct veil *veil, unsigned long *addresses, unsigned int count);
/* The address behind a token, or behind the number before one. 0 for any other. */
unsigned long veil_lift(const struct veil *veil, u64 token);

#endif
