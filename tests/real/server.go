// SPDX-License-Identifier: GPL-2.0
// A web server on the loopback whose requests take a lock, write a file and sleep.
package main

import (
	"log"
	"net/http"
	"os"
	"sync"
	"syscall"
)

var lock sync.Mutex

func handle(out http.ResponseWriter, request *http.Request) {
	lock.Lock()
	err := os.WriteFile("/tmp/last", []byte(request.URL.Path), 0o600)
	lock.Unlock()
	if err != nil {
		log.Fatal(err)
	}
	syscall.Nanosleep(&syscall.Timespec{Nsec: 5e6}, nil)
	out.Write(make([]byte, 4096))
}

func main() {
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", http.HandlerFunc(handle)))
}
