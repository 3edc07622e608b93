import type { Context } from "../../../../provider-api/context.ts";
import type { Check } from "../../../../provider-api/write.ts";
import { readConfig } from "../../api/admin-api.ts";
import { adaptCaddyfile, describesConfig } from "../../caddyfile/proof/adapt.ts";
import type { CaddyfileWrite } from "../stored.ts";
import { filesAt, openCaddyfile } from "./locate.ts";
import { readAsStored } from "./send.ts";

/** Adds to the read-back of the running config whether the Caddyfile has the change too. */
export async function checkCaddyfile<Receipt>(
  context: Context,
  write: CaddyfileWrite,
  check: Check<Receipt>,
): Promise<Check<Receipt>> {
  if (write.files.length === 0) return check;
  const host = await filesAt(context, write.location);
  const contents = await Promise.all(write.files.map(({ path }) => readAsStored(host, path)));
  const isWritten = write.files.map(({ after }, index) => contents[index] === after);
  const files = `${write.files.map(({ path }) => path).join(" and ")} ${host.place}`;

  if (check.status === "untouched") {
    if (!isWritten.includes(true)) return check;
    const message = `The change is in ${files}, but Caddy runs its earlier config. caddy.reload_caddyfile loads it.`;
    return { status: "mismatch", message };
  }
  if (!isWritten.includes(false) || (await describesRunningConfig(context, write)))
    return { ...check, message: `${check.message} The change is saved in ${files}.` };
  const message = `Caddy runs the change, but it is not in ${files}, so a reload would lose it. Undo it, and make it again.`;
  return { status: "mismatch", message, receipt: check.receipt };
}

/** Somebody may have edited the files since. The change is then still in them if they give the running config. */
async function describesRunningConfig(context: Context, { location }: CaddyfileWrite): Promise<boolean> {
  const { caddyfile } = await openCaddyfile(context, location);
  return describesConfig(await adaptCaddyfile(context, caddyfile), (await readConfig(context)).config);
}
