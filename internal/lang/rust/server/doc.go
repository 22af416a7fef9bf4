package server

// This file has rust-analyzer's limits. It gets at most 16 of the outermost Cargo.toml files, and does not load one with
// cargo-features. It checks no file that is in no crate, or that a cfg turns off.
//
// A write's report can miss an edit in the body of a plain helper of a build script or a macro. The verdict finds that.
//
// Without run_workspace_code, the server gives no diagnostic for a path such as a::b that does not resolve. A use that a
// write leaves unresolved is still reported, with the source "lspfleet".
