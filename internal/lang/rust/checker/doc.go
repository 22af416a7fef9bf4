package checker

// This file has the checker's limits.
//
//   - Code that a cfg turns off, and documentation tests, are not judged.
//   - A crate that is not downloaded is a gap, even one that does not exist.
//   - Behind rustup, rust-toolchain.toml may pick an installed toolchain by name. Directory overrides are not read.
//   - RUSTFLAGS and CARGO_BUILD_* pass through, and compiler wrappers do not. The server's cargo.features,
//     cargo.noDefaultFeatures and cargo.extraEnv apply.
//   - On Windows the files that Cargo has read are not known. So its errors count, but every changed Rust file is also a
//     gap.
