import { constants, type Stats } from "node:fs";
import { lstat, open, realpath } from "node:fs/promises";
import { dirname, isAbsolute, resolve } from "node:path";
import { codeOf } from "../../core/problem.ts";
import { AnswerError, refusal } from "./answer.ts";
import { tokenIn } from "./credential-format.ts";

const MAX_BYTES = 64 * 1024;
const MAX_PATH_LENGTH = 4096;

/** Reads the token from a file that only this user can read or write. Nothing is cached. */
export async function readCredentialFile(given: string): Promise<string> {
  // The value is not quoted, since it may be the token itself.
  if (!isAbsolute(given) || given.includes("\0") || given.length > MAX_PATH_LENGTH) {
    throw refusal("credential_not_absolute", 'credential_file must be a whole path, starting with "/".');
  }
  const path = resolve(given);
  const subject = `The credential file ${JSON.stringify(path)}`;
  try {
    return tokenIn(await readPrivate(path, subject), subject);
  } catch (error) {
    if (error instanceof AnswerError) throw error;
    const code = codeOf(error);
    throw code === "ENOENT" || code === "ENOTDIR"
      ? refusal(
          "credential_missing",
          `${subject} does not exist. Correct the path, or a person must create it.`,
        )
      : refusal(
          "credential_unreadable",
          `${subject} cannot be read (${code}). Check its folders' permissions.`,
        );
  }
}

async function readPrivate(path: string, subject: string): Promise<Uint8Array> {
  const unsafe = (problem: string) => refusal("credential_unsafe", `${subject} ${problem}`);
  const user = process.geteuid?.();
  if (user === undefined)
    throw unsafe("cannot be checked on this system. Use a POSIX one, or serve over HTTP.");
  const isPrivate = ({ uid, mode }: Stats, wanted: number) => uid === user && (mode & 0o777) === wanted;

  const file = await lstat(path);
  const folder = dirname(path);
  if (!file.isFile()) throw unsafe("is a link, folder, pipe or device. Name an ordinary file.");
  if ((await realpath(folder)) !== folder)
    throw unsafe("has a symbolic link in its path. Give the real path.");
  if (!isPrivate(file, 0o600)) throw unsafe("must belong to the server's user, with mode 0600 (chmod 600).");
  if (!isPrivate(await lstat(folder), 0o700)) {
    throw unsafe("must be in a folder that belongs to the server's user, with mode 0700 (chmod 700).");
  }
  if (file.size > MAX_BYTES)
    throw refusal("credential_malformed", `${subject} is above 64 KiB. Check the path.`);

  const handle = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    // The file may have been replaced since the checks above.
    const opened = await handle.stat();
    if (!opened.isFile() || !isPrivate(opened, 0o600))
      throw unsafe("changed while it was being opened. Try again.");
    return await handle.readFile();
  } finally {
    await handle.close();
  }
}
