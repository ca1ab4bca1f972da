package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollections lets 64 MiB of garbage gather, as the framework makes much of it on a small heap.
// A large heap grows by half, where it would double by default. Go has no setting for that,
// so this sets the percentage again after each collection.
func paceCollections() {
	const headroom, smallestHeap, leastPercent = 64 << 20, 4 << 20, 50
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := int(100 * headroom / max(live[0].Value.Uint64(), smallestHeap))
	debug.SetGCPercent(max(percent, leastPercent))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollections() }, struct{}{})
}
