import * as z from "zod";
import { callTo } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import { describeDrift } from "../../provider-kit/read-back.ts";
import { fingerprint, noArgs, text } from "./api/arguments.ts";
import { listRead, recordRead } from "./api/reads.ts";
import { getOne, wrapped } from "./api/replies.ts";
import { defineCreate } from "./builders/create.ts";
import { defineEdit } from "./builders/edit.ts";

const PATH = "/key/{fingerprint}";

const byFingerprint = z.strictObject({ fingerprint });
const storedKey = z.object({ name: z.string(), fingerprint: z.string(), data: z.string() });
const keyReply = wrapped("key", storedKey);

const publicKey = text
  .refine(
    (data) => !data.includes("PRIVATE KEY"),
    "This is a private key. Pass the public one, from the .pub file",
  )
  .describe("a public key in OpenSSH or SSH2 form");

function readKey(context: Context, { fingerprint }: { fingerprint: string }) {
  return getOne(context, PATH, { fingerprint }, keyReply);
}

/** Robot may store a key in the other format (OpenSSH or SSH2), so only the encoded key itself is compared. */
function isSameKey(stored: string, given: string): boolean {
  const start = /AAAA[A-Za-z0-9+/]{60}/.exec(given)?.[0];
  return start === undefined || stored.replace(/\s/g, "").includes(start);
}

export const keyOperations = [
  listRead({
    id: "robot.list_keys",
    summary: "List the SSH keys stored for dedicated servers",
    keywords: "public fingerprints",
    path: "/key",
    args: noArgs,
    wrapper: "key",
  }),
  recordRead({
    id: "robot.get_key",
    summary: "Get one stored SSH key",
    keywords: "public fingerprint",
    path: PATH,
    args: byFingerprint,
    wrapper: "key",
  }),
  defineCreate({
    id: "robot.create_key",
    summary: "Store a public SSH key for rescue boots, installers and orders",
    keywords: "add upload import",
    method: "POST",
    path: "/key",
    effect: "write",
    args: z.strictObject({ name: text, data: publicKey }),
    noun: "SSH key",
    row: keyReply,
    idOf: (key) => key.fingerprint,
    matches: (key, { name, data }) => key.name === name && isSameKey(key.data, data),
    propose: async ({ name }) => ({
      title: `store the SSH key ${name}`,
      diff: [{ field: "name", after: name }],
    }),
    judge: async ({ fingerprint }) => ({
      status: "confirmed",
      message: "The key is stored.",
      data: { fingerprint },
    }),
    undo: {
      call: (fingerprint) => callTo("robot.delete_key", { fingerprint }),
      drift: async (context, fingerprint, { name }) =>
        describeDrift("SSH key", await readKey(context, { fingerprint }), { name }),
    },
  }),
  defineEdit({
    id: "robot.rename_key",
    summary: "Rename a stored SSH key",
    keywords: "update label",
    method: "POST",
    path: PATH,
    effect: "write",
    args: byFingerprint.extend({ name: text }),
    noun: "SSH key",
    value: storedKey,
    read: readKey,
    propose: (before, { name }) => ({
      title: `rename the SSH key ${before.name} to ${name}`,
      after: { name },
    }),
    inverse: ({ name }, args) => [callTo("robot.rename_key", { ...args, name })],
  }),
  defineEdit({
    id: "robot.delete_key",
    summary: "Delete a stored SSH key; servers that have it keep it",
    keywords: "remove",
    method: "DELETE",
    path: PATH,
    effect: "destructive",
    args: byFingerprint,
    noun: "SSH key",
    value: storedKey.extend({ exists: z.boolean() }),
    read: async (context, args) => ({ ...(await readKey(context, args)), exists: true }),
    propose: ({ name }, { fingerprint }) => ({
      title: `delete the SSH key ${name} (${fingerprint})`,
      after: { exists: false },
      vanishes: true,
      removal: "Deletes the key from Robot.",
      warnings: ["The key still works on every server on which it is installed."],
    }),
    inverse: ({ name, data }) => [callTo("robot.create_key", { name, data })],
  }),
];
