// SPDX-License-Identifier: GPL-2.0
// A web server whose paths /slow and /quick each ask an upstream.
package main

import (
	"log"
	"net"
	"net/http"
)

func ask(address string) http.HandlerFunc {
	return func(out http.ResponseWriter, _ *http.Request) {
		upstream, err := net.Dial("tcp", address)
		if err != nil {
			log.Fatal(err)
		}
		defer upstream.Close()
		upstream.Write([]byte("?"))
		upstream.Read(make([]byte, 1))
	}
}

func main() {
	http.Handle("/slow", ask("127.0.0.1:9003"))
	http.Handle("/", ask("127.0.0.1:5432"))
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
