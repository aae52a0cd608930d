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

// Nor may it pack a folder: a link in that can lead to npm's own cache, which holds the credential.
const load = Module._load;
Module._load = (name, ...rest) => (name === "npm-packlist" ? refuse : load.call(Module, name, ...rest));
