package server

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const headroom = 64 << 20

// TuneGC lets the heap grow by 64 MiB or by half between collections, whichever is more. Go's default of doubling would
// collect a small heap many times a second, and let a large one take twice its size. GOGC, if set, is left alone.
func TuneGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	const leastHeap = 4 << 20
	debug.SetGCPercent(max(50, int(100*headroom/max(live[0].Value.Uint64(), leastHeap))))
	runtime.AddCleanup(new([32]byte), func(struct{}) { TuneGC() }, struct{}{})
}
