import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import type { Sent } from "../../../provider-api/write.ts";
import { addressesIn, hasSameHostAndPath, storedUrls, toUrl, urlsIn } from "../api/domains.ts";
import { containersOf, readWorkload } from "../api/workloads.ts";
import type { ArgsOf } from "../builders/definition.ts";
import type { UpdateOperation } from "../builders/update.ts";
import { type UpdateReceipt, updateReceipt, updateState } from "../builders/update-check.ts";
import { withDomainPorts } from "./domain-ports.ts";

export type RoutedKind = "application" | "service";

const urls = z.array(z.string().regex(/^[^\s,]+$/, "Give one domain an item")).min(1);

export const domainEditArguments = {
  add_domains: urls
    .optional()
    .describe("Keeps the others. A bare name gets https and the first domain's port"),
  remove_domains: urls.optional().describe("Keeps the others"),
};

type DomainEditArgs = ArgsOf<`update_${RoutedKind}`>;

const domainEditState = updateState.extend({
  /** The URLs that the update added, if it did nothing else. */
  added: z.array(z.string()).optional(),
});
type DomainEditState = z.infer<typeof domainEditState>;
type SentDomainEdit = Sent<DomainEditArgs, DomainEditState, UpdateReceipt>;

/** Reads the one container that has a workload's domains. The URLs include their ports, as they are written back. */
export async function readDomainHolder(context: Context, kind: RoutedKind, id: string) {
  const stored = await readWorkload(context, kind, id);
  const row = kind === "application" ? await withDomainPorts(context, stored) : stored;
  const containers = kind === "service" ? containersOf(row) : [row];
  const routed = containers.filter(({ fqdn }) => fqdn);
  const [holder, other] = kind === "service" ? routed : containers;
  if (!holder || other || row.build_pack === "dockercompose") {
    const argument = kind === "service" ? "urls" : "docker_compose_domains";
    throw new Problem(
      "unsupported",
      `It is not clear which container of "${row.name}" the domain is for. Set "${argument}" with coolify.update_${kind}.`,
    );
  }
  return { row, name: holder.name, urls: urlsIn(storedUrls(holder)) };
}

/** Ports are ignored, and a name without a scheme matches both http and https. */
function isNamedBy(url: string, given: string): boolean {
  const [one, other] = addressesIn(`${url},${given}`);
  if (!one || !other || !hasSameHostAndPath(one, other)) return false;
  return one.secure === other.secure || !given.includes("://");
}

/** The wanted domains that the list lacks, as full URLs. */
export function missingDomains(existing: string[], wanted: string[]): string[] {
  // A port after the host picks the container's port.
  const port = addressesIn(existing[0])[0]?.port;
  const whole = wanted.flatMap((given) =>
    given.includes("://")
      ? given
      : addressesIn(given).map((address) => toUrl({ ...address, secure: true, port: address.port ?? port })),
  );
  return [...new Set(whole)].filter((url) => !existing.some((each) => isNamedBy(each, url)));
}

/**
 * Adds `add_domains` and `remove_domains` to an update. Coolify accepts only the whole list, so it is built from the
 * current one each time the write is prepared. Undoing an addition keeps the domains that others have added since.
 */
export function withDomainEdits(kind: RoutedKind, update: UpdateOperation): WriteOperation {
  const { undo } = update;
  const whole = kind === "service" ? "urls" : "domains";
  const addedBy = ({ state, delivery }: SentDomainEdit) =>
    delivery !== "unneeded" && state.added?.length ? state.added : undefined;

  return defineWrite<JsonObject, DomainEditState, UpdateReceipt>({
    ...update,
    stored: { state: domainEditState, receipt: updateReceipt },
    async prepare(context, given: DomainEditArgs) {
      const { add_domains: add, remove_domains: remove, ...rest } = given;
      if (!add && !remove) return update.prepare(context, given);
      if (given[whole] !== undefined) {
        throw new Problem("invalid_arguments", `Pass either ${whole}, or add_domains and remove_domains.`);
      }

      const holder = await readDomainHolder(context, kind, given.uuid);
      const kept = holder.urls.filter((url) => !remove?.some((each) => isNamedBy(url, each)));
      const added = missingDomains(kept, add ?? []);
      const url = [...kept, ...added].join(",");
      const list = kind === "service" ? [{ name: holder.name, url }] : url || null;
      const prepared = await update.prepare(context, { ...given, [whole]: list });
      const onlyAdds = !remove && Object.keys(rest).every((name) => name === "uuid");
      return onlyAdds ? { ...prepared, state: { ...prepared.state, added } } : prepared;
    },
    undo: undo && {
      ...undo,
      calls(sent: SentDomainEdit) {
        const added = addedBy(sent);
        if (!added) return undo.calls(sent);
        return [
          callTo(`coolify.update_${kind}`, { uuid: sent.args.uuid, remove_domains: added, as_given: true }),
        ];
      },
      async drift(context, sent: SentDomainEdit) {
        const added = addedBy(sent);
        if (!added) return undo.drift(context, sent);
        const gone = missingDomains((await readDomainHolder(context, kind, sent.args.uuid)).urls, added);
        return gone.length > 0
          ? `The ${sent.state.name} has changed since: it no longer has ${gone.join(", ")}.`
          : undefined;
      },
    },
  });
}
