import { Problem } from "../../../core/problem.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Routing } from "../../../provider-api/exposure.ts";
import type { Redirect } from "../../../provider-api/redirect.ts";
import { stateOf } from "../api/status.ts";
import { isNamedBy, readDomainHolders } from "../applications/domain-holders.ts";
import { forwardAt, requireForwardable } from "../applications/labels/forward.ts";
import { forwardOf } from "../applications/labels/generate.ts";
import { editDomains } from "./expose.ts";

/** Coolify's API has no routes of their own, so an application gets the domain, and labels that redirect it. */
export async function redirectCalls(context: Context, wanted: Redirect): Promise<Routing> {
  const { domain, to, keep_path, permanent, plain, on, takesOver } = wanted;
  const cannot = (why: string) => new Problem("unsupported", `"${on?.name}" ${why}.`);
  if (on?.kind !== "application") throw cannot("is a service, whose labels come from its compose file");
  const all = await readDomainHolders(context, "application", on.id);
  const { row, holders } = all;
  requireForwardable(row, to);
  if (stateOf(row) === "exited") throw cannot("is not running, and labels only count on a running container");

  const present = holders[0]?.urls.find((url) => isNamedBy(url, domain));
  const add_domains = [present ?? `${plain ? "http" : "https"}://${domain}`];
  const redirect_to = { to, keep_path, permanent };
  const { location } = forwardOf(redirect_to);
  const forward = forwardAt(row, { host: domain, path: "/" });
  const hasChanges = forward?.location !== location || forward.permanent !== permanent;
  const calls = present
    ? editDomains(all, { add_domains, redirect_to }, [], hasChanges)
    : editDomains(all, { add_domains, ...(takesOver && { take_over: true }) }, [], true).toSpliced(1, 0, {
        // Coolify drops custom labels when the domains change. Removing the domain also removes these.
        ...callTo("coolify.update_application", { uuid: on.id, add_domains, redirect_to }),
        foreseen: { title: `redirect ${domain} in the labels of "${row.name}"`, coversDangers: true },
        group: row.uuid,
        within: true,
      });
  return {
    calls,
    warnings: [
      `The redirect is in the labels of "${row.name}", so it only answers while that runs. Saving its domains or resetting its labels in Coolify's own page can drop it.`,
    ],
    retryCertificate: callTo("coolify.restart_application", { uuid: on.id }),
  };
}
