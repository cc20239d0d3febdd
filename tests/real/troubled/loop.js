// SPDX-License-Identifier: GPL-2.0
// /block runs a program inside the loop, and /sync takes one of libuv's four threads for an fsync.
const fs = require("fs");
let log;

require("http").createServer((request, response) => {
  if (request.url === "/block") {
    require("child_process").execSync("sleep 0.6");
  }
  if (request.url === "/sync") {
    log = log || fs.openSync("/mnt/log", "a");
    fs.writeSync(log, "line\n");
    fs.fsync(log, () => response.end("ok"));
  } else {
    response.end("ok");
  }
}).listen(8080, "127.0.0.1");
