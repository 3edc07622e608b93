import type { Context } from "../../../catalog/context.ts";
import {
  type Call,
  type Check,
  defineWrite,
  type Sent,
  type WriteOperation,
} from "../../../catalog/operation.ts";
import { type Fields, isFields } from "../../../core/result.ts";
import type { Watch } from "../lifecycle/evidence.ts";
import { type Assessment, assessed, resolveWrite, type WriteDefinition, writeHeadOf } from "./definition.ts";
import { type Family, findRow, idOf, listRows, nameOf, targetOf } from "./family.ts";
import { changesOf, compare, dangersOf, diffOf, encode, unverifiable } from "./fields.ts";
import { ofOwner } from "./owner.ts";
import { bodyArguments, call, pathArguments, record } from "./request.ts";
import { type FurtherRequest, sendRequest } from "./steps.ts";
import { requireEffect, timingsOf } from "./timing.ts";

/** Each hook gets the arguments as `resolve` left them. */
export interface Create extends WriteDefinition {
  /** The id, without `coolify.`, of the delete that undoes it. */
  undoneBy?: string;
  foresee?: WriteOperation["foresee"];
  /** What the new row must show, if not the body as it is sent. */
  wanted?(body: Fields, args: Fields): Fields;
  /** Requests that set what Coolify drops or overwrites on a create. The new row's id is added to them. */
  after?(reply: Fields, args: Fields): FurtherRequest[];
  /** An update may make the row anew under another id, so an undo finds it by its label. */
  mayBeReplaced?(args: Fields): boolean;
  /** Whether a listed row could be this one. By default, whether it has the same label. */
  resembles?(row: Fields, args: Fields): boolean;
  /** `given` is the arguments before `resolve`. */
  assess?(
    context: Context,
    args: Fields,
    namesakes: Fields[],
    given: Fields,
  ): Assessment | Promise<Assessment>;
  /** Names what was asked for but is no field of the row, and is not so. */
  alsoDiffering?(context: Context, row: Fields, args: Fields): Promise<string[]>;
  /** What to tell the caller about the new row. */
  outcome?(
    context: Context,
    row: Fields,
    args: Fields,
  ): Partial<Pick<Check, "data" | "next" | "message" | "untilActivated">>;
  /** For a row that is as asked: anything that is still to be waited for. */
  awaitResult?(
    context: Context,
    row: Fields,
    sent: Sent<Fields, State, Receipt>,
  ): Promise<Check<Watch> | undefined>;
  /** Why the row should no longer be deleted by an undo, though its fields are as they were. */
  inUse?(context: Context, row: Fields, args: Fields): Promise<string | undefined>;
}

interface State {
  args: Fields;
  wanted: Fields;
  /** Names are not unique, so after a lost reply the new row is the one that is not among these. */
  namesakes: string[];
}

interface Receipt {
  watch?: Watch;
  id?: string;
}

export function create(family: Family, definition: Create) {
  const { route, undoneBy } = definition;
  const { noun, param = "uuid", key = "uuid", label = "name", fields } = family;

  async function lookalikes(context: Context, args: Fields): Promise<Fields[]> {
    const sameLabel = (row: Fields) =>
      args[label] === undefined || compare(fields, { [label]: args[label] }, row).differing.length === 0;
    const rows = await listRows(context, family, args);
    return rows.filter((row) => definition.resembles?.(row, args) ?? sameLabel(row));
  }

  async function check(context: Context, sent: Sent<Fields, State, Receipt>): Promise<Check<Receipt>> {
    const { state, receipt } = sent;
    const candidates = receipt?.id
      ? [receipt.id]
      : (await lookalikes(context, state.args)).map((row) => idOf(family, row));
    const [id, ...others] = candidates.filter(
      (each) => each === receipt?.id || !state.namesakes.includes(each),
    );
    if (others.length > 0) {
      return { status: "unavailable", message: `More than one such ${noun} is new. Look at each.` };
    }
    const address = { ...state.args, [param]: id };
    const row = id === undefined ? undefined : await findRow(context, family, address);
    if (!row) return { status: "untouched", message: `There is no new ${noun} like this one.` };

    const target = targetOf(context, family, address);
    const own = definition.outcome?.(context, row, address) ?? {};
    const data = { ...(target && param === "uuid" ? { ref: target } : { [param]: id }), ...own.data };
    const found = { receipt: { id }, target, data };
    const { differing, hidden } = compare(fields, state.wanted, row);
    differing.push(...((await definition.alsoDiffering?.(context, row, address)) ?? []));
    const created = `Created ${nameOf(family, row)}`;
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
    const message = [`${created}.`, own.message, hidden.length > 0 && unverifiable(hidden)];
    return { ...own, ...found, status: "confirmed", message: message.filter(Boolean).join(" ") };
  }

  function lastingName({ state, receipt }: Sent<Fields, State, Receipt>): unknown {
    const byLabel = state.namesakes.length === 0 && definition.mayBeReplaced?.(state.args);
    return byLabel ? state.args[label] : receipt?.id;
  }

  function inverse(sent: Sent<Fields, State, Receipt>): Call[] {
    const { state, receipt } = sent;
    if (!receipt?.id || state.namesakes.includes(receipt.id)) return [];
    const args = { ...pathArguments(route, state.args), [param]: lastingName(sent) };
    return [{ operation: `coolify.${undoneBy}`, args }];
  }

  async function drift(context: Context, sent: Sent<Fields, State, Receipt>) {
    const { state } = sent;
    const address = { ...state.args, [param]: lastingName(sent) };
    const row = await findRow(context, family, address);
    if (!row) return `The ${noun} is gone.`;
    const { differing } = compare(fields, state.wanted, row);
    if (differing.length > 0) return `Its ${differing.join(", ")} changed since.`;
    return definition.inUse?.(context, row, address);
  }

  return defineWrite<Fields, State, Receipt>({
    ...writeHeadOf(definition, family),
    async prepare(context, given) {
      const args = await resolveWrite(context, definition, family, given);
      const body = bodyArguments(route, args);
      if (definition.timing && !args.as_given) {
        const turnedOn = Object.keys(body).filter((name) => given[name]);
        requireEffect(await timingsOf(definition.timing, turnedOn, { context, row: args, stored: {}, args }));
      }
      const namesakes = await lookalikes(context, args);
      const changes = changesOf(fields, body);
      const plan = {
        title: `create ${nameOf(family, { [label]: args[label] })}${await ofOwner(context, family, args)}`,
        target: param === "uuid" ? undefined : targetOf(context, family, args),
        diff: diffOf(context, fields, changes),
        dangers: dangersOf(fields, changes),
        state: {
          args,
          wanted: definition.wanted?.(body, args) ?? body,
          namesakes: namesakes.map((row) => idOf(family, row)),
        },
      };
      return assessed(definition, plan, await definition.assess?.(context, args, namesakes, given));
    },
    async send(context, _, { args }) {
      // Only the id is kept: some replies hold passwords.
      const reply = await call(context, definition, encode(fields, route, args), record.catch({}));
      const id = reply[key] ?? (isFields(reply.data) ? reply.data[key] : undefined);
      if (id === undefined || id === null) return {};
      for (const request of definition.after?.(reply, args) ?? []) {
        const addressed = { ...request, args: { ...request.args, [param]: id } };
        // The id must reach the journal even so, and reading back names what is missing.
        await sendRequest(context, family, addressed).catch(() => undefined);
      }
      return { id: String(id) };
    },
    foresee: definition.foresee,
    check,
    undo: undoneBy ? { calls: inverse, drift } : undefined,
  });
}
