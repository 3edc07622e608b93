import type { Context } from "../../../provider-api/context.ts";
import { type Labels, parseSelector } from "../../../provider-kit/label-selector.ts";
import { labelDiff } from "../api/labels.ts";
import { listRows } from "../api/resource-type.ts";
import type { Assessment } from "../builders/definition.ts";
import { dangersOfServices } from "./network-dangers.ts";
import { type Binding, firewalls, loadBalancers } from "./network-rows.ts";

type SelectionChange = "starts" | "stops";

/** Says whether the selectors start or stop matching a server. Empty if the new labels change nothing. */
function selectionChanges(bindings: Binding[], before: Labels | undefined, after: Labels): SelectionChange[] {
  const selectors = bindings.flatMap(({ label_selector }) =>
    label_selector ? [parseSelector(label_selector.selector)] : [],
  );
  const [was, is] = [before, after].map((labels) => selectors.some((matches) => labels && matches(labels)));
  if (was === is) return [];
  return [is ? "starts" : "stops"];
}

/** Treats a change in selection like adding or removing the server as a target. */
async function assessBalancers(context: Context, before: Labels | undefined, after: Labels) {
  const changes = (await listRows(context, loadBalancers)).flatMap(({ id, row }) =>
    selectionChanges(row.targets, before, after).map((change) => ({
      change,
      ref: context.ref(loadBalancers.kind, id),
      text: `The load balancer "${row.name}" ${change} selecting this server by its labels.`,
      services: row.services,
    })),
  );
  const joined = changes.filter(({ change }) => change === "starts");
  const left = changes.filter(({ change }) => change === "stops");
  return {
    removal: left.map(({ text }) => text).join(" ") || undefined,
    dangers: joined.flatMap(({ services }) => dangersOfServices(services)),
    warnings: joined.map(({ text }) => text),
    affects: changes.map(({ ref }) => ref),
  };
}

/** A new server's labels can put it behind a load balancer. A firewall is no danger, as the server has no traffic yet. */
export async function assessNewServer(context: Context, labels: Labels): Promise<Assessment> {
  return Object.keys(labels).length > 0 ? assessBalancers(context, undefined, labels) : {};
}

/** Firewalls and load balancers can select servers by label, so a new label can change a server's traffic. */
export async function assessServerLabels(
  context: Context,
  before: Labels,
  after: Labels,
): Promise<Assessment> {
  if (labelDiff(before, after).length === 0) return {};
  const [allFirewalls, balancers] = await Promise.all([
    listRows(context, firewalls),
    assessBalancers(context, before, after),
  ]);
  const changes = allFirewalls.flatMap(({ id, row }) =>
    selectionChanges(row.applied_to, before, after).map((change) => ({
      ref: context.ref(firewalls.kind, id),
      text: `The firewall "${row.name}" ${change} selecting this server by its labels.`,
    })),
  );
  return {
    ...balancers,
    dangers: [...changes.map(({ text }) => text), ...balancers.dangers],
    affects: [...changes.map(({ ref }) => ref), ...balancers.affects],
  };
}
