package checker

// This file has the checker's limits.
//
//   - MSVC, nvcc, a compiler that is neither on PATH nor in the system's folders, and headers that the sandbox hides are
//     gaps.
//   - Link errors, and imports of C++20 modules, are not judged.
//   - GCC skips some warnings under -fsyntax-only, so with any -Werror flag it compiles to the end.
//   - Of two commands for one source, clangd uses the first, and the checker both.
//   - clangd compiles a header alone, with the flags of a source that includes it. It misses errors from instantiating a
//     header's template, and those beyond a limit that the project's flags set. The checker has them.
//   - In a source that has no command, the server's errors count only if the build will take it in. A file that the build
//     never reads cannot break it.
