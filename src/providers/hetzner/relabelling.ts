import * as z from "zod";
import type { Context } from "../../catalog/context.ts";
import { type Labels, parseSelector } from "../../catalog/selector.ts";
import { type Family, listRows } from "./api/family.ts";
import { firewalls, loadBalancers } from "./families/network-rows.ts";
import type { Assessment } from "./writes/definition.ts";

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

/** Firewalls and load balancers can pick servers by label, so a label can change what reaches a server. */
export async function assessRelabelling(
  context: Context,
  family: Family,
  before: Labels,
  after: Labels,
): Promise<Assessment> {
  if (family.kind !== "server" || labelDiff(before, after).length === 0) return {};
  const [allFirewalls, allBalancers] = await Promise.all([
    listRows(context, firewalls),
    listRows(context, loadBalancers),
  ]);

  const moveOf = (bindings: { label_selector?: { selector: string } | null }[]) => {
    const tests = bindings.flatMap(({ label_selector }) =>
      label_selector ? [parseSelector(label_selector.selector)] : [],
    );
    const [was, is] = [before, after].map((labels) => tests.some((holds) => holds(labels)));
    if (was === is) return [];
    return [is ? "starts" : "stops"];
  };
  const firewallMoves = allFirewalls.flatMap(({ id, row }) =>
    moveOf(row.applied_to).map((move) => ({
      ref: context.ref(firewalls.kind, id),
      text: `The firewall "${row.name}" ${move} selecting this server by its labels.`,
    })),
  );
  const balancerMoves = allBalancers.flatMap(({ id, row }) =>
    moveOf(row.targets).map((move) => ({
      ref: context.ref(loadBalancers.kind, id),
      text: `The load balancer "${row.name}" ${move} selecting this server by its labels.`,
    })),
  );
  return {
    dangers: firewallMoves.map(({ text }) => text),
    warnings: balancerMoves.map(({ text }) => text),
    affects: [...firewallMoves, ...balancerMoves].map(({ ref }) => ref),
  };
}
