import * as z from "zod";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import { type Call, dynamicCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import { jsonObject } from "../../../provider-api/stored.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { findCreated } from "../../../provider-kit/lost-create.ts";
import { describeDrift } from "../../../provider-kit/read-back.ts";
import { storedWatch, type Watch } from "../api/watch.ts";
import {
  type ArgsOf,
  dropEmpty,
  extendPlan,
  type OperationName,
  type PlanExtras,
  type Resolved,
  resolveWrite,
  type WriteDefinition,
  writeInfoOf,
} from "./definition.ts";
import {
  changesOf,
  compareFields,
  dangersOf,
  describeHidden,
  diffOf,
  encodeArguments,
  isEqualIn,
} from "./fields.ts";
import { describeOwner } from "./owner.ts";
import { bodyArguments, callRoute, pathArguments, record } from "./request.ts";
import { findRow, idOf, listRows, nameOf, type ResourceType, targetOf } from "./resource-type.ts";
import { requireEffect, timingsOf } from "./timing.ts";
import { type ExtraRequest, sendRequest } from "./update-requests.ts";

/** The hooks get the arguments after `resolve`, unless the parameter is named `given`. */
interface CreateHooks<Given, Args> {
  foresee?(context: Context, given: Given): Promise<string[]>;
  /** The fields that the new row must have. Defaults to the request's body. */
  wanted?(body: Partial<Args>): JsonObject;
  /** Requests that set the fields that Coolify drops or overwrites on a create. The new row's id is added to them. */
  after?(reply: JsonObject, args: Args): ExtraRequest[];
  /** Whether an update may recreate the row under a new id. An undo then deletes the row by its name. */
  mayBeReplaced?(args: Args): boolean;
  /** Whether a listed row looks like the requested one. By default, whether it has the same name. */
  resembles?(row: JsonObject, args: Args): boolean;
  /** `similar` holds the existing rows that resemble the requested one. */
  assess?(
    context: Context,
    args: Args,
    similar: JsonObject[],
    given: Given,
  ): PlanExtras | Promise<PlanExtras>;
  /** Names what is not as requested, apart from the row's own fields. An example is its tags. */
  alsoDiffering?(context: Context, row: JsonObject, args: Args): Promise<string[]>;
  /** Describes the new row to the caller. */
  outcome?(
    context: Context,
    row: JsonObject,
    args: Args,
  ): Partial<Pick<Check, "data" | "next" | "message" | "untilActivated">>;
  /** Once the row is as requested, checks work that the create started, such as a first deployment. */
  awaitResult?(context: Context, row: JsonObject, sent: SentCreate<Given>): Promise<Check<Watch> | undefined>;
  /** Says why an undo should no longer delete the row, although its fields have not changed. */
  inUse?(context: Context, row: JsonObject, args: Args): Promise<string | undefined>;
}

export interface CreateDefinition<Given = JsonObject, Added = JsonObject>
  extends WriteDefinition<Given, Added>,
    CreateHooks<Given, NoInfer<Resolved<Given, Added>>> {
  undoneBy?: OperationName<`delete_${string}`>;
}

const createState = z.object({
  /** The arguments after `resolve`. */
  args: jsonObject,
  wanted: jsonObject,
  /** The ids of the similar rows that existed before. Names are not unique, so these tell the new row from the old. */
  namesakes: z.array(z.string()),
});

const createReceipt = z.object({ id: z.string().optional(), watch: storedWatch.optional() });
type CreateReceipt = z.infer<typeof createReceipt>;

export type SentCreate<Args = JsonObject> = Sent<Args, z.infer<typeof createState>, CreateReceipt>;

export function create<Name extends OperationName, Added extends JsonObject>(
  resourceType: ResourceType,
  typed: { id: Name } & CreateDefinition<ArgsOf<Name>, Added>,
) {
  const definition: CreateDefinition = typed;
  const { route, undoneBy } = definition;
  const { noun, param = "uuid", key = "uuid", label = "name", fields } = resourceType;
  const idsOf = (rows: JsonObject[]) => rows.map((row) => idOf(resourceType, row));

  async function listSimilar(context: Context, args: JsonObject): Promise<JsonObject[]> {
    const hasSameName = (row: JsonObject) =>
      compareFields(fields, { [label]: args[label] }, row).differing.length === 0;
    const rows = await listRows(context, resourceType, args);
    return rows.filter((row) => definition.resembles?.(row, args) ?? hasSameName(row));
  }

  async function check(context: Context, sent: SentCreate): Promise<Check<CreateReceipt>> {
    const { state, receipt } = sent;
    const { id, check: noSingleMatch } = await findCreated({
      noun,
      repliedId: receipt?.id,
      earlierIds: state.namesakes,
      listMatching: async () => idsOf(await listSimilar(context, state.args)),
    });
    if (noSingleMatch) return noSingleMatch;
    const address = { ...state.args, [param]: id };
    const row = await findRow(context, resourceType, address);
    if (!row) return { status: "untouched", message: `Coolify does not have the new ${noun}.` };

    const target = targetOf(context, resourceType, address);
    const outcome = definition.outcome?.(context, row, address) ?? {};
    const data = { ...(target && param === "uuid" ? { ref: target } : { [param]: id }), ...outcome.data };
    const found = { receipt: { id }, target, data };
    const { differing, hidden } = compareFields(fields, state.wanted, row);
    differing.push(...((await definition.alsoDiffering?.(context, row, address)) ?? []));
    const created = `Created ${nameOf(resourceType, row)}`;
    if (differing.length > 0) {
      const message = `${created}, but it does not have the requested ${differing.join(", ")}.`;
      return { ...found, status: "mismatch", message };
    }
    const result = await definition.awaitResult?.(context, row, sent);
    if (result && result.status !== "confirmed") {
      const message = `${created}. ${result.message}`;
      return { ...result, ...found, receipt: { id, watch: result.receipt }, message };
    }
    const sentences = dropEmpty([
      `${created}.`,
      outcome.message,
      hidden.length > 0 && describeHidden(hidden),
    ]);
    return { ...outcome, ...found, status: "confirmed", message: sentences.join(" ") };
  }

  /** The new row's id, or its name if an update may change the id. */
  function stableIdOf({ state, receipt }: SentCreate): unknown {
    const usesName = state.namesakes.length === 0 && definition.mayBeReplaced?.(state.args);
    return usesName ? state.args[label] : receipt?.id;
  }

  function inverse(sent: SentCreate): Call[] {
    const { state, receipt } = sent;
    if (!receipt?.id || state.namesakes.includes(receipt.id)) return [];
    return [
      dynamicCall(`coolify.${undoneBy}`, { ...pathArguments(route, state.args), [param]: stableIdOf(sent) }),
    ];
  }

  async function drift(context: Context, sent: SentCreate) {
    const address = { ...sent.state.args, [param]: stableIdOf(sent) };
    const row = await findRow(context, resourceType, address);
    const changed = describeDrift(noun, row, sent.state.wanted, isEqualIn(fields, row));
    return changed ?? (row && definition.inUse?.(context, row, address));
  }

  return defineWrite({
    ...writeInfoOf(definition, resourceType),
    creates: param === "uuid" ? resourceType.kind : undefined,
    stored: { state: createState, receipt: createReceipt },
    async prepare(context, given) {
      const args = await resolveWrite(context, definition, resourceType, given);
      const body = bodyArguments(route, args);
      if (definition.timing && !args.as_given) {
        const turnedOn = Object.keys(body).filter((name) => given[name]);
        requireEffect(await timingsOf(definition.timing, turnedOn, { context, row: args, stored: {}, args }));
      }
      const similar = await listSimilar(context, args);
      const changes = changesOf(fields, body);
      const owner = await describeOwner(context, resourceType, args);
      const plan = {
        title: `create ${nameOf(resourceType, { [label]: args[label] })}${owner}`,
        target: param === "uuid" ? undefined : targetOf(context, resourceType, args),
        diff: diffOf(context, fields, changes),
        dangers: dangersOf(fields, changes),
        state: { args, wanted: definition.wanted?.(body) ?? body, namesakes: idsOf(similar) },
      };
      return extendPlan(definition, plan, await definition.assess?.(context, args, similar, given));
    },
    async send(context, _, { args }) {
      // Keep only the id, because some replies contain passwords.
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
        // Ignore a failure, so that the id reaches the journal. The read-back reports the fields that are missing.
        await sendRequest(context, resourceType, addressed).catch(() => undefined);
      }
      return { id: String(id) };
    },
    foresee: definition.foresee,
    check,
    undo: undoneBy && { calls: inverse, drift },
  });
}
