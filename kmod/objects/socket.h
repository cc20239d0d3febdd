/* SPDX-License-Identifier: GPL-2.0 */
/* A socket's addresses and state. Its file must stay open. Any context: no lock is taken. */
#ifndef OFFCPU_OBJECTS_SOCKET_H
#define OFFCPU_OBJECTS_SOCKET_H

#include <net/sock.h>

#include "collector.h"

static inline bool socket_is_inet(const struct sock *sk)
{
	return sk->sk_family == AF_INET || sk->sk_family == AF_INET6;
}

static inline bool socket_is_tcp(const struct sock *sk)
{
	return socket_is_inet(sk) && sk->sk_type == SOCK_STREAM && sk->sk_protocol == IPPROTO_TCP;
}

/* OFFCPU_FD_ACCEPTED, OFFCPU_FD_OPENED, or 0 without evidence. */
u32 socket_tcp_direction(struct sock *sk);

/* NULL if @file is no socket. */
struct sock *socket_of(const struct file *file);
/* These two take a socket that may have been freed, or NULL. They give NULL or 0 if it has no file. */
const struct inode *socket_inode(const struct sock *sk);
u32 socket_inode_number(const struct sock *sk);

/* The OFFCPU_FD_* flags that apply, given OFFCPU_FD_READ and _WRITE in @wanted. */
u32 socket_flags(struct sock *sk, u32 wanted);

/* Fills the socket's members of @out, whose flags are set, and up to @room bytes of @name. */
void socket_describe(const struct collector *collector, struct sock *sk,
		     struct offcpu_descriptor *out, char *name, u32 room);

#endif
