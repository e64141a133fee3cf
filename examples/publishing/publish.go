// Publishes an event with retries. Set HOOKLINE_URL, and HOOKLINE_KEY to a workspace's key with the scope publish.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math/rand"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

const tries = 6

var client = &http.Client{
	Timeout: 30 * time.Second,
	// Following a redirect would turn the publish into a GET, which stores nothing.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// publish gives the event's id. Every try has the same key, so the event is stored once.
func publish(eventType string, data any, idempotencyKey string) (string, error) {
	body, err := json.Marshal(map[string]any{"type": eventType, "data": data, "idempotency_key": idempotencyKey})
	if err != nil {
		return "", err
	}
	url := strings.TrimRight(os.Getenv("HOOKLINE_URL"), "/") + "/api/v1/events"
	for tried := 1; ; tried++ {
		request, err := http.NewRequest("POST", url, bytes.NewReader(body))
		if err != nil {
			return "", err
		}
		request.Header.Set("Authorization", "Bearer "+os.Getenv("HOOKLINE_KEY"))
		request.Header.Set("Content-Type", "application/json")
		var answer []byte
		response, err := client.Do(request)
		if err == nil {
			answer, err = io.ReadAll(response.Body)
			response.Body.Close()
		}
		wait := 125 * time.Millisecond << tried
		if err == nil {
			var receipt struct{ ID string }
			if response.StatusCode < 300 && json.Unmarshal(answer, &receipt) == nil && receipt.ID != "" {
				return receipt.ID, nil
			}
			err = fmt.Errorf("Hookline answered %d: %s", response.StatusCode, answer)
			if response.StatusCode != 429 && response.StatusCode < 500 {
				return "", err
			}
			seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
			if asked := time.Duration(seconds) * time.Second; asked > wait {
				wait = asked
			}
		}
		if tried == tries {
			return "", err
		}
		log.Printf("%v; trying again in %g s", err, wait.Seconds())
		time.Sleep(wait + time.Duration(rand.Int63n(int64(wait/4))))
	}
}

func main() {
	// The key comes from your own record, so it is the same after a crash too.
	id, err := publish("invoice.paid", map[string]string{"invoice": "inv_42", "amount": "49.00"}, "inv_42:paid")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(id)
}
