import * as z from "zod";
import type { Context } from "../../catalog/context.ts";
import { defineWrite, type WriteOperation } from "../../catalog/operation.ts";
import { ANY_KIND } from "../../catalog/schema.ts";
import type { Labels } from "../../catalog/selector.ts";
import { Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import { type Family, readRow, stemOf } from "./api/family.ts";
import { routeOf } from "./api/requests.ts";
import { assessRelabelling, labelDiff, labelOf, labelsArgument } from "./relabelling.ts";
import { nameOf } from "./writes/definition.ts";
import { sendMerged } from "./writes/merge.ts";

interface State {
  name: string;
  before: Labels;
  after: Labels;
}

function merged(labels: Labels, set: Labels = {}, unset: string[] = []): Labels {
  return Object.fromEntries(Object.entries({ ...labels, ...set }).filter(([key]) => !unset.includes(key)));
}

/** Hetzner replaces all of a resource's labels at once. This reads them first, and merges. */
export function setLabels(families: Family[]): WriteOperation {
  function locate(target: string) {
    const ref = parseRef(target);
    const family = families.find(({ kind }) => kind === ref?.kind);
    if (!ref || !family)
      throw new Problem("invalid_arguments", `"${target}" is not a Hetzner resource with labels.`);
    return { family, id: ref.id };
  }

  async function labelsOf(context: Context, target: string): Promise<Labels> {
    const { family, id } = locate(target);
    return (await readRow(context, family, id)).labels;
  }

  /** Only the keys that the write changed count, so that others may edit the rest meanwhile. */
  const agrees = (seen: Labels, { before, after }: State, side: "before" | "after") =>
    labelDiff(before, after).every(({ key, ...change }) => labelOf(seen, key) === change[side]);

  return defineWrite({
    id: "hetzner.set_labels",
    summary: "Add, change or remove labels on any Hetzner resource, keeping the others",
    keywords: "tag merge mark server volume",
    method: "PUT",
    path: "/{target}",
    effect: "write",
    args: z.strictObject({
      target: z.string().min(1).meta({ kind: ANY_KIND }),
      set: labelsArgument.optional(),
      unset: z.array(z.string()).optional(),
    }),
    async prepare(context, { target, set = {}, unset = [] }) {
      const clash = unset.find((key) => Object.hasOwn(set, key));
      if (clash)
        throw new Problem("invalid_arguments", `"${clash}" is in both "set" and "unset". Keep it in one.`);
      if (unset.length + Object.keys(set).length === 0)
        throw new Problem("invalid_arguments", 'Pass "set" or "unset".');

      const { family, id } = locate(target);
      const row = await readRow(context, family, id);
      const before = row.labels;
      const after = merged(before, set, unset);
      const diff = labelDiff(before, after).map(({ key, ...change }) => ({
        field: `labels.${key}`,
        ...change,
      }));
      const name = nameOf(family, row, id);
      const edits = [
        ...Object.entries(set).map(([key, value]) => `${key}=${value}`),
        ...unset.map((key) => `no ${key}`),
      ];
      return {
        ...(await assessRelabelling(context, family, before, after)),
        title: `label ${name} with ${edits.join(", ")}`,
        target,
        diff,
        unchanged: diff.length === 0,
        state: { name, before, after },
      };
    },
    async send(context, { target, set, unset }, _: State) {
      const { family, id } = locate(target);
      const route = routeOf(`update_${stemOf(family)}`);
      await sendMerged(context, family, id, route, ({ labels }) => ({ labels: merged(labels, set, unset) }));
      return null;
    },
    async check(context, { args, state }) {
      const seen = await labelsOf(context, args.target);
      const message = `The ${state.name} has the labels ${JSON.stringify(seen)}.`;
      if (agrees(seen, state, "after")) return { status: "confirmed", message };
      return { status: agrees(seen, state, "before") ? "untouched" : "mismatch", message };
    },
    undo: {
      calls({ args, state }) {
        const changes = labelDiff(state.before, state.after);
        const set = changes.flatMap(({ key, before }) => (before === undefined ? [] : [[key, before]]));
        const unset = changes.flatMap(({ key, before }) => (before === undefined ? [key] : []));
        return [
          {
            operation: "hetzner.set_labels",
            args: { target: args.target, set: Object.fromEntries(set), unset },
          },
        ];
      },
      async drift(context, { args, state }) {
        const seen = await labelsOf(context, args.target);
        return agrees(seen, state, "after") ? undefined : `Its labels are now ${JSON.stringify(seen)}.`;
      },
    },
  });
}
