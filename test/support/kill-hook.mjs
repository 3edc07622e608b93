// Preloaded into the program. Kills it when the reply to its nth write arrives, so that write has taken effect and is
// not journalled yet.
import { subscribe } from "node:diagnostics_channel";

let remaining = Number(process.env.KILL_AT_WRITE);

subscribe("http.client.response.finish", ({ request: { method } }) => {
  if (method === "GET" || method === "HEAD") return;
  remaining -= 1;
  if (remaining === 0) process.kill(process.pid, "SIGKILL");
});
