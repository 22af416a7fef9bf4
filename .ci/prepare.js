// Builds the command when npm installs it from a Git URL. The released npm packages
// carry a binary and have no script: see .goreleaser.yaml.
"use strict";

const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const manifest = require("../package.json");

// package.json has one path for every system, so it ends in .exe, which only Windows minds.
function build() {
  const args = ["build", "-trimpath", "-ldflags=-s -w", "-o", manifest.bin.lspfleet, "./cmd/lspfleet"];
  const go = spawnSync("go", args, { stdio: "inherit", env: { ...process.env, CGO_ENABLED: "0" } });
  if (go.error) {
    console.error(`lspfleet: an install from Git needs Go (${go.error.message}); put it on your PATH, or install a release's .tgz`);
  }
  if (go.status !== 0) {
    process.exit(1);
  }
}

// To prepare its temporary clone, npm runs a second npm in it. That one inherits --global, and makes the
// installed folder a link to the clone. The first would unpack through the link, and then delete the clone.
function undoLinkToClone() {
  const clone = fs.realpathSync(".");
  const lib = process.platform === "win32" ? "" : "lib";
  const installed = path.join(process.env.npm_config_global_prefix, lib, "node_modules", manifest.name);
  const isTemporary = path.basename(clone).startsWith("git-clone");
  if (isTemporary && fs.existsSync(installed) && fs.realpathSync(installed) === clone) {
    fs.unlinkSync(installed);
    fs.mkdirSync(installed);
  }
}

build();
undoLinkToClone();
