import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { WriteOperation } from "../../../provider-api/operation.ts";
import type { Sent } from "../../../provider-api/write.ts";
import { addressesIn, samePlace, storedUrls, toUrl, urlsIn } from "../api/domains.ts";
import { containersOf, readWorkload } from "../api/workloads.ts";
import { withDomainPorts } from "./domain-ports.ts";

export type RoutedKind = "application" | "service";

const urls = z.array(z.string().regex(/^[^\s,]+$/, "Give one domain an item")).min(1);

export const domainEditArguments = {
  add_domains: urls
    .optional()
    .describe("Keeps the others. A bare name gets https and the first domain's port"),
  remove_domains: urls.optional().describe("Keeps the others"),
};

const edits = z.object(domainEditArguments);
const additions = z.object({ added: z.array(z.string()).min(1) });

/** The one container that has a workload's domains. They are written back whole, so each must have its port. */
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

/** Whatever their ports. A name without a scheme stands for both. */
function isNamedBy(url: string, given: string): boolean {
  const [one, other] = addressesIn(`${url},${given}`);
  if (!one || !other || !samePlace(one, other)) return false;
  return one.secure === other.secure || !given.includes("://");
}

/** Those of `wanted` that the list lacks, as whole URLs. */
export function missingDomains(present: string[], wanted: string[]): string[] {
  // A port after the host picks the container's port.
  const port = addressesIn(present[0])[0]?.port;
  const whole = wanted.flatMap((given) =>
    given.includes("://")
      ? given
      : addressesIn(given).map((address) => toUrl({ ...address, secure: true, port: address.port ?? port })),
  );
  return [...new Set(whole)].filter((url) => !present.some((each) => isNamedBy(each, url)));
}

/**
 * Coolify takes only the whole list of domains. This makes it from the list as it is whenever the write is prepared,
 * and undoes an addition without touching the domains that others have added since.
 */
export function withDomainEdits(kind: RoutedKind, update: WriteOperation): WriteOperation {
  const { undo } = update;
  const whole = kind === "service" ? "urls" : "domains";
  const addedBy = ({ state, delivery }: Sent) =>
    delivery === "unneeded" ? undefined : additions.safeParse(state).data?.added;

  return {
    ...update,
    async prepare(context, given) {
      const { add_domains: add, remove_domains: remove } = edits.parse(given);
      if (!add && !remove) return update.prepare(context, given);
      if (given[whole] !== undefined) {
        throw new Problem("invalid_arguments", `Pass either ${whole}, or add_domains and remove_domains.`);
      }
      const { add_domains: _, remove_domains: __, ...rest } = given;
      const holder = await readDomainHolder(context, kind, String(given.uuid));
      const kept = holder.urls.filter((url) => !remove?.some((each) => isNamedBy(url, each)));
      const added = missingDomains(kept, add ?? []);
      const url = [...kept, ...added].join(",");
      const list = kind === "service" ? [{ name: holder.name, url }] : url || null;
      const prepared = await update.prepare(context, { ...given, [whole]: list });
      const onlyAdds = !remove && Object.keys(rest).every((name) => name === "uuid");
      const state: JsonObject = isJsonObject(prepared.state) ? prepared.state : {};
      return onlyAdds ? { ...prepared, state: { ...state, added } } : prepared;
    },
    undo: undo && {
      ...undo,
      calls(sent) {
        const added = addedBy(sent);
        if (!added) return undo.calls(sent);
        return [
          { operation: update.id, args: { uuid: sent.args.uuid, remove_domains: added, as_given: true } },
        ];
      },
      async drift(context, sent) {
        const added = addedBy(sent);
        if (!added) return undo.drift(context, sent);
        const gone = missingDomains(
          (await readDomainHolder(context, kind, String(sent.args.uuid))).urls,
          added,
        );
        return gone.length > 0
          ? `Its ${whole} changed since: it no longer has ${gone.join(", ")}.`
          : undefined;
      },
    },
  };
}
