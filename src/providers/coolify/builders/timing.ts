import * as z from "zod";
import { groupBy } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import type routes from "../routes.json";

/** When a value takes effect after Coolify has stored it. */
const timing = z.union([
  // `rebuild` needs a forced deployment: a plain one of the same commit would reuse the image with the old value.
  z.enum(["now", "deployment", "rebuild"]),
  // Another setting disables the value. The text completes "Without effect until …".
  z.object({ until: z.string() }),
  // The text says, in full sentences, why the value has no effect and what to do instead.
  z.object({ never: z.string() }),
]);
export type Timing = z.infer<typeof timing>;

export const storedTimings = z.record(z.string(), timing);
export type Timings = z.infer<typeof storedTimings>;

export interface TimingInput {
  context: Context;
  /** The record with the write's arguments merged in. */
  row: JsonObject;
  /** The record before the write. Empty on a create. */
  stored: JsonObject;
  args: JsonObject;
  field: string;
}

export type TimingRule = Timing | ((subject: TimingInput) => Timing | Promise<Timing>);
export type TimingTable = Record<string, TimingRule>;

/** A table that must have a rule for each field of a route's body, except the `Unstored` ones. */
export type TableFor<Route extends keyof typeof routes, Unstored extends string = never> = Record<
  Exclude<(typeof routes)[Route] extends { body: infer Body } ? keyof Body : never, Unstored>,
  TimingRule
>;

/** Gives one rule to several fields. */
export function sameTiming<Name extends string>(rule: TimingRule, ...names: Name[]) {
  return Object.fromEntries(names.map((name) => [name, rule])) as Record<Name, TimingRule>;
}

export const asGivenArgument = z
  .boolean()
  .optional()
  .describe("Store just these values, even one that would have no effect");

export async function timingsOf(table: TimingTable, fields: string[], subject: Omit<TimingInput, "field">) {
  const timings: Timings = {};
  for (const field of fields) {
    const rule = table[field];
    if (rule) timings[field] = typeof rule === "function" ? await rule({ ...subject, field }) : rule;
  }
  return timings;
}

export function isNever(timing: Timing | undefined): timing is { never: string } {
  return typeof timing === "object" && "never" in timing;
}

/** A sentence for each reason why some of the fields would never take effect. */
export function whyNoEffect(timings: Timings): string[] {
  const reasons = Object.entries(timings).flatMap(([field, timing]) =>
    isNever(timing) ? [{ field, reason: timing.never }] : [],
  );
  return [...groupBy(reasons, ({ reason }) => [reason])].map(
    ([reason, group]) => `${group.map(({ field }) => field).join(", ")} would have no effect. ${reason}`,
  );
}

export function requireEffect(timings: Timings): void {
  const reasons = whyNoEffect(timings);
  if (reasons.length > 0) throw new Problem("unsupported", reasons.join(" "));
}

function headingOf(timing: Timing): string {
  if (timing === "now") return "In effect now";
  if (timing === "deployment") return "Waiting for the next deployment";
  if (timing === "rebuild") return "Waiting for a deployment with force, which rebuilds the image";
  return "until" in timing ? `Without effect until ${timing.until}` : "Only stored";
}

export function awaitsDeployment(timings: Timings): boolean {
  return Object.values(timings).some((timing) => timing === "deployment" || timing === "rebuild");
}

/** Says when each written field takes effect, and suggests a deployment if one is needed. */
export function describeTimings(
  timings: Timings,
  target: string | undefined,
): Pick<Check, "untilActivated" | "next"> {
  const groups = groupBy(Object.entries(timings), ([, timing]) => [headingOf(timing)]);
  const sentences = [...groups].map(
    ([heading, group]) => `${heading}: ${group.map(([field]) => field).join(", ")}.`,
  );
  const force = Object.values(timings).includes("rebuild");
  const deploy = { tool: "deploy", args: { targets: [target], ...(force && { force }) } };
  return {
    untilActivated: sentences.join(" ") || undefined,
    next: target && awaitsDeployment(timings) ? [deploy] : undefined,
  };
}
