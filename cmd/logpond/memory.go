package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// usualMemory is what the Go runtime may take, however little of it is live.
const usualMemory = 180 << 20

// holdMemory keeps a large heap from doubling between collections, unless the user has set a limit.
func holdMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		followHeap(struct{}{})
	}
}

// followHeap sets the limit anew after each collection, and so costs an idle process nothing.
// A fixed limit would keep the garbage collector busy over a large catalog or merge.
func followHeap(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(usualMemory, int64(live[0].Value.Uint64()+live[1].Value.Uint64())*3/2))
	runtime.AddCleanup(new(*byte), followHeap, struct{}{}) // garbage, which the next collection finds
}
