package server

// This file has rust-analyzer's limits. It gets at most 16 of the outermost Cargo.toml files, and does not load one with
// cargo-features. It checks no file that is in no crate, or that a cfg turns off.
//
// A write's report can miss an edit in the body of a plain helper of a build script or a macro. The verdict finds that.
