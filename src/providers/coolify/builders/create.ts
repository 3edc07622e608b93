import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import type { Watch } from "../api/watch.ts";
import {
  extendPlan,
  type PlanExtras,
  resolveWrite,
  type WriteDefinition,
  writeInfoOf,
} from "./definition.ts";
import { changesOf, compareFields, dangersOf, describeHidden, diffOf, encodeArguments } from "./fields.ts";
import { describeOwner } from "./owner.ts";
import { bodyArguments, callRoute, pathArguments, record } from "./request.ts";
import { findRow, idOf, listRows, nameOf, type ResourceType, targetOf } from "./resource-type.ts";
import { requireEffect, timingsOf } from "./timing.ts";
import { type ExtraRequest, sendRequest } from "./update-requests.ts";

/** Each hook gets the arguments as `resolve` left them. */
export interface Create extends WriteDefinition {
  /** The id, without `coolify.`, of the delete that undoes it. */
  undoneBy?: string;
  foresee?: WriteOperation["foresee"];
  /** What the new row must show, if not the body as it is sent. */
  wanted?(body: JsonObject, args: JsonObject): JsonObject;
  /** Requests that set what Coolify drops or overwrites on a create. The new row's id is added to them. */
  after?(reply: JsonObject, args: JsonObject): ExtraRequest[];
  /** An update may make the row anew under another id, so an undo finds it by its label. */
  mayBeReplaced?(args: JsonObject): boolean;
  /** Whether a listed row could be this one. By default, whether it has the same label. */
  resembles?(row: JsonObject, args: JsonObject): boolean;
  /** `given` is the arguments before `resolve`. */
  assess?(
    context: Context,
    args: JsonObject,
    namesakes: JsonObject[],
    given: JsonObject,
  ): PlanExtras | Promise<PlanExtras>;
  /** Names what was asked for but is no field of the row, and is not so. */
  alsoDiffering?(context: Context, row: JsonObject, args: JsonObject): Promise<string[]>;
  /** What to tell the caller about the new row. */
  outcome?(
    context: Context,
    row: JsonObject,
    args: JsonObject,
  ): Partial<Pick<Check, "data" | "next" | "message" | "untilActivated">>;
  /** For a row that is as asked: anything that is still to be waited for. */
  awaitResult?(
    context: Context,
    row: JsonObject,
    sent: Sent<JsonObject, State, Receipt>,
  ): Promise<Check<Watch> | undefined>;
  /** Why the row should no longer be deleted by an undo, though its fields are as they were. */
  inUse?(context: Context, row: JsonObject, args: JsonObject): Promise<string | undefined>;
}

interface State {
  args: JsonObject;
  wanted: JsonObject;
  /** Names are not unique, so after a lost reply the new row is the one that is not among these. */
  namesakes: string[];
}

interface Receipt {
  watch?: Watch;
  id?: string;
}

export function create(resourceType: ResourceType, definition: Create) {
  const { route, undoneBy } = definition;
  const { noun, param = "uuid", key = "uuid", label = "name", fields } = resourceType;

  async function lookalikes(context: Context, args: JsonObject): Promise<JsonObject[]> {
    const sameLabel = (row: JsonObject) =>
      args[label] === undefined ||
      compareFields(fields, { [label]: args[label] }, row).differing.length === 0;
    const rows = await listRows(context, resourceType, args);
    return rows.filter((row) => definition.resembles?.(row, args) ?? sameLabel(row));
  }

  async function check(context: Context, sent: Sent<JsonObject, State, Receipt>): Promise<Check<Receipt>> {
    const { state, receipt } = sent;
    const candidates = receipt?.id
      ? [receipt.id]
      : (await lookalikes(context, state.args)).map((row) => idOf(resourceType, row));
    const [id, ...others] = candidates.filter(
      (each) => each === receipt?.id || !state.namesakes.includes(each),
    );
    if (others.length > 0) {
      return { status: "unavailable", message: `More than one such ${noun} is new. Look at each.` };
    }
    const address = { ...state.args, [param]: id };
    const row = id === undefined ? undefined : await findRow(context, resourceType, address);
    if (!row) return { status: "untouched", message: `There is no new ${noun} like this one.` };

    const target = targetOf(context, resourceType, address);
    const own = definition.outcome?.(context, row, address) ?? {};
    const data = { ...(target && param === "uuid" ? { ref: target } : { [param]: id }), ...own.data };
    const found = { receipt: { id }, target, data };
    const { differing, hidden } = compareFields(fields, state.wanted, row);
    differing.push(...((await definition.alsoDiffering?.(context, row, address)) ?? []));
    const created = `Created ${nameOf(resourceType, row)}`;
    if (differing.length > 0) {
      return {
        ...found,
        status: "mismatch",
        message: `${created}, but with another ${differing.join(", ")}.`,
      };
    }
    const result = await definition.awaitResult?.(context, row, sent);
    if (result && result.status !== "confirmed") {
      return {
        ...result,
        ...found,
        receipt: { id, watch: result.receipt },
        message: `${created}. ${result.message}`,
      };
    }
    const message = [`${created}.`, own.message, hidden.length > 0 && describeHidden(hidden)];
    return { ...own, ...found, status: "confirmed", message: message.filter(Boolean).join(" ") };
  }

  function lastingName({ state, receipt }: Sent<JsonObject, State, Receipt>): unknown {
    const byLabel = state.namesakes.length === 0 && definition.mayBeReplaced?.(state.args);
    return byLabel ? state.args[label] : receipt?.id;
  }

  function inverse(sent: Sent<JsonObject, State, Receipt>): Call[] {
    const { state, receipt } = sent;
    if (!receipt?.id || state.namesakes.includes(receipt.id)) return [];
    const args = { ...pathArguments(route, state.args), [param]: lastingName(sent) };
    return [{ operation: `coolify.${undoneBy}`, args }];
  }

  async function drift(context: Context, sent: Sent<JsonObject, State, Receipt>) {
    const { state } = sent;
    const address = { ...state.args, [param]: lastingName(sent) };
    const row = await findRow(context, resourceType, address);
    if (!row) return `The ${noun} is gone.`;
    const { differing } = compareFields(fields, state.wanted, row);
    if (differing.length > 0) return `Its ${differing.join(", ")} changed since.`;
    return definition.inUse?.(context, row, address);
  }

  return defineWrite<JsonObject, State, Receipt>({
    ...writeInfoOf(definition, resourceType),
    async prepare(context, given) {
      const args = await resolveWrite(context, definition, resourceType, given);
      const body = bodyArguments(route, args);
      if (definition.timing && !args.as_given) {
        const turnedOn = Object.keys(body).filter((name) => given[name]);
        requireEffect(await timingsOf(definition.timing, turnedOn, { context, row: args, stored: {}, args }));
      }
      const namesakes = await lookalikes(context, args);
      const changes = changesOf(fields, body);
      const plan = {
        title: `create ${nameOf(resourceType, { [label]: args[label] })}${await describeOwner(context, resourceType, args)}`,
        target: param === "uuid" ? undefined : targetOf(context, resourceType, args),
        diff: diffOf(context, fields, changes),
        dangers: dangersOf(fields, changes),
        state: {
          args,
          wanted: definition.wanted?.(body, args) ?? body,
          namesakes: namesakes.map((row) => idOf(resourceType, row)),
        },
      };
      return extendPlan(definition, plan, await definition.assess?.(context, args, namesakes, given));
    },
    async send(context, _, { args }) {
      // Only the id is kept: some replies hold passwords.
      const reply = await callRoute(
        context,
        definition,
        encodeArguments(fields, route, args),
        record.catch({}),
      );
      const id = reply[key] ?? (isJsonObject(reply.data) ? reply.data[key] : undefined);
      if (id === undefined || id === null) return {};
      for (const request of definition.after?.(reply, args) ?? []) {
        const addressed = { ...request, args: { ...request.args, [param]: id } };
        // The id must reach the journal even so, and reading back names what is missing.
        await sendRequest(context, resourceType, addressed).catch(() => undefined);
      }
      return { id: String(id) };
    },
    foresee: definition.foresee,
    check,
    undo: undoneBy ? { calls: inverse, drift } : undefined,
  });
}
