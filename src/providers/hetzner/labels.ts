import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import type { Context } from "../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../provider-api/operation.ts";
import { ANY_KIND } from "../../provider-api/schema.ts";
import type { Labels } from "../../provider-kit/label-selector.ts";
import { routeOf } from "./api/requests.ts";
import { type ResourceType, readRow, stemOf } from "./api/resource-type.ts";
import { nameOf } from "./builders/definition.ts";
import { sendMerged } from "./builders/merge.ts";
import { assessRelabelling, labelDiff, labelOf, labelsArgument } from "./relabelling.ts";

interface State {
  name: string;
  before: Labels;
  after: Labels;
}

function merged(labels: Labels, set: Labels = {}, unset: string[] = []): Labels {
  return Object.fromEntries(Object.entries({ ...labels, ...set }).filter(([key]) => !unset.includes(key)));
}

/** Hetzner replaces all of a resource's labels at once. This reads them first, and merges. */
export function setLabels(resourceTypes: ResourceType[]): WriteOperation {
  function locate(target: string) {
    const ref = parseRef(target);
    const resourceType = resourceTypes.find(({ kind }) => kind === ref?.kind);
    if (!ref || !resourceType)
      throw new Problem("invalid_arguments", `"${target}" is not a Hetzner resource with labels.`);
    return { resourceType, id: ref.id };
  }

  async function labelsOf(context: Context, target: string): Promise<Labels> {
    const { resourceType, id } = locate(target);
    return (await readRow(context, resourceType, id)).labels;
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

      const { resourceType, id } = locate(target);
      const row = await readRow(context, resourceType, id);
      const before = row.labels;
      const after = merged(before, set, unset);
      const diff = labelDiff(before, after).map(({ key, ...change }) => ({
        field: `labels.${key}`,
        ...change,
      }));
      const name = nameOf(resourceType, row, id);
      const edits = [
        ...Object.entries(set).map(([key, value]) => `${key}=${value}`),
        ...unset.map((key) => `no ${key}`),
      ];
      return {
        ...(await assessRelabelling(context, resourceType, before, after)),
        title: `label ${name} with ${edits.join(", ")}`,
        target,
        diff,
        unchanged: diff.length === 0,
        state: { name, before, after },
      };
    },
    async send(context, { target, set, unset }, _: State) {
      const { resourceType, id } = locate(target);
      const route = routeOf(`update_${stemOf(resourceType)}`);
      await sendMerged(context, resourceType, id, route, ({ labels }) => ({
        labels: merged(labels, set, unset),
      }));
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
