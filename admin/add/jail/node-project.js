// node-project.js QUESTION [WORD...]: answers from the package.json in /app, and runs none of it.
"use strict";
const fs = require("node:fs");
const path = require("node:path");

/** @typedef {{name?: string, version?: string, main?: string, bin?: string | Record<string, string>,
 *     scripts?: Record<string, string>, dependencies?: Record<string, string>}} Package */

/** @type {(message: string) => never} */
function fail(message) {
  console.error(message);
  process.exit(1);
}

/** @type {(folder: string) => Package} */
function read(folder) {
  try {
    return JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8").replace(/^\uFEFF/, ""));
  } catch (error) {
    return fail(`${folder}/package.json: ${error}`);
  }
}

/** @type {() => string} */
const publishedFolder = () => `/app/node_modules/${Object.keys(read("/app").dependencies ?? {})[0]}`;

/** The scripts that an install or a build runs, and those that they name. @type {(folder: string) => string[]} */
function scriptsRun(folder) {
  const scripts = read(folder).scripts ?? {};
  const reached = new Set(["install", "build", "prepare"]);
  const lines = [];
  for (const script of reached) {
    for (const name of [`pre${script}`, script, `post${script}`].filter((key) => Object.hasOwn(scripts, key))) {
      lines.push(`${name}: ${String(scripts[name]).replaceAll("\n", "; ")}`);
      for (const word of String(scripts[name]).split(/[\s;&|"']+/)) {
        if (Object.hasOwn(scripts, word)) reached.add(word);
      }
    }
  }
  return lines;
}

/** @type {(folder: string, wanted: string) => string} */
function entry(folder, wanted) {
  const { name = "", bin = {}, main } = read(folder);
  const short = path.basename(name);
  const bins = typeof bin === "string" ? { [short]: bin } : bin;
  const files = [...new Set(Object.values(bins))];
  if (!wanted && files.length > 1 && !Object.hasOwn(bins, short)) {
    fail(`it has several programs (${Object.keys(bins).join(", ")}); choose one with --entry=NAME`);
  }
  const file = wanted ? (bins[wanted] ?? wanted) : (bins[short] ?? files[0] ?? main ?? "index.js");
  try {
    return require.resolve(path.resolve(folder, file));
  } catch {
    return fail(`there is no ${file} to start; name the file with --entry=FILE`);
  }
}

const [question, published, wanted = ""] = process.argv.slice(2);
const { scripts = {}, name, dependencies, bin, main } = read("/app");
if (question === "version") {
  console.log(read(publishedFolder()).version);
} else if (question === "scripts") {
  const wrapsOne = !name && dependencies && fs.existsSync(publishedFolder());
  console.log([...scriptsRun("/app"), ...(wrapsOne ? scriptsRun(publishedFolder()) : [])].join("\n"));
} else if (question === "has-entry") {
  process.exitCode = bin || (main && fs.existsSync(`/app/${main}`)) || (main && scripts.build) ? 0 : 1;
} else if (question === "build-script") {
  console.log(["build", "prepare"].find((script) => scripts[script]) ?? "");
} else {
  console.log(entry(published ? publishedFolder() : "/app", wanted));
}
