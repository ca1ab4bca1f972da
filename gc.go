package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// collectAboveAFloor lets the heap reach 64 MiB before a collection, as the framework makes much
// garbage on a small one. A larger heap only doubles, as by default. Go has no setting for
// such a floor, so this sets the percentage again after each collection.
func collectAboveAFloor() {
	const floor, defaultFloor = 64 << 20, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(100, int(100*floor/max(live[0].Value.Uint64(), defaultFloor))-100))
	runtime.AddCleanup(new(*byte), func(struct{}) { collectAboveAFloor() }, struct{}{})
}
