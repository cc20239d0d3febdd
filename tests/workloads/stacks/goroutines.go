// SPDX-License-Identifier: GPL-2.0

// goroutines still|churn|crowd|leak|stuck: has goroutines that wait, until its input ends.
package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

var ledger sync.Mutex
var orders, results = make(chan int), make(chan int)
var peer net.Conn
var timedNs [2]int64

//go:noinline
func lockLedger() { ledger.Lock() }

//go:noinline
func takeOrder() { <-orders }

//go:noinline
func giveResult() { results <- 1 }

//go:noinline
func readPeer() { peer.Read(make([]byte, 1)) }

//go:noinline
func nap() { time.Sleep(time.Hour) }

//go:noinline
func descend(depth int, leaf func()) {
	if depth == 0 {
		leaf()
	} else {
		descend(depth-1, leaf)
	}
}

func deepNap() { descend(30, nap) }

func still() {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	peer, _ = net.Dial("tcp", listener.Addr().String())
	raw, _ := peer.(syscall.Conn).SyscallConn()
	raw.Control(func(fd uintptr) { fmt.Printf("objects %d %p %p %p\n", fd, &ledger, orders, listener) })
	ledger.Lock()
	go lockLedger()
	go lockLedger()
	go takeOrder()
	go giveResult()
	go readPeer()
	go deepNap()
	time.Sleep(300 * time.Millisecond)
	dump := make([]byte, 1<<20)
	os.Stdout.Write(dump[:runtime.Stack(dump, true)])
	defer runtime.KeepAlive(listener)
}

//go:noinline
func short() { time.Sleep(20 * time.Millisecond) }

//go:noinline
func long() { time.Sleep(60 * time.Millisecond) }

//go:noinline
func viaShort() { descend(3, short) }

//go:noinline
func viaLong() { descend(9, long) }

// Each one ends after a round, so that stacks and g's are used again.
func round() {
	for i, way := range []func(){viaShort, viaLong} {
		begin := time.Now()
		way()
		atomic.AddInt64(&timedNs[i], int64(time.Since(begin)))
	}
	go round()
}

func main() {
	switch os.Args[1] {
	case "still":
		still()
	case "churn":
		for i := 0; i < 500; i++ {
			time.Sleep(100 * time.Microsecond)
			go round()
		}
	case "crowd":
		for i := 0; i < 10000; i++ {
			go takeOrder()
		}
		go round()
	case "leak":
		go func() {
			for range time.Tick(10 * time.Millisecond) {
				go giveResult()
			}
		}()
	case "stuck":
		ledger.Lock()
		for i := 0; i < 7; i++ {
			go lockLedger()
		}
	}
	fmt.Println("ready")
	io.ReadAll(os.Stdin)
	fmt.Println("timed", timedNs[0], timedNs[1])
}
