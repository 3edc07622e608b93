import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import { REASONS } from "../../core/result.ts";
import { type Call, calledOperation } from "../../provider-api/call.ts";
import { goal } from "../../provider-api/goal.ts";
import type { WriteOperation } from "../../provider-api/operation.ts";
import { jsonObject, storedCall, storedCheck } from "../../provider-api/stored.ts";
import type { Sent } from "../../provider-api/write.ts";
import type { StepRecord } from "../../store/change.ts";
import type { Sealer } from "../../store/sealer.ts";

// Earlier releases wrote these shapes. A new key must be optional, and any other change needs a migration.

const text = z.string().optional();
const texts = z.array(z.string()).optional();
const flag = z.boolean().optional();
const reason = z.enum(REASONS);

const oneCheck = z.object({
  what: z.enum(["dns", "site", "route"]),
  domain: z.string(),
  address: z.string(),
  nameservers: texts,
  unwritten: flag,
  proxied: flag,
  path: text,
  port: z.number().optional(),
  plain: flag,
  redirect: z.object({ location: z.string(), permanent: z.boolean() }).optional(),
  anyCertificate: flag,
  serverName: text,
});
const readiness = oneCheck
  .extend({ required: text, ttl: z.number().optional(), also: z.array(oneCheck).optional() })
  .optional();

/** A `StepRequest`, which explains each key, without its connection. */
const request = z.object({
  operation: calledOperation,
  args: jsonObject,
  target: text,
  dangers: texts,
  name: text,
  takes: z
    .array(
      z.object({
        from: z.string(),
        data: text,
        secret: text,
        ipv4: flag,
        into: z.tuple([z.string()], z.union([z.string(), z.number()])),
        replaces: text,
      }),
    )
    .optional(),
  foreseen: z
    .object({
      title: z.string(),
      target: text,
      dangers: texts,
      removal: text,
      coversDangers: flag,
      shownFields: texts,
    })
    .optional(),
  sole: z.object({ kind: z.string(), name: z.string() }).optional(),
  awaits: readiness,
  undoAwaits: readiness,
  ensures: goal.optional(),
  cleansUp: flag,
  rollsBack: flag,
  group: text,
  activates: flag,
  within: flag,
  builtOn: z.enum(["used", "filled"]).optional(),
  literal: flag,
  restores: flag,
  undoesOwn: flag,
  inverse: storedCall.optional(),
  undoneQuietly: flag,
  warnings: z.array(z.string()).optional(),
  quiet: flag,
  followedUp: flag,
  call: z.number().optional(),
});

const sendError = z.object({
  reason,
  message: z.string(),
  /** The provider replied and has stopped working on the request, so reading back gives a final answer. */
  finished: z.boolean(),
});

export const sealedStepSchema = z.object({
  /** The step as the tool requested it, with secret references unresolved. */
  request,
  /** The arguments as they are sent. */
  args: jsonObject,
  /** `Prepared.state`. Null until a `foreseen` step has been prepared. */
  state: z.unknown().optional(),
  /** The secrets that Stackhand generated or the provider issued, by name. */
  generated: z.record(z.string(), z.string()),
  /** The values of the secret references, which must stay masked wherever they were copied to. */
  copied: texts,
  /** The diff as the caller who made the change sees it. Others see more masks, so they cannot test a guess. */
  authorsDiff: z.array(z.object({ field: z.string(), before: z.unknown(), after: z.unknown() })).optional(),
  unchanged: z.boolean(),
  /** The step was half done, and is sent again without being prepared again. */
  keepsState: flag,
  delivery: z.enum(["acknowledged", "unknown", "unneeded"]).optional(),
  receipt: z.unknown().optional(),
  sentAt: z.number().optional(),
  /** The error of `send`, if it failed. */
  fault: sendError.optional(),
  /** The operation's own final check, kept while the step still `awaits` DNS or a site. */
  confirmed: z
    .object({ check: storedCheck.extend({ receipt: z.unknown().optional() }), at: z.number() })
    .optional(),
  /** When the TTL that the step `awaits` ends. From then on `confirmed` holds the readiness check too. */
  waitsUntil: z.number().optional(),
});

/** The part of a step that may contain secrets. The journal holds it encrypted, in `StepRecord.sealed`. */
export type SealedStep = z.output<typeof sealedStepSchema>;

/** Why a write that was sent has no clear answer. */
export type SendError = z.output<typeof sendError>;

/** Decrypts and parses a step. The state and the receipt are only parsed if the operation is given. */
export function unsealStep(sealer: Sealer, record: StepRecord, operation?: WriteOperation): SealedStep {
  const sealed = parse(record, "step", sealedStepSchema, sealer.open(record.sealed));
  if (!operation) return sealed;
  const { state, receipt } = operation.stored;
  const isPrepared = !sealed.request.foreseen || sealed.state !== null;
  return {
    ...sealed,
    state: isPrepared ? parse(record, "state", state, sealed.state) : null,
    receipt: sealed.receipt === undefined ? undefined : parse(record, "receipt", receipt, sealed.receipt),
  };
}

/** The step as an operation's `check` and `undo` get it. */
export function sentOf({
  request,
  args,
  state,
  delivery = "unknown",
  receipt,
  sentAt = 0,
}: SealedStep): Sent {
  const { awaits, restores, followedUp } = request;
  const standby = awaits?.what === "route" ? awaits : undefined;
  const skipsDns = awaits !== undefined || restores;
  return { args, state, delivery, receipt, sentAt, unprobed: followedUp, standby, skipsDns };
}

/** For a step of an undo: the inverse call that it came from. */
export function inverseCallOf({ request }: SealedStep): Call {
  return request.inverse ?? request;
}

/** Compares calls as JSON, since one from the journal has lost its undefined members. */
export function isSameCall(one: Call, other: Call): boolean {
  const asStored = ({ operation, args }: Call): unknown => JSON.parse(JSON.stringify([operation, args]));
  return isDeepStrictEqual(asStored(one), asStored(other));
}

/** The message names keys only, since the values may be secret. */
function parse<Value>(record: StepRecord, part: string, schema: z.ZodType<Value>, stored: unknown): Value {
  const parsed = schema.safeParse(stored);
  if (parsed.success) return parsed.data;
  const keys = parsed.error.issues.slice(0, 3).map(({ path }) => [part, ...path].join("."));
  throw new Problem(
    "unsupported",
    `The step "${record.title}" is stored in a format that this version of Stackhand cannot read (at ${keys.join(", ")}). ` +
      "Use the version that made the change. If that is an older one, please report this as a bug.",
  );
}
