// Loaded into npm while it holds a credential. Settings are not enough: npm 10.8 runs a folder
// dependency's `prepare` script with sh, whatever --ignore-scripts and script-shell say.
const children = require("child_process");
const Module = require("module");

// step_runner.py knows these words, and tries again without the credential.
function refuse() {
  throw new Error("no program may run beside a credential");
}

children.ChildProcess.prototype.spawn = refuse; // spawn, exec, execFile and fork all end here
children.spawnSync = children.execSync = children.execFileSync = refuse;

// A package's links can have npm move any folder into its tree, so no request's headers may reach the cache.
function withoutCache(fetch) {
  return Object.assign((url, options) => fetch(url, { ...options, cache: "no-store" }), fetch);
}

const load = Module._load;
Module._load = (name, ...rest) => {
  if (name === "npm-packlist") return refuse; // a link in a folder that it packs can lead anywhere
  const loaded = load.call(Module, name, ...rest);
  return name === "make-fetch-happen" ? withoutCache(loaded) : loaded;
};
