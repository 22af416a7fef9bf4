package server

// This file has the servers' limits.
//
//   - A file in two projects is checked with the first alone. That is a gap if the second has stricter options.
//   - A file that only projects in other folders include or import is judged by one of those, which may depend on what is
//     loaded.
//   - Like tsc, they check only the syntax of a file with @ts-nocheck, and of JavaScript without checkJs. Such a file
//     counts as checked.
//   - With run_workspace_code, one process has one version of tsserver: that of most packages.
//   - Svelte's two servers read each other's files from the disk, and so cannot be shown a baseline of those. An error
//     that crosses between a script and a component may be old, unless its file was checked before.
//   - A missing type can cause an error of any kind, so some errors remain until the packages are installed.
//   - On Windows, checking a tsconfig.json takes the right to make symbolic links, as Developer Mode gives. Without it,
//     that file is unavailable.
