// A bridged program for the chaos run. It passes each message to the URL that it is given, where the faults and the
// witness are. The tracer has put the attempt in front of each line.
import { once } from "node:events";
import http from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const url = process.argv[2];

async function relay(line) {
  const [, attempt, body] = /^(\S*) (.*)$/.exec(line);
  const request = http.request(url, {
    method: "POST",
    agent: false,
    headers: { "x-chaos-attempt": attempt },
  });
  const [response] = await once(request.end(body), "response");
  const reply = await text(response);
  const { id } = JSON.parse(body);
  if (id === undefined) return;
  const error = { code: -32603, message: reply };
  console.log(response.statusCode === 200 ? reply : JSON.stringify({ jsonrpc: "2.0", id, error }));
}

createInterface(process.stdin)
  .on("line", (line) => relay(line).catch(() => process.exit(1)))
  .on("close", () => process.exit(0));
