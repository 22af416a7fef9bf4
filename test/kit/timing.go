package kit

import (
	"slices"
	"time"
)

// Timed says how long run takes.
func Timed(run func()) time.Duration {
	began := time.Now()
	run()
	return time.Since(began)
}

// MedianMillis is the median of times, in milliseconds.
func MedianMillis(times []time.Duration) float64 { return Percentile(times, 0.5).Seconds() * 1000 }

// Percentile returns the value that a share of the samples, from 0 to 1, do not
// exceed.
func Percentile[T ~int64 | ~float64](samples []T, share float64) T {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[min(len(sorted)-1, int(share*float64(len(sorted))))]
}
