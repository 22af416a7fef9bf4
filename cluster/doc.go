// Package cluster runs sessions on other machines than their host's.
//
// A [Worker] is an engine on the machine that has the files. A [Client] opens
// sessions on workers, and they are the same [lspfleet.Session] that an engine
// opens. Both dial out to a NATS server, which a [Join] names: the one in package
// hub, or a cluster of your own.
//
// See docs/cluster.md.
package cluster
