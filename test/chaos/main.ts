import "../support/loopback-guard.mjs";
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { audit } from "./audit.ts";
import { Ledger } from "./ledger.ts";
import { countExcused } from "./overwrites.ts";
import { describeViolations, figuresOf, tally } from "./report.ts";
import { runChaos } from "./run.ts";
import { STORES } from "./stores.ts";

const DEFAULTS = { calls: 10_000, seed: randomInt(1_000_000), minutes: 15 };

const { values } = parseArgs({
  options: Object.fromEntries([...Object.keys(DEFAULTS), "store"].map((name) => [name, { type: "string" }])),
});
const [calls, seed, minutes] = Object.entries(DEFAULTS).map(([name, usual]) => {
  if (values[name] !== undefined && !/^\d+$/.test(values[name])) {
    console.error(`--${name} takes a whole number.`);
    process.exit(2);
  }
  return Number(values[name] ?? usual);
});
const { store = "postgres" } = values;
if (!Object.hasOwn(STORES, store)) {
  console.error(`--store takes ${Object.keys(STORES).join(" or ")}.`);
  process.exit(2);
}

const startedAt = Date.now();
const elapsed = () => `${Math.round((Date.now() - startedAt) / 1000)} s`;
console.log(`Seed ${seed}: ${calls} calls on ${store}, for at most ${minutes} minutes.`);
const onProgress = (made) => made % 1000 === 0 && console.log(`${made} calls after ${elapsed()}`);
const record = await runChaos({ seed, store, calls, seconds: minutes * 60, callsPerKill: 400, onProgress });
const violations = audit(record);

for (const text of describeViolations(seed, violations)) console.log(`${text}\n`);
const sizes = {
  changes: record.journal.length,
  secrets: record.secrets.length,
  overwrittenLate: countExcused(new Ledger(record)),
};
console.log({ seed, ...figuresOf(record), ...sizes, violations: tally(violations.map(({ rule }) => rule)) });
console.log(`${violations.length} violations in ${record.made} of ${calls} calls, in ${elapsed()}.`);
if (violations.length > 0 || record.made < calls) process.exitCode = 1;
