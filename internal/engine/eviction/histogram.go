package eviction

import (
	"math"
	"slices"
	"time"
)

// This file remembers how long sessions have paused, and works out from that what an idle server is
// worth. A pause has a weight, which is 1 when it begins and fades with time.

const (
	// halfLife is how soon a pause counts for half, so that habits can change.
	halfLife = 2 * time.Minute
	// The buckets grow by a fifth each, from a millisecond to nine minutes.
	buckets            = 77
	bucketsPerDoubling = 4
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

// fade is the part of a weight that is left after some time.
func fade(age time.Duration) float64 { return math.Exp2(-age.Seconds() / halfLife.Seconds()) }

// weight is that of all its pauses.
func (g *histogram) weight(now time.Time) float64 { return g.begun * fade(now.Sub(g.asOf)) }

// refresh brings the weights up to date, once they are a half-life behind.
func (g *histogram) refresh(now time.Time) {
	age := now.Sub(g.asOf)
	if age <= halfLife {
		return
	}
	factor := fade(age)
	g.begun *= factor
	for i := range g.ended {
		g.ended[i] *= factor
	}
	g.asOf = now
}

// weightOf is the weight of a pause that began at some time.
func (g *histogram) weightOf(began time.Time) float64 { return fade(g.asOf.Sub(began)) }

func (g *histogram) begin(began, now time.Time) {
	g.refresh(now)
	g.begun += g.weightOf(began)
}

// end shares a pause between its bucket and the next, since the next pause of its
// kind may be a little longer.
func (g *histogram) end(began, now time.Time) {
	g.refresh(now)
	weight := g.weightOf(began)
	first, _ := slices.BinarySearch(edges[:], now.Sub(began))
	for i := first; i < min(first+2, buckets); i++ {
		g.ended[i] += weight / 2
	}
}

// judge tries each length of time for which an idle server could be kept, and
// takes the best ratio of starts saved to time spent.
func (g *histogram) judge(idle, cost time.Duration) (v Verdict) {
	const negligible = 1e-9
	var (
		// Of the pauses that lasted as long as this one, some go on and some have ended.
		goingOn  = g.begun
		returned float64
		// spent is the time for which their servers would have been kept, from now on.
		spent float64
		// The bucket at hand spans from and to.
		from time.Duration
	)
	for i, to := range edges {
		ending := g.ended[i]
		if to > idle {
			// Only a share of the first such bucket lies ahead.
			ahead := to - max(from, idle)
			share := ahead.Seconds() / (to - from).Seconds()
			goingOn -= ending * (1 - share)
			ending *= share
			if goingOn < g.begun*negligible {
				break
			}
			returned += ending
			// A pause that ends in a bucket does so halfway through, on average.
			spent += (goingOn - ending/2) * ahead.Seconds()
			worth := returned * cost.Seconds() / spent
			if worth > v.Worth && worth > 1 && to <= MaxHold {
				v.Hold = to - idle
			}
			v.Worth = max(v.Worth, worth)
		}
		goingOn -= ending
		from = to
	}
	return v
}
