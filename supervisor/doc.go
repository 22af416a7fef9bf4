package supervisor

// This file says what stops a server, and why the actors are built as they are.
//
// # Stop and discard
//
//   - A crash, an end of output, a bad frame or response, a passed limit, an error reply or a panic discards the server.
//     The caller gets the cause, and the end of its standard error.
//   - So does a call that is cancelled once a server has it, even a starting one, and a query whose context passes its
//     deadline. Other calls there get "discarded", and a check stays pending.
//   - So does a time-out, unless the program is visibly at work.
//   - So does a secret that was written or replaced. A call that finds this out before it is sent goes to a new server.
//   - Bad arguments, an unsupported action, leaving the queue, navigation that finds nothing, and a failed question about
//     quick fixes discard nothing.
//   - Nor does a write's wait that runs out, a deadline of a write or a review, or a hook that hangs up. The work goes
//     on, and a later report has its answer. A review that is cancelled does discard its checker's run.
//   - ContentModified, and ServerCancelled with retrigger, are asked again up to max_reasks times, within the same
//     deadline.
//   - A checker's run is discarded if it fails, passes a limit, is cancelled, or its files change.
//   - The action stop, Invalidate, eviction and Close send shutdown and exit, wait briefly, and then end the tree.
//   - A supervisor that panics closes its session and that one's children.
//
// Cleanup hangs on contexts, and not on an actor's handlers, which a panic could skip. Callers wait on buffered channels
// and on the end of the actor, since protoactor's futures and receive time-outs have data races, and a stopped actor
// drops its messages silently.
//
// # Waiting
//
// Actors never block. So a session's idle actor runs on the goroutine that sends to it, and a message wakes no thread.
// The fleet serves all sessions and has a goroutine of its own, and what comes to a session from outside is left in its
// inbox: no caller does another session's work. A server's reader waits for each message to be handled before it reads
// the next, so a flood fills the pipe and not a mailbox.
//
// No actor polls or watches. Outside them, only what the system gives no event for is polled, such as a write that a
// shared disk shows late, or the memory and pace of a program at work.
//
// # Runs ahead
//
// A checker runs ahead once its session has made no call for a second, if no server's error stands. It has low priority,
// takes only a free slot, and gives that up to any start that waits. Once a call waits for it, it gets its full priority.
