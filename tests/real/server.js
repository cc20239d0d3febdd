// SPDX-License-Identifier: GPL-2.0
// A web server on the loopback whose requests block in JavaScript and then read a file.
const fs = require("fs");
const cell = new Int32Array(new SharedArrayBuffer(4));

function handle(request, response) {
  Atomics.wait(cell, 0, 0, 5);
  fs.readFile(__filename, (error, text) => response.end(text));
}

require("http").createServer(handle).listen(8080, "127.0.0.1");
