import { counted } from "../core/counted.ts";
import { Problem } from "../core/problem.ts";
import { type Result, toTable } from "../core/result.ts";
import { whyStale } from "../engine/journal/outcome.ts";
import type { Change } from "../store/change.ts";
import { journalPath, withDatabase } from "../store/connect.ts";
import { moveToPostgres } from "../store/move.ts";
import { deleteChanges, rewriteFiles, selectOld } from "../store/prune.ts";
import { hasCorrectSecret, resetSecret } from "../store/secret.ts";
import { parseAge, parseDate } from "../tools/since.ts";
import type { Cli } from "./cli.ts";
import type { StoreFlags } from "./store.ts";
import { hasTerminal } from "./terminal.ts";

export async function runMove({ engine: { config } }: Cli): Promise<Result> {
  const { databaseUrl, dataDir, secret } = config;
  if (!databaseUrl) {
    throw new Problem(
      "not_configured",
      "Set STACKHAND_DATABASE_URL to the empty PostgreSQL database to move to.",
    );
  }
  const moved = await moveToPostgres({ databaseUrl, dataDir, secret });
  const message =
    `The store ${moved ? "was" : "was already"} moved. Start every Stackhand with this STACKHAND_DATABASE_URL, and ` +
    `${secret ? "this STACKHAND_SECRET" : "on other machines with the content of secret.key as STACKHAND_SECRET"}. ` +
    `${journalPath(dataDir)} is not used any more, and can be deleted.`;
  const rows = Object.entries(moved ?? {}).map(([table, rows]) => ({ table, rows }));
  return { outcome: "ok", message, data: moved && toTable(rows) };
}

export function runPrune({ engine }: Cli, flags: StoreFlags & { olderThan: string }): Promise<Result> {
  const before = parseCutoff(flags.olderThan);
  const isOver = (change: Change) => change.phase === "closed" || whyStale(change) !== undefined;
  return withDatabase(engine.config, async (connected) => {
    const select = async () => {
      const { groups, kept } = await selectOld(connected.db, before, isOver);
      return { groups, counts: { pruned: groups.flat().length, kept } };
    };
    let { groups, counts } = await select();
    const age = `from before ${new Date(before).toISOString()}`;
    if (!flags.yes) {
      const loss = `This deletes ${counted(counts.pruned, "change")} ${age}. A deleted change cannot be listed, undone or revealed.`;
      if (!(await confirmLoss(loss, flags))) return { ...declinedResult(loss), data: counts };
      // Select again, because a change may have been undone while the prompt was open.
      ({ groups, counts } = await select());
    }
    await deleteChanges(connected.db, groups);
    await rewriteFiles(connected);
    const others = ` Kept ${counts.kept}: a change stays while it is open, waiting, or linked by an undo or a resume to one that stays.`;
    return {
      outcome: "ok",
      message: `Deleted ${counted(counts.pruned, "change")} ${age}.${counts.kept > 0 ? others : ""}`,
      data: counts,
    };
  });
}

export async function runResetSecret({ engine: { config } }: Cli, flags: StoreFlags): Promise<Result> {
  if (await hasCorrectSecret(config))
    return { outcome: "ok", message: "The current secret already matches the store. Nothing has changed." };
  const loss =
    "With a new secret, earlier changes are still listed, but cannot be applied, followed, undone or revealed. " +
    "Gateway keys keep working. Stop every Stackhand that uses this store first.";
  if (!flags.yes && !(await confirmLoss(loss, flags))) return declinedResult(loss);
  await resetSecret(config);
  const which = config.secret ? "STACKHAND_SECRET" : `secret.key in ${config.dataDir}`;
  return { outcome: "ok", message: `The store's secret is now ${which}. Back it up with the store.` };
}

export async function runForgetLogins({ engine }: Cli): Promise<Result> {
  const count = await (await engine.store()).rejectedLogins.forget();
  const message = `Cleared ${counted(count, "rejected login")}. The next call tries each once more. After three failed logins, Robot blocks this IP address for 10 minutes.`;
  return { outcome: "ok", message: count > 0 ? message : "There are no rejected logins to clear." };
}

function parseCutoff(text: string): number {
  const age = parseAge(text);
  const time = age === undefined ? parseDate(text)?.getTime() : Date.now() - age;
  if (time !== undefined && time <= Date.now()) return time;
  throw new Problem(
    "invalid_arguments",
    "--older-than takes an age such as 90d, or a past date such as 2026-01-31.",
  );
}

async function confirmLoss(loss: string, { json }: StoreFlags): Promise<boolean> {
  if (json || !hasTerminal()) return false;
  const { confirm } = await import("@clack/prompts");
  return (
    (await confirm({ message: `${loss} Continue?`, initialValue: false, output: process.stderr })) === true
  );
}

function declinedResult(loss: string): Result {
  return { outcome: "planned", message: `Nothing has changed. ${loss} To continue, pass --yes.` };
}
