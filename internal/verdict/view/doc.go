package view

// This file has what a tree of copies costs, beside an overlay.
//
//   - The workspace has another path, so Go first rebuilds the project's own packages. An absolute path inside a file, or
//     a link to the workspace as from an editable Python install or pnpm, leads to the real files.
//   - Caches inside the workspace start empty, so a session's first run of Cargo or mypy is cold.
//   - Installed packages, virtualenvs, .git and large ignored folders are links. With no sandbox, what a checker writes
//     there reaches the disk, and secrets there are readable.
//   - Where Windows refuses to make links, those folders are copied, and a workspace that holds a link cannot be judged.
