// SPDX-License-Identifier: GPL-2.0
// Sleeps in a system call, below a Go method.
package main

import "syscall"

type pool struct{ pause syscall.Timespec }

//go:noinline
func (p *pool) take() {
	for syscall.Nanosleep(&p.pause, &p.pause) == syscall.EINTR {
	}
}

func main() {
	(&pool{syscall.Timespec{Nsec: 100e6}}).take()
}
