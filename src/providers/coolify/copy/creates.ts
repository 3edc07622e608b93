import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { callTo, dynamicCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { CopyCall, CopyOptions } from "../../../provider-api/environment-copy.ts";
import { type Address, addressesIn, toUrl } from "../api/domains.ts";
import { engineOf, serverOf } from "../api/workloads.ts";
import { listRows } from "../builders/resource-type.ts";
import { storageType } from "../storages/resource-type.ts";
import { type Member, requirePermitted } from "./members.ts";
import { type Rewriter, stepNameOf } from "./rewriter.ts";
import { copiedSettings, sourceCall } from "./settings.ts";
import { aliasesOf } from "./traces.ts";

/** All that the steps of one copy are made from. */
export interface Copying extends Omit<CopyOptions, "server"> {
  /** If not the original's. */
  server?: { uuid: string; name: string };
  context: Context;
  project: string;
  rewriter: Rewriter;
}

/** Another name keeps the original's unambiguous as a target. */
export function copyNameOf({ name }: Copying, { row }: Member): string {
  return `${row.name}-${name}`;
}

export function addressesOfCopy({ domains }: Copying, { row }: Member): Address[] {
  const addresses = addressesIn(row.fqdn).flatMap((address) => {
    const copy = domains.get(address.host);
    return copy ? { ...address, host: copy.domain, secure: address.secure && !copy.plain } : [];
  });
  return [...new Map(addresses.map((address) => [address.host + address.path, address])).values()];
}

function creation(copying: Copying, member: Member, operation: string, args: JsonObject, at = ""): CopyCall {
  const { kind, row } = member;
  const name = copyNameOf(copying, member);
  const server = copying.server ?? serverOf(row);
  return {
    ...dynamicCall(operation, {
      ...rewrittenSettings(copying, member),
      ...args,
      server_uuid: server?.uuid,
      ...(!copying.server && { destination_uuid: row.destination?.uuid }),
      name,
      project_uuid: copying.project,
      environment_name: copying.name,
    }),
    name: stepNameOf(member),
    literal: true,
    foreseen: {
      title: `create ${kind} ${name} on ${server?.name}${at && ` at ${at}`}`,
      coversDangers: true,
      shownFields: ["name", "domains"],
    },
    builtOn: "used",
  };
}

/** A command is not left out as a variable is, since another program would then run. */
function rewrittenSettings({ rewriter, context }: Copying, member: Member): JsonObject {
  const entries = Object.entries(copiedSettings(member.kind, member.row)).map(([name, value]) => {
    if (typeof value !== "string" || !/_command$|^dockerfile$|_args$/.test(name)) return [name, value];
    const { text, remainder, trace } = rewriter.rewrite(member, name, value);
    const isClean = !trace && rewriter.takesOf(text, [name]).length === 0 && text === remainder;
    if (isClean && context.redactor.text(text) === text) return [name, text];
    throw new Problem(
      "unsupported",
      `The ${name} of "${member.row.name}" holds ${trace ?? "an address or a secret of the original"}. ` +
        'Move that into a variable, or name the other resources in "only".',
    );
  });
  return Object.fromEntries(entries);
}

/** Coolify generates the new passwords. */
export function createDatabase(copying: Copying, member: Member): CopyCall {
  const { row } = member;
  return creation(copying, member, `coolify.create_${engineOf(row)}_database`, { image: row.image });
}

export async function createApplication(copying: Copying, member: Member): Promise<CopyCall> {
  const { row } = member;
  const source = await sourceCall(copying.context, row, copying.branch);
  const domains = addressesOfCopy(copying, member).map(toUrl).join(",");
  const login = row.is_http_basic_auth_enabled && {
    is_http_basic_auth_enabled: true,
    http_basic_auth_username: row.http_basic_auth_username,
    http_basic_auth_password: "{{generate}}",
  };
  const args = {
    ...source.args,
    ...(domains && { domains }),
    // The copy must not answer to the original's names in the network, so it is reached by its id.
    ...(aliasesOf(row).length > 0 && { is_consistent_container_name_enabled: true }),
    ...(login || {}),
    as_given: true,
  };
  return { ...creation(copying, member, source.operation, args, domains), literal: !login };
}

/** The steps that give an application's copy empty volumes and its own files, and the mounts that it does not get. */
export async function copyMounts(copying: Copying, member: Member) {
  const { context, rewriter } = copying;
  requirePermitted(context, "coolify.list_application_storages");
  const [calls, leftOut]: [CopyCall[], string[]] = [[], []];
  const from = stepNameOf(member);
  for (const storage of await listRows(context, storageType("application"), { uuid: member.row.uuid })) {
    const mount_path = String(storage.mount_path);
    const mount = copyMount(copying, member, storage);
    if (!mount) leftOut.push(`the mount at ${mount_path}`);
    else {
      calls.push({
        ...callTo("coolify.create_application_storage", { uuid: from, mount_path, as_given: true, ...mount }),
        literal: true,
        takes: [{ from, into: ["uuid"] }, ...rewriter.takesOf(mount.content ?? "", ["content"])],
        foreseen: {
          title: `mount ${mount_path} into application ${copyNameOf(copying, member)}`,
          coversDangers: true,
          shownFields: [],
        },
        within: true,
      });
    }
  }
  return { calls, leftOut };
}

/** A path of the server holds the original's data, and a file may hold its secrets. */
function copyMount({ rewriter, context }: Copying, member: Member, storage: JsonObject) {
  const { type, name, host_path, is_directory, content } = storage;
  if (type === "persistent")
    return host_path ? undefined : ({ type, name: String(name).replace(`${member.row.uuid}-`, "") } as const);
  if (is_directory || typeof content !== "string" || /^\[(binary file|file too large)/.test(content))
    return undefined;
  const { text, remainder, trace } = rewriter.rewrite(member, "content", content);
  const hasSecret = context.redactor.text(remainder) !== remainder;
  return trace || hasSecret ? undefined : ({ type: "file", content: text } as const);
}
