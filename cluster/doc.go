// Package cluster runs sessions on other machines than their host's.
//
// A [Worker] is an engine on the machine that has the files. A [Client] opens
// sessions on workers, and they are the same [lspfleet.Session] that an engine
// opens. Both dial out to a NATS server, which a [Join] names: the one in package
// hub, or a cluster of your own.
//
// docs/cluster.md shows how to run one. A host that does not import this package links no NATS.
//
// # Placement
//
// Nobody keeps a list of members. A client asks the workers for offers and uses those for 2 seconds, so a new worker
// gets sessions that much later. A worker that has sessions in a root is preferred for it, if it has a slot to spare
// and fewer sessions there than slots. Otherwise the one with the fewest sessions and queued starts for each slot is
// chosen. A session stays where it is placed, with its children.
//
// # Failures
//
// No call is sent twice. Both sides send a heartbeat each second, and give up after five silent ones, or at once when a
// message is missing. Through a restart of the hub, a client keeps its sessions on a worker unless it called that worker
// meanwhile, or five beats passed.
//
// A session whose worker is lost is placed anew, with a new ID. It goes on from its record, which the worker sends with
// each answer that changed it, and the new worker hears of the writes whose reports were lost. With no record, the next
// report and every review have the gap "lost". A session is also placed anew if BeforeWrite or BeforeCommand is answered
// after its deadline, since the worker may have looked too late. The text of a late report is in the next report's note.
//
// A client refuses a worker of another protocol version. A worker of the same version that lacks a call answers
// "unsupported", and the session goes on.
//
// # Size
//
// Long messages travel in parts, so NATS's max_payload bounds nothing. A request may have 16 MiB beside the longest
// document. Each pair of a client and a worker with sessions adds two heartbeats a second, which in a large cluster
// far outnumber the calls. A worker's metrics have its name as the attribute "worker", and its events stay with it.
//
// Memory runs out before processors do. As an estimate, which was never run: if a tenth of the sessions have a server of
// 400 MB, a worker with 128 GB serves about 3,200 sessions.
package cluster
