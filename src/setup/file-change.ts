import { Problem } from "../core/problem.ts";
import { isJsonObject, type JsonObject } from "../core/result.ts";
import { isLink, readClientFile, writeClientFile } from "./client-file.ts";
import type { Client } from "./clients.ts";
import { contentOf, withEntry, withoutEntry } from "./edit.ts";
import { argvOf, entryFor, ownEntries } from "./entry.ts";
import { entryDiff } from "./entry-diff.ts";
import type { LaunchEntry } from "./launch-entry.ts";
import { type Receipts, receiptFor, restored } from "./receipts.ts";

/** What would happen to one client's file. Planning and `write` throw a `Problem` about "it", the file. */
export interface FileChange {
  /** Empty if there is nothing to do. */
  diff: string[];
  /** What happens to the file itself, if more than an edit. */
  fate?: "made" | "deleted";
  /** The entry as it would be. */
  entry?: JsonObject;
  write(): Promise<void>;
}

export function planInstall(
  client: Client,
  path: string,
  pointer: LaunchEntry,
  receipts: Receipts,
): FileChange {
  const { name } = pointer;
  const before = readClientFile(path, client.format);
  const present = contentOf(client, before ?? "").servers[name];
  const earlier = isJsonObject(present) ? present : undefined;
  if (present !== undefined && !(earlier && argvOf(earlier).length > 0)) {
    throw new Problem(
      "conflict",
      `Its entry "${name}" starts no program, and may point at a gateway. Rename or remove that entry first.`,
    );
  }
  const entry = entryFor(client.shape, pointer, earlier);
  const after = withEntry(client, before ?? "", name, entry);
  const receipt = earlier ? undefined : receiptFor(path, before, withoutEntry(client, after, name));
  return {
    diff: after === before ? [] : entryDiff(client, name, [earlier, entry], pointer.env),
    fate: before === undefined ? "made" : undefined,
    entry,
    async write() {
      if (receipt) await receipts.keep(path, receipt);
      await writeClientFile(path, client.format, before, after);
    },
  };
}

/** Takes out the entry of this name, or else all of Stackhand's. */
export function planUninstall(
  client: Client,
  path: string,
  only: string | undefined,
  receipts: Receipts,
): FileChange {
  const before = readClientFile(path, client.format);
  const own = ownEntries(contentOf(client, before ?? "").servers);
  const leaving = own.filter(([name]) => only === undefined || name === only);
  const leftover = leaving.reduce((text, [name]) => withoutEntry(client, text, name), before ?? "");
  // Whoever has since moved the file and linked to it wants it kept.
  const after = restored(leftover, receipts.read(path)) ?? (isLink(path) ? leftover : undefined);
  return {
    diff: leaving.flatMap(([name, entry]) => entryDiff(client, name, [entry, undefined])),
    fate: after === undefined ? "deleted" : undefined,
    async write() {
      await writeClientFile(path, client.format, before, after);
      if (leaving.length === own.length) await receipts.settle(path);
    },
  };
}
