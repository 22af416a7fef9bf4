package checker

// This file has the checkers' limits.
//
//   - vue-tsc accepts a template with an unclosed tag, so the project's own Vue 3 compiler also parses each component.
//   - svelte-kit sync is not run, so a missing ./$types is a gap.
//   - A change to Markdown content does not start Astro's check.
//   - astro check fails if it cannot look up localhost, so it alone may read /etc/hosts.
//   - In a file that every project leaves out, only the server's syntax errors count. In a workspace with no project, so
//     do those that no compiler option excuses.
//   - Imports in ignored files are not followed when deciding which projects see a change.
//   - A package outside the package manager's workspace, such as an example, does not see one that it asks the registry
//     for.
