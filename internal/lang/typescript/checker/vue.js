// Prints the errors that Vue's own parser finds in the components that are named, as tsc would.
for (const file of process.argv.slice(1)) {
  const load = require("module").createRequire(require("path").resolve(file));
  let version = "";
  try {
    version = load("vue/package.json").version;
  } catch {} // vue-tsc reports that Vue is missing
  if (parseInt(version) >= 3) {
    const text = require("fs").readFileSync(file, "utf8").replace(/^\uFEFF/, "");
    for (const error of load("vue/compiler-sfc").parse(text, { sourceMap: false }).errors) {
      const { line, column } = error.loc?.start ?? { line: 1, column: 1 };
      console.log(`${file}(${line},${column}): error TS0: ${error.message.split("\n")[0]}`);
    }
  }
}
