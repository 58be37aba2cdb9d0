package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"
)

// BenchmarkServeWhileTuning has 200 clients read pages and the API with no pause,
// while another process tunes into the same catalog. An operation is one tune.
// Any failed request or tune fails the benchmark.
func BenchmarkServeWhileTuning(b *testing.B) {
	const clients = 200
	f := newServedFolder(b)
	url := f.serve()
	paths := []string{"/api/v1/prompts/tickets", "/api/v1/prompts/tickets@1", "/api/v1/prompts/tickets/history", "/api/v1/prompts", "/", "/prompts/tickets", "/runs", "/runs/tickets"}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	defer client.CloseIdleConnections()

	reading, stop := context.WithCancel(b.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()
	waits := make([][]time.Duration, clients)
	for i := range clients {
		readers.Go(func() {
			for n := i; reading.Err() == nil; n++ {
				start, path := time.Now(), paths[n%len(paths)]
				if resp, body, err := fetch(client, "GET", url+path, ""); err != nil || resp.StatusCode != http.StatusOK {
					b.Errorf("GET %s: %v %s", path, err, body)
					return
				}
				waits[i] = append(waits[i], time.Since(start))
			}
		})
	}
	for seed := 1; b.Loop(); seed++ {
		f.json("tune", "tickets.csv", "--model", "test", "--max-iterations", "3", "--prompt", fmt.Sprint("Sort the ticket, try ", seed))
	}
	stop()
	readers.Wait()
	if all := slices.Sorted(slices.Values(slices.Concat(waits...))); len(all) > 0 {
		b.ReportMetric(float64(len(all))/b.Elapsed().Seconds(), "requests/s")
		b.ReportMetric(all[len(all)/2].Seconds()*1000, "median-ms")
		b.ReportMetric(all[len(all)*99/100].Seconds()*1000, "p99-ms")
	}
}
