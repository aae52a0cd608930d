# shellcheck shell=bash disable=SC2016,SC2034
# For the tests of what root takes from a user.
load ../add-helpers

MINE=/home/lab-member

# server_in FOLDER: it tells which of the secrets it has been given.
server_in() (
    cd "$1" && node_project
    starts_with 'const fs = require("fs");
        process.env.KEY = fs.readdirSync("/app").filter((name) => name.endsWith("secret")).join() || "none"'
    chmod 644 server.js package.json
)

secret() { (umask 077 && as_user "$1" sh -c 'echo hunter2 >"$1"' - "$2/$1-secret"); }
