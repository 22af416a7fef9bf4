package environment

// This file says why the server runs neither Maven nor Gradle, and what that costs. They run a project's code, download
// what they lack, and write beside the sources. So their files are read, and all modules are checked as one project, with
// the newest Java version that any asks for.
//
// A verdict has none of these costs where package checker can run the build's own tool.
//
//   - The one project misses an import across modules that the build forbids, and does not check module-info.java.
//   - No annotation processor runs, and generated sources count only once a build has made them.
//   - A Gradle script is read as text, so a dependency that code computes is not found.
//   - Where only another version of a library is installed, that is used, and a note says so.
//   - Of Maven's profiles, only those that are activeByDefault count.
//
// Libraries are looked for in the server's read_paths, in Maven's and Gradle's local stores, in Debian's
// /usr/share/maven-repo, and in a module's lib and libs.
