import type { Price } from "../../core/price.ts";
import { Problem } from "../../core/problem.ts";
import type { JsonObject } from "../../core/result.ts";
import type { Call } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Operation, WriteOperation } from "../../provider-api/operation.ts";
import { learnSecretArguments } from "../../provider-api/secret-arguments.ts";
import type { SequenceCall } from "../../provider-api/sequence.ts";
import type { Difference, Prepared } from "../../provider-api/write.ts";
import { MASK } from "../../redact/mask.ts";
import type { ShownDifference, StepRecord } from "../../store/change.ts";
import type { SealedStep } from "../journal/sealed-step.ts";
import { validate } from "../resolve/arguments.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { ConnectionHandle } from "../runtime/connection-handle.ts";
import { type ResolvedSecrets, resolveSecrets } from "../secrets/references.ts";

/** A step as a tool asks for it. */
export interface StepRequest extends SequenceCall, Pick<StepRecord, "target"> {
  handle: ConnectionHandle;
  /** The arguments come from the journal, so text in them that looks like a reference or a mask is a value. */
  literal?: boolean;
  /** Steps that may clear its obstacle come first, and it is prepared again after them. */
  early?: boolean;
  /** It puts back earlier values, which the caller may never have seen. */
  restores?: boolean;
  /** It undoes an ordinary step of the caller's own. Then only the dangers count that the present state brings. */
  undoesOwn?: boolean;
  /** The call of an undo that it is, or is one step of. */
  inverse?: Call;
  /** Its inverse warns of leaving something behind, which the inverse of an earlier step removes. */
  undoneQuietly?: boolean;
  /** It is such an inverse, so its warnings would be untrue. */
  quiet?: boolean;
}

/** A step with all that is needed to run it. */
export interface RunningStep {
  handle: ConnectionHandle;
  operation: WriteOperation;
  step: StepRecord;
  secrets: SealedStep;
  /** Since when reading back has failed without a break. */
  failingSince?: number;
}

export interface PreparedStep extends RunningStep, Pick<Prepared, "hidesWildcard"> {
  interrupts: boolean;
  /** What must be the same for a plan of this step to still hold. It contains secrets. */
  premise: unknown;
  /** The part of the premise that was read from upstream. */
  found?: unknown;
}

/** Reads what one step would do. Changes nothing. */
export async function prepareStep(
  scope: CallScope,
  { handle, early, ...request }: StepRequest,
  generated: Map<string, string>,
  context: Context = scope.context(handle),
): Promise<PreparedStep> {
  const operation = asWrite(handle, request.operation, await handle.findOperation(request.operation));
  scope.require(handle, "write", operation.id);
  scope.rules(handle).require(operation.id);

  const secrets: ResolvedSecrets = request.literal
    ? { args: request.args, copies: [], generated: {} }
    : await resolveSecrets(scope, handle, operation, request.args, generated);
  if (request.literal) learnSecretArguments(scope.redactor, operation, request.args);
  const args = validate(operation.id, operation.args, secrets.args);
  if (request.sole) await requireNoNamesake(scope, handle, request.sole);
  const prepared: Prepared = request.foreseen
    ? await foresee(context, operation, args, request.foreseen)
    : await operation.prepare(context, args);
  if (prepared.obstacle && !prepared.unchanged && !early)
    throw new Problem("conflict", prepared.obstacle.message, { next: prepared.obstacle.next });
  const dangers = dangersOf(scope, handle, operation, request, prepared, secrets);
  const price = priceOf(operation, prepared);

  const taken = request.takes?.map(({ into: [argument] }) => argument) ?? [];
  const known = prepared.diff.filter(({ field }) => !taken.includes(field));
  const shown = scope.redactor.value({
    title: prepared.title,
    diff: known.map((difference) =>
      showDifference(
        { ...difference, before: scope.redactor.output(difference.before) },
        request.restores && handle.provider.isSecretField([difference.field], args),
      ),
    ),
    dangers,
    warnings: request.quiet ? [] : (prepared.warnings ?? []),
    price,
    irreversible: operation.undo
      ? prepared.irreversible
      : (prepared.irreversible ?? `${operation.id} has no inverse.`),
  });
  return {
    handle,
    operation,
    step: {
      ...shown,
      connection: handle.name,
      address: handle.address,
      operation: operation.id,
      target: prepared.target ?? request.target,
      affects: prepared.affects ?? [],
      group: request.group,
      activates: request.activates,
      cleansUp: request.cleansUp,
      within: request.within,
      progress: "unsent",
      generated: Object.keys(secrets.generated),
      sealed: "",
    },
    secrets: {
      request,
      args,
      state: prepared.state,
      generated: secrets.generated,
      copied: secrets.copies.map(({ value }) => value),
      unchanged: prepared.unchanged ?? false,
    },
    interrupts: Boolean(prepared.interrupts && !prepared.unchanged),
    hidesWildcard: prepared.hidesWildcard,
    found: [prepared.diff, prepared.basis],
    premise: [
      handle.address,
      operation.id,
      args,
      prepared.target,
      prepared.diff,
      prepared.basis,
      dangers,
      price,
    ],
  };
}

async function foresee(
  context: Context,
  operation: WriteOperation,
  args: JsonObject,
  foreseen: NonNullable<SequenceCall["foreseen"]>,
): Promise<Prepared> {
  const dangers = [...(foreseen.dangers ?? []), ...((await operation.foresee?.(context, args)) ?? [])];
  return { ...foreseen, dangers, diff: [], state: null };
}

async function requireNoNamesake(
  scope: CallScope,
  handle: ConnectionHandle,
  { kind, name }: NonNullable<SequenceCall["sole"]>,
): Promise<void> {
  const namesake = (await scope.list(handle, handle.kind(kind), true)).find(
    (resource) => resource.name === name,
  );
  if (!namesake) return;
  throw new Problem(
    "conflict",
    `${handle.ref(kind, namesake.id)} already has the name ${name}. Choose another or, if a workflow that stopped made it, resume or undo that one.`,
    { next: [{ tool: "changes", args: { target: handle.ref(kind, namesake.id) } }] },
  );
}

export function asWrite(
  handle: ConnectionHandle,
  id: string,
  operation: Operation | undefined,
): WriteOperation {
  if (operation && "prepare" in operation) return operation;
  if (operation?.effect === "read" && operation.becomes) return operation.becomes.write;
  throw new Problem("unsupported", `"${handle.name}" has no write operation ${id}.`);
}

export function configuredDangers(scope: CallScope, handle: ConnectionHandle, operation: string): string[] {
  return scope.rules(handle).marksDestructive(operation)
    ? [`The settings of "${handle.name}" mark ${operation} as destructive.`]
    : [];
}

function dangersOf(
  scope: CallScope,
  handle: ConnectionHandle,
  operation: WriteOperation,
  request: Omit<StepRequest, "handle">,
  prepared: Prepared,
  { copies }: ResolvedSecrets,
): string[] {
  if (prepared.unchanged && operation.effect === "write") return [];
  const { removal, losesData } = prepared;
  const takesBackOwn = request.undoesOwn && !losesData;

  const dangers = [
    ...(request.dangers ?? []),
    ...(removal && !takesBackOwn ? [removal] : []),
    ...(takesBackOwn ? [] : (prepared.rawDangers ?? [])),
    ...(prepared.dangers ?? []),
    ...copies
      .filter(({ value }) => !prepared.holds?.includes(value))
      .map(({ from }) => `Copies the secret ${from} to a resource that does not hold it yet.`),
    ...configuredDangers(scope, handle, operation.id),
  ];
  const inherent = !takesBackOwn && (operation.effect === "destructive" || losesData);
  return dangers.length === 0 && inherent ? [`${operation.id} is destructive.`] : dangers;
}

function priceOf({ id, billed }: WriteOperation, { price, unchanged }: Prepared): Price | undefined {
  if (unchanged) return undefined;
  if (!price) return billed ? { items: [], unknown: [`${id} states no price.`] } : undefined;
  return price.items.length > 0 || price.unknown?.length ? price : undefined;
}

function showDifference({ field, before, after, secret }: Difference, unseen = false): ShownDifference {
  const masked = secret || unseen;
  const show = (value: unknown) => (masked && value !== undefined && value !== null ? MASK : (value ?? null));
  return { field, before: show(before), after: show(after) };
}
