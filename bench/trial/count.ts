// Counts the calls and approvals of each request in the logs of serve.ts: tsx bench/trial/count.ts <log.jsonl>...
import { readFileSync } from "node:fs";

const entries = process.argv
  .slice(2)
  .flatMap((file) => readFileSync(file, "utf8").trim().split("\n"))
  .map((line) => JSON.parse(line));

const rows = [...new Set(entries.map(({ request }) => request))]
  .sort((a, b) => a - b)
  .map((request) => {
    const tools = entries.filter((entry) => entry.request === request).flatMap(({ tool }) => tool ?? []);
    return { request, calls: tools.length, approvals: tools.filter((tool) => tool === "apply").length };
  });
console.table(rows);
const calls = rows.map((row) => row.calls).sort((a, b) => a - b);
const middle = (calls.length - 1) / 2;
console.log(`Median calls, with apply: ${(calls[Math.floor(middle)] + calls[Math.ceil(middle)]) / 2}`);
console.log(`Requests with more than one approval: ${rows.filter(({ approvals }) => approvals > 1).length}`);
