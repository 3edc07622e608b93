// Preloaded into the program. Kills it when the reply to its nth write arrives, so that write has taken effect and is
// not journalled yet.
import { subscribe } from "node:diagnostics_channel";
import { ClientRequest } from "node:http";
import { forwardedPorts } from "./loopback-guard.mjs";

for (const [endpoint, port] of JSON.parse(process.env.FORWARDED_PORTS ?? "[]"))
  forwardedPorts.set(endpoint, port);

let remaining = Number(process.env.KILL_AT_WRITE);

// Docker runs every command with a POST. If this pattern is set, a command that does not match it is a read.
const writingCommands = new RegExp(process.env.KILL_ONLY_AT_COMMANDS ?? "");
let isCommandRead = false;
const { end } = ClientRequest.prototype;
ClientRequest.prototype.end = function (body, ...rest) {
  if (this.path.endsWith("/exec")) isCommandRead = !writingCommands.test(String(body));
  return end.call(this, body, ...rest);
};

subscribe("http.client.response.finish", ({ request: { method, path } }) => {
  if (method === "GET" || method === "HEAD" || (isCommandRead && /\/exec\b/.test(path))) return;
  remaining -= 1;
  if (remaining === 0) process.kill(process.pid, "SIGKILL");
});
