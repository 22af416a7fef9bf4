package check

// This file has what a check cannot make sure of.
//
//   - A server that pushes twice for one version, with no sign of work in between, is taken at its first word.
//   - A server that never answers for a file makes its check time out. Some do that for a file that their settings
//     exclude, or that takes their helper too long.
//   - A server cannot be shown a project file or another input as it was. After a change to one, the errors of files that
//     had not been checked before may be old.
//   - On Windows, a file that no server has open is not seen to change if it keeps its size and its time.
//   - An edit in a function's body can cause a warning in another file, as when it makes the function a wrapper of
//     printf. Only the verdict finds that.
//   - Many analyzers say nothing while a file does not compile. Their findings are then hidden and not resolved, so that
//     they are not new when they return.
//   - An error that is fixed on one line, and made again on an identical line, counts as moved.
//   - An error that takes the changes of two sessions may be reported to both.
