package server

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const leastHeadroom, roomyHeap = 64 << 20, 340 << 20

// TuneGC lets the heap triple between collections while it stays within 340 MiB, and always grow by 64 MiB or by half. Go's default
// of doubling would mark the snapshots too often, and let a large heap take twice its size. GOGC, if set, is left alone.
func TuneGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	const leastHeap = 4 << 20
	live := max(int(sample[0].Value.Uint64()), leastHeap)
	headroom := max(leastHeadroom, live/2, min(2*live, roomyHeap-live))
	debug.SetGCPercent(100 * headroom / live)
	runtime.AddCleanup(new([32]byte), func(struct{}) { TuneGC() }, struct{}{})
}
