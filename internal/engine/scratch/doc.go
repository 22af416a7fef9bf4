package scratch

// This file has the life of a scratch, and the stored form of a template.
//
// A session's scratch outlives its servers, so that the next start finds its caches, and is removed with the session. On
// Unix, a live host's scratch is locked, and the next engine removes that of a killed one.
//
// On a full disk a program may blame the code for a write that failed. So an answer is dropped if the disk was nearly
// full before or during the work on it. Only free space and inodes are looked at, so a user's own quota may go unseen.
//
// With fleet.cache_dir, a template is kept as NAME.template.zip, and a repository's as NAME@HASH@COMMIT.template.zip. The
// archive's comment holds the format's version, 1, and two hashes. One is of the server's program and the operator's
// args, env and run_workspace_code, so that other keys can change without losing the template. The other is of the file
// names. An archive with another comment or a bad checksum is ignored. One whose first hash also covers the options, as
// the first release wrote it, is still used.
//
// A repository's template serves its worktrees, in sessions with the same protected paths. It is renewed after a week,
// and removed after 30 days. All together take at most 2 GB, and the oldest go first.
