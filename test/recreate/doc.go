package main

// This file has the method. The presets that check one file at a time have no checker behind them, so a false error would
// send an agent back. The command works in the checkouts, with one warm session for each, and leaves them as they were.
//
// The figure in docs/performance.md is from 53 public projects, with -seed 2. The rules for dialects were tuned on 44 of
// those, among them helm-charts, kubespray, cookiecutter-django, Jekyll, Vite, Cargo and BuildKit. The other nine include
// Argo CD, NetBox, Zola and eShop. Whether each error is true is model-labelled. Each preset ran with its own bound on
// the files of a checkout:
//
//	preset  json  yaml  tombi  taplo  css  html  dockerfile  bash
//	-files  20    15    100    100    55   60    130         45
//
// bash left out acme.sh, and was stopped after 28 files of bash-it. It gave no answer for 8 of its 512 files: its server
// gives up on ShellCheck after 10 seconds, and says nothing. ruff, oxlint and eslint each ran on 11 projects of their own
// language. ESLint had its recommended rules. Over half of the HTML files were skipped as templates.
//
// One false error is known outside the sample: a final comma in a test input of the Angular CLI.
