package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollections lets 48 MiB of garbage gather, as the framework makes much of it on a small heap.
// A large heap grows by a third, where it would double by default. Go has no setting for that,
// so this sets the percentage again after each collection.
func paceCollections() {
	const headroom, smallestHeap, leastPercent = 48 << 20, 4 << 20, 33
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := int(100 * headroom / max(live[0].Value.Uint64(), smallestHeap))
	debug.SetGCPercent(max(percent, leastPercent))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollections() }, struct{}{})
}
