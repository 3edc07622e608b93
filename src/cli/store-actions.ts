import { Problem } from "../core/problem.ts";
import { type Result, toTable } from "../core/result.ts";
import { whyStale } from "../engine/journal/outcome.ts";
import type { Change } from "../store/change.ts";
import { journalPath, withDatabase } from "../store/connect.ts";
import { moveToPostgres } from "../store/move.ts";
import { deleteChanges, rewriteFiles, selectOld } from "../store/prune.ts";
import { hasItsSecret, resetSecret } from "../store/secret.ts";
import { parseAge, parseDate } from "../tools/since.ts";
import type { Shell } from "./shell.ts";
import type { StoreFlags } from "./store.ts";
import { hasTerminal } from "./terminal.ts";

export async function move({ engine: { config } }: Shell): Promise<Result> {
  const { databaseUrl, dataDir, secret } = config;
  if (!databaseUrl) {
    throw new Problem(
      "not_configured",
      "Set STACKHAND_DATABASE_URL to the empty PostgreSQL database to move to.",
    );
  }
  const moved = await moveToPostgres({ databaseUrl, dataDir, secret });
  const message =
    `The store ${moved ? "is" : "was already"} moved. Start every Stackhand with this STACKHAND_DATABASE_URL, and ` +
    `${secret ? "this STACKHAND_SECRET" : "on other machines with the content of secret.key as STACKHAND_SECRET"}. ` +
    `${journalPath(dataDir)} is not used any more, and can be deleted.`;
  const rows = Object.entries(moved ?? {}).map(([table, rows]) => ({ table, rows }));
  return { outcome: "ok", message, data: moved && toTable(rows) };
}

export function prune({ engine }: Shell, flags: StoreFlags & { olderThan: string }): Promise<Result> {
  const before = cutOffOf(flags.olderThan);
  const isOver = (change: Change) => change.phase === "closed" || whyStale(change) !== undefined;
  return withDatabase(engine.config, async (connected) => {
    const select = async () => {
      const { groups, kept } = await selectOld(connected.db, before, isOver);
      return { groups, counts: { pruned: groups.flat().length, kept } };
    };
    let { groups, counts } = await select();
    const age = `from before ${new Date(before).toISOString()}`;
    if (!flags.yes) {
      const loss = `This deletes ${counts.pruned} changes ${age}. They can then be neither listed, undone nor revealed.`;
      if (!(await agrees(loss, flags))) return { ...declined(loss), data: counts };
      // One of them may have been undone while the question was open.
      ({ groups, counts } = await select());
    }
    await deleteChanges(connected.db, groups);
    await rewriteFiles(connected);
    const others = ` ${counts.kept} stay, which are open, waiting, or tied by an undo or a resume to one that stays.`;
    return {
      outcome: "ok",
      message: `${counts.pruned} changes ${age} are deleted.${counts.kept > 0 ? others : ""}`,
      data: counts,
    };
  });
}

export async function reset({ engine: { config } }: Shell, flags: StoreFlags): Promise<Result> {
  if (await hasItsSecret(config))
    return { outcome: "ok", message: "The secret at hand is the store's. Nothing has changed." };
  const loss =
    "Under another secret, earlier changes still list, but can be neither applied, followed, undone nor revealed. " +
    "Keys go on working. Stop every Stackhand that uses this store first.";
  if (!flags.yes && !(await agrees(loss, flags))) return declined(loss);
  await resetSecret(config);
  const which = config.secret ? "STACKHAND_SECRET" : `secret.key in ${config.dataDir}`;
  return { outcome: "ok", message: `The store's secret is now ${which}. Back it up with the store.` };
}

export async function forgetLogins({ engine }: Shell): Promise<Result> {
  const count = await (await engine.store()).rejectedLogins.forget();
  const message = `${count} rejected logins are forgotten, and the next call tries each once more. Three that fail block this address for 10 minutes.`;
  return { outcome: "ok", message: count > 0 ? message : "No login is held back." };
}

function cutOffOf(text: string): number {
  const age = parseAge(text);
  const time = age === undefined ? parseDate(text)?.getTime() : Date.now() - age;
  if (time !== undefined && time <= Date.now()) return time;
  throw new Problem(
    "invalid_arguments",
    "--older-than takes an age such as 90d, or a past date such as 2026-01-31.",
  );
}

async function agrees(loss: string, { json }: StoreFlags): Promise<boolean> {
  if (json || !hasTerminal()) return false;
  const { confirm } = await import("@clack/prompts");
  return (await confirm({ message: `${loss} Go on?`, initialValue: false, output: process.stderr })) === true;
}

function declined(loss: string): Result {
  return { outcome: "planned", message: `Nothing has changed. ${loss} To go on, pass --yes.` };
}
