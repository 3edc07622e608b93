import { sql } from "kysely";
import { Problem } from "../core/problem.ts";
import type { Change } from "./change.ts";
import { fromRow } from "./change-row.ts";
import type { Connected } from "./connect.ts";
import { Spending } from "./spending.ts";
import type { Database } from "./tables.ts";

const BATCH = 500;
const LOCKS_KEPT_MS = 24 * 60 * 60_000;

export interface Selection {
  /** Changes that undo or resume each other are in one group, and go together or not at all. */
  groups: string[][];
  /** The number of changes that are old enough but must be kept. */
  kept: number;
}

/** Selects the changes older than `before` that are no longer needed. */
export async function selectOld(
  db: Database,
  before: number,
  isOver: (change: Change) => boolean,
): Promise<Selection> {
  const links = new Links();
  const old = new Set<string>();
  const needed = new Set<string>();
  for await (const change of allChanges(db)) {
    const { id, undoes, resumes, undoneBy } = change;
    // A resumed change stores its successor's id with a prefix.
    for (const other of [undoes, resumes, undoneBy?.split(":").at(-1)]) if (other) links.add(id, other);
    if (change.createdAt < before) old.add(id);
    if (!old.has(id) || !isOver(change)) needed.add(id);
  }

  const selection: Selection = { groups: [], kept: 0 };
  for (const id of old) {
    const group = links.groupOf(id);
    // Deleting from the set also makes this loop skip them.
    const members = group.filter((member) => old.delete(member));
    if (group.some((member) => needed.has(member))) selection.kept += members.length;
    else selection.groups.push(members);
  }
  return selection;
}

/** In short transactions, so that running processes can go on writing between them. */
export async function deleteChanges(db: Database, groups: string[][]): Promise<void> {
  let batch: string[] = [];
  for (const [index, group] of groups.entries()) {
    batch.push(...group);
    if (batch.length < BATCH && index < groups.length - 1) continue;
    await db.transaction().execute(async (locked) => {
      // Delete targets first, since their counting trigger reads the change.
      await locked.deleteFrom("change_targets").where("change_id", "in", batch).execute();
      await new Spending(locked).settle(batch);
      await locked.deleteFrom("changes").where("id", "in", batch).execute();
    });
    batch = [];
  }
  await db.deleteFrom("tallies").where("changes", "=", 0).execute();
  await db
    .deleteFrom("turns")
    .where("lease_until", "<", Date.now() - LOCKS_KEPT_MS)
    .execute();
}

/** Deleted rows, and their earlier versions, stay in the files until those are rewritten. */
export async function rewriteFiles({ db, dialect }: Connected): Promise<void> {
  if (dialect === "postgres") return void (await sql`vacuum full changes`.execute(db));
  await sql`vacuum`.execute(db);
  const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(db);
  if (!rows[0]?.busy) return;
  throw new Problem(
    "conflict",
    "The changes are deleted, but another process kept the journal busy, so their bytes are still in its files. Run this again.",
  );
}

async function* allChanges(db: Database): AsyncGenerator<Change> {
  for (let after = ""; ; ) {
    const rows = await db
      .selectFrom("changes")
      .selectAll()
      .where("id", ">", after)
      .orderBy("id")
      .limit(BATCH)
      .execute();
    const last = rows.at(-1);
    if (!last) return;
    after = last.id;
    yield* rows.map(fromRow);
  }
}

class Links {
  private readonly neighbours = new Map<string, string[]>();

  add(one: string, other: string): void {
    this.neighbours.set(one, [...(this.neighbours.get(one) ?? []), other]);
    this.neighbours.set(other, [...(this.neighbours.get(other) ?? []), one]);
  }

  groupOf(id: string): string[] {
    const group = new Set([id]);
    for (const member of group) for (const other of this.neighbours.get(member) ?? []) group.add(other);
    return [...group];
  }
}
