import { domainToASCII } from "node:url";
import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { type Call, callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead } from "../../../provider-api/operation.ts";
import { byIp, serverFilter } from "../api/arguments.ts";
import { listRead } from "../api/reads.ts";
import { getOne, textOrNull, undefinedOnCode, wrapped } from "../api/replies.ts";
import { defineEdit } from "../builders/edit.ts";

const PATH = "/rdns/{ip}";
const KEYWORDS = "ptr reverse lookup hostname mail dedicated";

/** Normalizes a name as DNS does, so that it equals what is read back. Returns "" if it is not a host name. */
function normalizeHostName(name: string): string {
  return /[\s/:?#\\]/.test(name) ? "" : domainToASCII(name).replace(/\.$/, "");
}

const withPtr = byIp.extend({
  ptr: z
    .string()
    .refine((name) => normalizeHostName(name) !== "", "Pass a host name, such as mail.example.com"),
});

async function readPtr(context: Context, { ip }: { ip: string }) {
  const shape = wrapped("rdns", z.object({ ptr: z.string() }));
  const record = await undefinedOnCode("RDNS_NOT_FOUND", getOne(context, PATH, { ip }, shape));
  return { ptr: record ? normalizeHostName(record.ptr) || record.ptr : null };
}

const ptrRecord = { noun: "reverse DNS record", value: z.object({ ptr: textOrNull }), read: readPtr };

function proposePtr({ ip, ptr: name }: z.infer<typeof withPtr>) {
  const ptr = normalizeHostName(name);
  return { title: `point the reverse DNS of ${ip} at ${ptr}`, after: { ptr }, form: { ptr } };
}

function inverse({ ptr }: { ptr: string | null }, { ip }: { ip: string }): Call[] {
  return [ptr ? callTo("robot.set_rdns", { ip, ptr }) : callTo("robot.delete_rdns", { ip })];
}

export const rdnsOperations = [
  listRead({
    id: "robot.list_rdns",
    summary: "List the reverse DNS records of dedicated servers",
    keywords: KEYWORDS,
    path: "/rdns",
    args: serverFilter,
    wrapper: "rdns",
  }),
  defineRead({
    id: "robot.get_rdns",
    summary: "Get the reverse DNS name of an IP, or null if it has none",
    keywords: KEYWORDS,
    method: "GET",
    path: PATH,
    args: byIp,
    run: async (context, { ip }) => ({ ip, ...(await readPtr(context, { ip })) }),
  }),
  defineEdit({
    id: "robot.create_rdns",
    summary: "Give an IP a reverse DNS name, only if it has none",
    keywords: KEYWORDS,
    method: "PUT",
    path: PATH,
    effect: "write",
    args: withPtr,
    ...ptrRecord,
    propose({ ptr }, args) {
      if (ptr === null || ptr === normalizeHostName(args.ptr)) return proposePtr(args);
      throw new Problem("conflict", `${args.ip} points at ${ptr} already. Replace that with robot.set_rdns.`);
    },
    inverse,
  }),
  defineEdit({
    id: "robot.set_rdns",
    summary: "Set or replace the reverse DNS name of an IP",
    keywords: `update change ${KEYWORDS}`,
    method: "POST",
    path: PATH,
    effect: "write",
    args: withPtr,
    ...ptrRecord,
    propose: (_, args) => proposePtr(args),
    inverse,
  }),
  defineEdit({
    id: "robot.delete_rdns",
    summary: "Delete the reverse DNS name of an IP",
    keywords: `remove ${KEYWORDS}`,
    method: "DELETE",
    path: PATH,
    effect: "destructive",
    args: byIp,
    ...ptrRecord,
    propose: (_, { ip }) => ({
      title: `delete the reverse DNS name of ${ip}`,
      after: { ptr: null },
      removal: "Deletes the record. Mail servers often refuse an address that has none.",
    }),
    inverse,
  }),
];
