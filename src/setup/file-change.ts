import { Problem } from "../core/problem.ts";
import { isJsonObject, type JsonObject } from "../core/result.ts";
import { isLink, readClientFile, writeClientFile } from "./client-file.ts";
import type { Client } from "./clients.ts";
import { parseClientFile, withEntry, withoutEntry } from "./edit.ts";
import { argvOf, entryFor, listStackhandEntries } from "./entry.ts";
import { diffEntry } from "./entry-diff.ts";
import { createInstallRecord, type InstallRecords, restoreOriginal } from "./install-records.ts";
import type { LaunchEntry } from "./launch-entry.ts";

/** A planned change to one client's file. Planning and `write` throw a `Problem` whose message leaves out the path. */
export interface FileChange {
  /** Empty if there is nothing to do. */
  diff: string[];
  /** Set if the file is created or deleted, and not just edited. */
  fileAction?: "created" | "deleted";
  /** The entry as it would be. */
  entry?: JsonObject;
  write(): Promise<void>;
}

export function planInstall(
  client: Client,
  path: string,
  launch: LaunchEntry,
  records: InstallRecords,
): FileChange {
  const { name } = launch;
  const before = readClientFile(path, client.format);
  const present = parseClientFile(client, before ?? "").servers[name];
  const earlier = isJsonObject(present) ? present : undefined;
  if (present !== undefined && !(earlier && argvOf(earlier).length > 0)) {
    throw new Problem(
      "conflict",
      `The file's entry "${name}" starts no program, and may point at a gateway. Rename or remove that entry first.`,
    );
  }
  const entry = entryFor(client.shape, launch, earlier);
  const after = withEntry(client, before ?? "", name, entry);
  const record = earlier ? undefined : createInstallRecord(path, before, withoutEntry(client, after, name));
  return {
    diff: after === before ? [] : diffEntry(client, name, [earlier, entry], launch.env),
    fileAction: before === undefined ? "created" : undefined,
    entry,
    async write() {
      if (record) await records.save(path, record);
      await writeClientFile(path, client.format, before, after);
    },
  };
}

/** Plans to remove the entry named `only`, or else all of Stackhand's entries. */
export function planUninstall(
  client: Client,
  path: string,
  only: string | undefined,
  records: InstallRecords,
): FileChange {
  const before = readClientFile(path, client.format);
  const own = listStackhandEntries(parseClientFile(client, before ?? "").servers);
  const leaving = own.filter(([name]) => only === undefined || name === only);
  const leftover = leaving.reduce((text, [name]) => withoutEntry(client, text, name), before ?? "");
  // If the user has replaced the file with a link since `install` created it, keep the file.
  const after = restoreOriginal(leftover, records.read(path)) ?? (isLink(path) ? leftover : undefined);
  return {
    diff: leaving.flatMap(([name, entry]) => diffEntry(client, name, [entry, undefined])),
    fileAction: after === undefined ? "deleted" : undefined,
    async write() {
      await writeClientFile(path, client.format, before, after);
      if (leaving.length === own.length) await records.discard(path);
    },
  };
}
