package blame

// This file has what blame cannot know.
//
//   - A commit is the session's if it appeared while that was at work, is dated no earlier, and was not fetched under
//     another committer's address. Git's log of HEAD is not read, so a commit that an agent dates in the past passes for
//     somebody else's.
//   - Up to eight changes by others are kept apart between two verdicts, and four handed commits. Older changes are
//     merged, line by line, into the state that the session began with. An error that takes both such a change and the
//     session's is then the session's.
//   - A git stash apply that only deletes files cannot be told from the session's own deletion, and is the session's.
//   - An error that somebody else removed, and that the session brings back, counts as handed only if a verdict saw it or
//     a handed commit has it.
//   - If somebody else commits an error of the session's, which it removes before its turn ends, that commit later counts
//     as handed with the error.
//   - If the session narrows a sparse checkout, the files that leave count as deleted by it.
//   - A changed symbolic link has no earlier text, so its errors may be old.
//   - The sessions of one root must be resumed together. If one that was at work there is missing, what changed meanwhile
//     has no known author.
//   - A server is shown only one earlier state. So a write's report, and a language with no checker, follow these rules
//     only as far as one state can.
//
// TestWalksEndEachTurnRightly in test/command holds the rules against a model, under random edits, Git commands, lost
// events and killed daemons.
