import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import { type Check, defineWrite, type Sent } from "../../../catalog/operation.ts";
import { pick } from "../../../core/collections.ts";
import { Problem, UpstreamProblem } from "../../../core/problem.ts";
import type { Fields } from "../../../core/result.ts";
import { type Assessment, assessed, resolveWrite, type WriteDefinition, writeHeadOf } from "./definition.ts";
import { type Family, findRow, locate, nameOf, targetOf } from "./family.ts";
import {
  changesOf,
  compare,
  dangersOf,
  diffOf,
  encode,
  ruleOf,
  storedFields,
  unverifiable,
  valueIn,
} from "./fields.ts";
import { bodyArguments, call, pathArguments, routeOf } from "./request.ts";

export interface Update extends WriteDefinition {
  /** What Coolify wants in the request beside the fields that change. It is neither shown nor read back. */
  also?(row: Fields, args: Fields): Fields;
  /** `changed` names the fields that get another value. */
  assess?(context: Context, row: Fields, args: Fields, changed: string[]): Assessment | Promise<Assessment>;
  /** Coolify saves some fields before it checks others, so even a refusal must be read back. */
  savesInPart?: boolean;
  /** Said after a write that was confirmed, such as when it takes effect. */
  afterwards?: string;
}

interface State {
  name: string;
  args: Fields;
  also: Fields;
  wanted: Fields;
  /** The earlier values of the fields that change, as far as Coolify showed them. */
  before: Fields;
}

export function update(family: Family, definition: Update) {
  const { route } = definition;
  const { fields, param } = family;
  const head = writeHeadOf(definition, family, true);

  async function check(
    context: Context,
    { state, delivery }: Sent<Fields, State, null>,
  ): Promise<Check<null>> {
    const { name, wanted, before } = state;
    const row = await findRow(context, family, state.args);
    if (!row) return { status: "mismatch", message: `The ${name} is gone.` };
    const { differing, hidden } = compare(fields, wanted, row);
    if (differing.length > 0) {
      const asBefore = compare(fields, before, row).differing.length === 0;
      const message = `The ${name} does not have the ${differing.join(", ")} that was sent.`;
      return { status: asBefore ? "untouched" : "mismatch", message };
    }
    if (hidden.length > 0) {
      const rest = hidden.length < Object.keys(wanted).length ? " The rest reads back as asked." : "";
      return { status: "unavailable", message: unverifiable(hidden) + rest };
    }
    if (delivery === "unneeded") return { status: "confirmed", message: `The ${name} was already as asked.` };
    return {
      status: "confirmed",
      message: `The ${name} reads back as asked. ${definition.afterwards ?? ""}`.trim(),
    };
  }

  /** A flag that Coolify returns as a number, or a port as text, must go back as the route's type. */
  function asArgument(name: string, value: unknown): unknown {
    const types = [routeOf(route).body?.[name]?.type].flat();
    if (types.includes("boolean")) return Boolean(value);
    if (value === null) return null;
    if (types.includes("integer") || types.includes("number")) return Number(value);
    return types.includes("string") ? String(value) : value;
  }

  function inverseArguments({ args, before }: Pick<State, "args" | "before">): Fields {
    const address = { ...pathArguments(route, args), ...pick(args, param ? [param] : []) };
    const required = pick(args, routeOf(route).required ?? []);
    const earlier = Object.entries(before).map(([name, value]) => [name, asArgument(name, value)]);
    return { ...required, ...address, ...Object.fromEntries(earlier) };
  }

  function obstacleToUndo(state: State, hidden: string[]): string | undefined {
    if (hidden.length > 0) return `Coolify does not show the earlier ${hidden.join(", ")}.`;
    const issues = head.args.safeParse(inverseArguments(state)).error?.issues ?? [];
    const stuck = issues.map(({ path }) => String(path[0] ?? "state"));
    return stuck.length > 0 ? `Coolify's API cannot set the earlier ${stuck.join(", ")} again.` : undefined;
  }

  return defineWrite<Fields, State, null>({
    ...head,
    async prepare(context, given) {
      const { row, args } = await locate(
        context,
        family,
        await resolveWrite(context, definition, family, given),
      );
      const body = bodyArguments(route, { ...args, ...(param && { [param]: undefined }) });
      const wanted = storedFields(fields, body);
      if (Object.keys(wanted).length === 0) throw new Problem("invalid_arguments", "Pass a field to change.");

      const { differing, hidden } = compare(fields, wanted, row);
      const changed = [...differing, ...hidden];
      const changes = changesOf(fields, body, row);
      const before = Object.fromEntries(
        differing.map((name) => [name, valueIn(fields, row, name, wanted[name])]),
      );
      const name = nameOf(family, row);
      const state = { name, args, wanted, before, also: definition.also?.(row, args) ?? {} };
      const plan = {
        title: `set ${(changed.length > 0 ? changed : Object.keys(wanted)).join(", ")} on ${name}`,
        target: targetOf(context, family, args),
        diff: diffOf(context, fields, changes),
        basis: before,
        dangers: dangersOf(fields, changes),
        holds: Object.keys(row).flatMap((field) => (ruleOf(fields, field).secret ? String(row[field]) : [])),
        unchanged: changed.length === 0,
        irreversible: obstacleToUndo(state, hidden),
        state,
      };
      return assessed(definition, plan, await definition.assess?.(context, row, args, changed));
    },
    async send(context, _, { args, also }) {
      try {
        await call(context, definition, encode(fields, route, { ...args, ...also }), z.unknown());
        return null;
      } catch (error) {
        const refused = error instanceof UpstreamProblem && (error.status === 409 || error.status === 422);
        if (!(refused && definition.savesInPart)) throw error;
        throw new UpstreamProblem(error.reason, error.message, { status: error.status, impact: "finished" });
      }
    },
    check,
    undo: {
      calls: ({ state }) =>
        Object.keys(state.before).length > 0 ? [{ operation: head.id, args: inverseArguments(state) }] : [],
      async drift(context, { state }) {
        const row = await findRow(context, family, state.args);
        if (!row) return `The ${state.name} is gone.`;
        // A write that went through in part left some fields as they were, which is no drift.
        const notAsBefore = compare(fields, state.before, row).differing;
        const moved = compare(fields, state.wanted, row).differing.filter((name) =>
          notAsBefore.includes(name),
        );
        return moved.length > 0 ? `Its ${moved.join(", ")} changed since.` : undefined;
      },
    },
  });
}
