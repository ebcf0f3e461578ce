package console

import (
	"time"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// A chart is stacked bars in a box that is one unit wide for each period, and 100 high.
type chart struct {
	App, Tool        string
	Allowed, Refused int64
	// Top is the count at the top of the box, and Half that at its middle.
	Top, Half int64
	Width     int
	// Times label the start, the middle and the end.
	Times [3]string
	Bars  []bar
}

type bar struct {
	X                            float64
	Time                         string
	Allowed, Refused             int64
	AllowedTop, RefusedTop       float64
	AllowedHeight, RefusedHeight float64
}

func draw(counts *icev1.CallCounts, start time.Time, period time.Duration) chart {
	c := chart{App: counts.App, Tool: counts.Tool, Width: len(counts.Allowed)}
	at := func(i int) string { return start.Add(time.Duration(i) * period).Format("2 Jan 15:04") }
	var peak int64
	for i, allowed := range counts.Allowed {
		peak = max(peak, allowed+counts.Refused[i])
	}
	c.Half = roundUp((peak + 1) / 2)
	c.Top, c.Times = 2*c.Half, [3]string{at(0), at(c.Width / 2), at(c.Width)}
	height := func(n int64) float64 { return 100 * float64(n) / float64(c.Top) }
	for i, allowed := range counts.Allowed {
		if refused := counts.Refused[i]; allowed+refused > 0 {
			c.Allowed, c.Refused = c.Allowed+allowed, c.Refused+refused
			c.Bars = append(c.Bars, bar{
				X: float64(i) + 0.1, Time: at(i), Allowed: allowed, Refused: refused,
				AllowedTop: 100 - height(allowed), AllowedHeight: height(allowed), RefusedTop: 100 - height(allowed+refused), RefusedHeight: height(refused),
			})
		}
	}
	return c
}

// roundUp gives the least positive number, not below n, that is a digit followed by zeros.
func roundUp(n int64) int64 {
	unit := int64(1)
	for unit*10 < n {
		unit *= 10
	}
	return max(1, (n+unit-1)/unit*unit)
}
