import * as z from "zod";
import type { Context } from "../../provider-api/context.ts";
import { type Labels, parseSelector } from "../../provider-kit/label-selector.ts";
import { listRows, type ResourceType } from "./api/resource-type.ts";
import type { Assessment } from "./builders/definition.ts";
import { dangersOfServices } from "./resources/network-dangers.ts";
import { type Binding, firewalls, loadBalancers } from "./resources/network-rows.ts";

const WORD = "[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?";
const RULE = 'up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

export const labelsArgument = z.record(
  z
    .string()
    .refine((key) => new RegExp(`^(?:[a-z0-9.-]{1,253}/)?${WORD}$`).test(key), `A label's key is ${RULE}`),
  z
    .string()
    .refine((value) => new RegExp(`^(?:${WORD})?$`).test(value), `A label's value is empty or ${RULE}`),
);

export function labelOf(labels: Labels, key: string): string | undefined {
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

export function labelDiff(before: Labels, after: Labels) {
  return Object.keys({ ...before, ...after })
    .map((key) => ({ key, before: labelOf(before, key), after: labelOf(after, key) }))
    .filter((change) => change.before !== change.after);
}

type Move = "starts" | "stops";

function movesOf(bindings: Binding[], before: Labels | undefined, after: Labels): Move[] {
  const tests = bindings.flatMap(({ label_selector }) =>
    label_selector ? [parseSelector(label_selector.selector)] : [],
  );
  const [was, is] = [before, after].map((labels) => tests.some((holds) => labels && holds(labels)));
  if (was === is) return [];
  return [is ? "starts" : "stops"];
}

/** Judged as adding or removing the server as a target is. */
async function assessBalancers(context: Context, before: Labels | undefined, after: Labels) {
  const moves = (await listRows(context, loadBalancers)).flatMap(({ id, row }) =>
    movesOf(row.targets, before, after).map((move) => ({
      move,
      ref: context.ref(loadBalancers.kind, id),
      text: `The load balancer "${row.name}" ${move} selecting this server by its labels.`,
      services: row.services,
    })),
  );
  const joined = moves.filter(({ move }) => move === "starts");
  const left = moves.filter(({ move }) => move === "stops");
  return {
    removal: left.map(({ text }) => text).join(" ") || undefined,
    dangers: joined.flatMap(({ services }) => dangersOfServices(services)),
    warnings: joined.map(({ text }) => text),
    affects: moves.map(({ ref }) => ref),
  };
}

/** A new server's labels can put it behind a load balancer. A firewall takes nothing from it. */
export async function assessNewServer(context: Context, labels: Labels): Promise<Assessment> {
  return Object.keys(labels).length > 0 ? assessBalancers(context, undefined, labels) : {};
}

/** Firewalls and load balancers can pick servers by label, so a label can change what reaches a server. */
export async function assessRelabelling(
  context: Context,
  resourceType: ResourceType,
  before: Labels,
  after: Labels,
): Promise<Assessment> {
  if (resourceType.kind !== "server" || labelDiff(before, after).length === 0) return {};
  const [allFirewalls, balancers] = await Promise.all([
    listRows(context, firewalls),
    assessBalancers(context, before, after),
  ]);
  const moves = allFirewalls.flatMap(({ id, row }) =>
    movesOf(row.applied_to, before, after).map((move) => ({
      ref: context.ref(firewalls.kind, id),
      text: `The firewall "${row.name}" ${move} selecting this server by its labels.`,
    })),
  );
  return {
    ...balancers,
    dangers: [...moves.map(({ text }) => text), ...balancers.dangers],
    affects: [...moves.map(({ ref }) => ref), ...balancers.affects],
  };
}
