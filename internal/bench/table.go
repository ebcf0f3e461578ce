package main

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ice-develop/ice/internal/names"
)

const none = "–"

var columns = []string{
	"Row", "Callers", "Side", "ops/s", "Spread", "ICE ÷ this", "p50 ms", "p99 ms", "Ops",
	"Client CPU ms", "Server CPU ms", "PostgreSQL CPU ms", "Server RSS MiB",
}

func setting(o options) string {
	return fmt.Sprintf("%s. Median of %s of %s. %s, %s/%s, %s.", o.scale, names.Count(o.rounds, "round"), o.duration,
		names.Count(runtime.NumCPU(), "core"), runtime.GOOS, runtime.GOARCH, runtime.Version())
}

// table writes Markdown, with a line for each side.
func table(results []result) string {
	lines := []string{line(columns...), "|---|--:|---|" + strings.Repeat("--:|", len(columns)-3) + "\n"}
	for _, result := range results {
		ice := result.sides[0]
		lines = append(lines, ice.line(result.row, strconv.Itoa(result.callers), ""))
		for _, other := range result.sides[1:] {
			lines = append(lines, other.line("", "", "**"+figure(median(ice, rateOf)/median(other, rateOf))+"×**"))
		}
	}
	return strings.Join(lines, "")
}

func (s series) line(row, callers, ratio string) string {
	ms := func(of func(sample) time.Duration) string { return figure(median(s, of).Seconds() * 1000) }
	return line(row, callers, s.name, figure(median(s, rateOf)), fmt.Sprintf("%.0f%%", 100*s.spread()), ratio,
		ms(func(s sample) time.Duration { return s.p50 }),
		ms(func(s sample) time.Duration { return s.p99 }),
		strconv.Itoa(median(s, func(s sample) int { return s.operations })),
		ms(func(s sample) time.Duration { return s.client }),
		ms(func(s sample) time.Duration { return s.server }),
		ms(func(s sample) time.Duration { return s.database }),
		figure(float64(median(s, func(s sample) int64 { return s.rss }))/(1<<20)),
	)
}

func line(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// figure keeps three significant digits, and all whole ones. Zero means that nothing was measured.
func figure(value float64) string {
	if value <= 0 {
		return none
	}
	decimals := 2 - int(math.Floor(math.Log10(value)))
	return strconv.FormatFloat(value, 'f', min(max(decimals, 0), 4), 64)
}

func rateOf(s sample) float64 { return s.rate }

// spread is the gap between the fastest round and the slowest, as a share of the median.
func (s series) spread() float64 {
	rates := values(s, rateOf)
	return (slices.Max(rates) - slices.Min(rates)) / percentile(rates, 50)
}

func median[T cmp.Ordered](s series, of func(sample) T) T { return percentile(values(s, of), 50) }

func values[T any](s series, of func(sample) T) (all []T) {
	for _, sample := range s.samples {
		all = append(all, of(sample))
	}
	return all
}

// percentile is the least value that p percent of the values do not exceed. It sorts them.
func percentile[T cmp.Ordered](values []T, p int) T {
	slices.Sort(values)
	return values[(len(values)*p+99)/100-1]
}
