import { printable } from "../../src/cli/terminal.ts";
import { ConfigError } from "../../src/config/types.ts";
import { checkLive } from "./check.ts";

const counts = { ok: 0, skipped: 0, fault: 0 };
try {
  for await (const { connection, check, verdict, message } of checkLive(process.env, process.argv.slice(2))) {
    counts[verdict]++;
    console.log(`${verdict.padEnd(7)}  ${connection}  ${check}${message ? `: ${printable(message)}` : ""}`);
  }
} catch (error) {
  if (!(error instanceof ConfigError)) throw error;
  console.error(error.message);
  process.exit(2);
}
if (counts.ok + counts.fault === 0) {
  console.error(
    "No connection was checked. See their names with stackhand connections, or add one with stackhand init.",
  );
  process.exit(2);
}
console.log(`\n${counts.ok} as expected, ${counts.skipped} skipped, ${counts.fault} faults.`);
process.exitCode = counts.fault > 0 ? 1 : 0;
