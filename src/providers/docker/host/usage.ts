import { statfs } from "node:fs/promises";
import { freemem, totalmem } from "node:os";
import { ProviderProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Shell } from "../../../transport/shell.ts";
import type { Info } from "../api/system.ts";
import { isThisMachine } from "./identity.ts";

export interface HostUsage {
  memory: { totalBytes: number; availableBytes: number };
  /** The file system of the engine's data folder. Undefined if the user may not look at that folder. */
  disk?: {
    path: string;
    totalBytes: number;
    /** Without the space that is reserved for root, as in `df`. */
    freeBytes: number;
    /** Undefined on a file system that has no fixed number of inodes, such as Btrfs. */
    inodes?: { total: number; free: number };
  };
}

const USAGE_SCRIPT = `uname -n; grep -E '^Mem(Total|Available):' /proc/meminfo; stat -f -c 'Disk: %S %b %a %c %d' -- "$1"`;

/**
 * The memory and disk of an engine's host, which the Engine API does not report.
 * Undefined unless the host is this machine, or runs commands over ssh.
 */
export async function readHostUsage(context: Context, info: Info): Promise<HostUsage | undefined> {
  const path = info.DockerRootDir ?? "";
  if (context.shell) return readOverSsh(context.shell, info.Name, path);
  if (!isThisMachine(context, info)) return undefined;
  const stats = await statfs(path).catch(() => undefined);
  return {
    memory: { totalBytes: totalmem(), availableBytes: freemem() },
    disk: stats && toDisk(path, [stats.bsize, stats.blocks, stats.bavail, stats.files, stats.ffree]),
  };
}

async function readOverSsh(shell: Shell, name: string, path: string): Promise<HostUsage | undefined> {
  const result = await shell({ text: USAGE_SCRIPT, args: [path], mutates: false }).catch((error: unknown) => {
    // A key may be restricted to `docker system dial-stdio`.
    if (error instanceof ProviderProblem && error.reason !== "interrupted") return undefined;
    throw error;
  });
  const [hostname, ...lines] = result?.stdout.toString().split("\n") ?? [];
  const numbersOf = (label: string) =>
    lines
      .find((line) => line.startsWith(label))
      ?.match(/\d+/g)
      ?.map(Number);
  const [total] = numbersOf("MemTotal:") ?? [];
  const [available] = numbersOf("MemAvailable:") ?? [];
  // The Docker CLI on that machine may itself lead to another one.
  if (hostname !== name || total === undefined || available === undefined) return undefined;
  const disk = numbersOf("Disk:");
  return {
    memory: { totalBytes: total * 1024, availableBytes: available * 1024 },
    disk: disk && toDisk(path, disk),
  };
}

function toDisk(
  path: string,
  [blockBytes = 0, blocks = 0, freeBlocks = 0, total = 0, free = 0]: number[],
): HostUsage["disk"] {
  if (blocks === 0) return undefined;
  const inodes = total > 0 ? { total, free } : undefined;
  return { path, totalBytes: blocks * blockBytes, freeBytes: freeBlocks * blockBytes, inodes };
}
