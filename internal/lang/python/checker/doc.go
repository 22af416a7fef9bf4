package checker

// This file has the checkers' limits.
//
//   - Warnings that fail a checker, as they do by default in basedpyright, are errors.
//   - If mypy's settings name no files, it gets the project's folder, less ignored folders, build, dist, inner projects
//     and modules whose names clash.
//   - A pyright in node_modules is not used, and import lines in .pth files are not followed.
//   - A virtualenv's Python must be on PATH, or lie where uv, pyenv or conda install. Any other is a gap.
//   - run_workspace_code is needed for the virtualenv's own checker; for mypy's plugins, python_executable and
//     num_workers; and for pyrefly's build-system. On Windows, except with ty, it is also needed for any virtualenv, and
//     for a search path that leads into the workspace.
//   - A distribution that is not installed is matched to a module by its name, as PyYAML is to yaml. The import of one
//     with an unrelated name is an error until it is installed.
//   - A write's report takes a file that mypy reaches only by an import for one that it does not check.
