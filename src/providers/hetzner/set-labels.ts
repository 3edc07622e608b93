import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import type { JsonObject } from "../../core/result.ts";
import { callTo } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../provider-api/operation.ts";
import { ANY_KIND } from "../../provider-api/schema.ts";
import type { Labels } from "../../provider-kit/label-selector.ts";
import { describeDrift, judgeReadBack } from "../../provider-kit/read-back.ts";
import { displayName } from "./api/display-names.ts";
import { labelDiff, labelOf, labelsArgument } from "./api/labels.ts";
import { dynamicRoute } from "./api/requests.ts";
import { type ResourceType, readRow, stemOf } from "./api/resource-type.ts";
import { sendMerged } from "./builders/merge.ts";
import { assessServerLabels } from "./resources/label-selectors.ts";

const storedLabels = z.record(z.string(), z.string());
const storedState = z.object({ name: z.string(), before: storedLabels, after: storedLabels });
type State = z.output<typeof storedState>;

/** Picks the labels that the write changed, with null for a missing one. Other clients may edit the rest. */
function pickChanged(labels: Labels, { before, after }: State): JsonObject {
  return Object.fromEntries(labelDiff(before, after).map(({ key }) => [key, labelOf(labels, key) ?? null]));
}

function mergeLabels(labels: Labels, set: Labels = {}, unset: string[] = []): Labels {
  return Object.fromEntries(Object.entries({ ...labels, ...set }).filter(([key]) => !unset.includes(key)));
}

/** Hetzner only replaces all of a resource's labels at once, so this write reads them first and merges. */
export function setLabels(resourceTypes: ResourceType[]): WriteOperation {
  function parseTarget(target: string) {
    const ref = parseRef(target);
    const resourceType = resourceTypes.find(({ kind }) => kind === ref?.kind);
    if (!ref || !resourceType)
      throw new Problem("invalid_arguments", `"${target}" is not a Hetzner resource with labels.`);
    return { resourceType, id: ref.id };
  }

  async function readLabels(context: Context, target: string): Promise<Labels> {
    const { resourceType, id } = parseTarget(target);
    return (await readRow(context, resourceType, id)).labels;
  }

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
    stored: { state: storedState, receipt: z.null() },
    async prepare(context, { target, set = {}, unset = [] }) {
      const clash = unset.find((key) => Object.hasOwn(set, key));
      if (clash)
        throw new Problem("invalid_arguments", `"${clash}" is in both "set" and "unset". Keep it in one.`);
      if (unset.length + Object.keys(set).length === 0)
        throw new Problem("invalid_arguments", 'Pass "set" or "unset".');

      const { resourceType, id } = parseTarget(target);
      const row = await readRow(context, resourceType, id);
      const before = row.labels;
      const after = mergeLabels(before, set, unset);
      const diff = labelDiff(before, after).map(({ key, ...change }) => ({
        field: `labels.${key}`,
        ...change,
      }));
      const name = displayName(resourceType, row, id);
      const edits = [
        ...Object.entries(set).map(([key, value]) => `${key}=${value}`),
        ...unset.map((key) => `no ${key}`),
      ];
      return {
        ...(resourceType.kind === "server" && (await assessServerLabels(context, before, after))),
        title: `label ${name} with ${edits.join(", ")}`,
        target,
        diff,
        unchanged: diff.length === 0,
        state: { name, before, after },
      };
    },
    async send(context, { target, set, unset }) {
      const { resourceType, id } = parseTarget(target);
      const route = dynamicRoute(`update_${stemOf(resourceType)}`);
      await sendMerged(context, resourceType, id, route, ({ labels }) => ({
        labels: mergeLabels(labels, set, unset),
      }));
      return null;
    },
    async check(context, { args, state }) {
      const labels = await readLabels(context, args.target);
      const { status } = judgeReadBack(pickChanged(labels, state), {
        before: pickChanged(state.before, state),
        wanted: pickChanged(state.after, state),
      });
      return { status, message: `The ${state.name} has the labels ${JSON.stringify(labels)}.` };
    },
    undo: {
      calls({ args: { target }, state }) {
        const changes = labelDiff(state.before, state.after);
        const set = changes.flatMap(({ key, before }) => (before === undefined ? [] : [[key, before]]));
        const unset = changes.flatMap(({ key, before }) => (before === undefined ? [key] : []));
        return [callTo("hetzner.set_labels", { target, set: Object.fromEntries(set), unset })];
      },
      async drift(context, { args, state }) {
        const current = pickChanged(await readLabels(context, args.target), state);
        return describeDrift(state.name, current, pickChanged(state.after, state));
      },
    },
  });
}
