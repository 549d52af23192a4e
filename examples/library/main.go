// Command library is a shop's own service with an agent inside. The agent's
// tools are Go functions on the shop's database, and werk's journal lives in
// that same database.
//
//	go run ./examples/library
//	curl -d 'Refund order 1001, it arrived broken.' localhost:8080/ask
//	curl -X POST localhost:8080/requests/REQUEST/approve
package main

import (
	"context"
	"log"
	"net/http"
	"time"

	"github.com/werk/werk/model/anthropic"
)

func main() {
	service, err := open(context.Background(), "shop.db", anthropic.New("claude-sonnet-5-6"))
	if err != nil {
		log.Fatal(err)
	}
	go service.carryOn(context.Background())
	server := http.Server{Addr: "127.0.0.1:8080", Handler: service.routes(), ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
