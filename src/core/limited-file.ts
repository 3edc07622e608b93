import { closeSync, openSync, readSync } from "node:fs";

export const MIB = 1024 * 1024;

/** Returns a file's bytes, or nothing if there are more than `max`. Reads to find out, since a pipe or a device has no size. */
export function readAtMost(path: string, max: number): Buffer | undefined {
  const file = openSync(path, "r");
  try {
    const chunks: Buffer[] = [];
    for (let size = 0; size <= max; ) {
      const chunk = Buffer.allocUnsafe(64 * 1024);
      const count = readSync(file, chunk);
      if (count === 0) return Buffer.concat(chunks);
      chunks.push(chunk.subarray(0, count));
      size += count;
    }
    return undefined;
  } finally {
    closeSync(file);
  }
}
