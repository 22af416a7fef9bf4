package eviction

import (
	"math"
	"slices"
	"time"
)

const (
	// halfLife is how soon a pause counts for half, so that habits can change.
	halfLife = 2 * time.Minute
	// The buckets grow by a fifth each, from a millisecond to nine minutes.
	buckets, bucketsPerDoubling = 77, 4
)

// edges are the upper ends of the buckets.
var edges = func() (e [buckets]time.Duration) {
	for i := range e {
		e[i] = time.Duration(float64(time.Millisecond) * math.Exp2(float64(i)/bucketsPerDoubling))
	}
	return e
}()

// A histogram counts pauses by their length. Those that have begun and not ended
// are longer than any bucket.
type histogram struct {
	begun float64
	ended [buckets]float64
	// The counts are weights as of this time.
	asOf time.Time
}

func fade(age time.Duration) float64 { return math.Exp2(-age.Seconds() / halfLife.Seconds()) }

// weight is that of all its pauses.
func (g *histogram) weight(now time.Time) float64 { return g.begun * fade(now.Sub(g.asOf)) }

// weigh returns the weight of a pause that began at some time.
func (g *histogram) weigh(began, now time.Time) float64 {
	if age := now.Sub(g.asOf); age > halfLife {
		factor := fade(age)
		g.begun, g.asOf = g.begun*factor, now
		for i := range g.ended {
			g.ended[i] *= factor
		}
	}
	return fade(g.asOf.Sub(began))
}

func (g *histogram) begin(began, now time.Time) {
	weight := g.weigh(began, now)
	g.begun += weight
}

// end shares a pause between its bucket and the next, since the next pause of its
// kind may be a little longer.
func (g *histogram) end(began, now time.Time) {
	weight := g.weigh(began, now)
	first, _ := slices.BinarySearch(edges[:], now.Sub(began))
	for i := first; i < min(first+2, buckets); i++ {
		g.ended[i] += weight / 2
	}
}

// judge tries each length of time for which an idle server could be kept, and
// takes the best ratio of starts saved to time spent.
func (g *histogram) judge(idle, cost time.Duration) (v Verdict) {
	// Of the pauses that lasted as long as this one, left go on, and back have ended.
	left, back, spent := g.begun, 0.0, 0.0
	var from time.Duration
	for i, to := range edges {
		ending := g.ended[i]
		if to > idle {
			ahead := to - max(from, idle)
			share := ahead.Seconds() / (to - from).Seconds()
			left, ending = left-ending*(1-share), ending*share
			if left < g.begun*1e-9 {
				break
			}
			back, spent = back+ending, spent+(left-ending/2)*ahead.Seconds()
			worth := back * cost.Seconds() / spent
			if worth > v.Worth && worth > 1 && to <= MaxHold {
				v.Hold = to - idle
			}
			v.Worth = max(v.Worth, worth)
		}
		left, from = left-ending, to
	}
	return v
}
