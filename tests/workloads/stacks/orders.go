// SPDX-License-Identifier: GPL-2.0

// orders JOURNAL: /order syncs the journal under a mutex, and /price asks the upstream on port 9003.
package main

import (
	"net"
	"net/http"
	"os"
	"sync"
)

var journalLock sync.Mutex
var journal *os.File

func saveOrder(http.ResponseWriter, *http.Request) {
	journalLock.Lock()
	defer journalLock.Unlock()
	journal.WriteString("order\n")
	journal.Sync()
}

func getPrice(http.ResponseWriter, *http.Request) {
	if upstream, err := net.Dial("tcp", "127.0.0.1:9003"); err == nil {
		defer upstream.Close()
		upstream.Write([]byte("?"))
		upstream.Read(make([]byte, 1))
	}
}

func main() {
	journal, _ = os.Create(os.Args[1])
	http.HandleFunc("/order", saveOrder)
	http.HandleFunc("/price", getPrice)
	http.HandleFunc("/", func(http.ResponseWriter, *http.Request) {})
	http.ListenAndServe("127.0.0.1:8082", nil)
}
