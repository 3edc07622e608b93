import type { Price } from "../../core/price.ts";
import { Problem } from "../../core/problem.ts";
import type { JsonObject } from "../../core/result.ts";
import type { Context } from "../../provider-api/context.ts";
import type { WriteOperation } from "../../provider-api/operation.ts";
import { learnSecretArguments } from "../../provider-api/secret-arguments.ts";
import type { SequenceCall } from "../../provider-api/sequence.ts";
import type { Difference, Prepared } from "../../provider-api/write.ts";
import { MASK } from "../../redact/mask.ts";
import type { ShownDifference } from "../../store/change.ts";
import { validate } from "../resolve/arguments.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { ConnectionHandle } from "../runtime/connection-handle.ts";
import { type ResolvedSecrets, resolveSecrets } from "../secrets/references.ts";
import { dangersOf } from "./dangers.ts";
import type { PreparedStep, StepRequest } from "./types.ts";

interface PrepareOptions {
  /** The values of `{{generate}}` by name, shared by all steps of a change. */
  generated?: Map<string, string>;
  /** Whether earlier steps may clear this step's obstacle. It is then only refused when it is about to be sent. */
  defersObstacle?(prepared: Prepared): boolean;
  /** Read with this context instead of the call's. */
  context?: Context;
}

/** Checks that the caller may make a step, and asks its operation what it would do. Only reads. */
export async function prepareStep(
  scope: CallScope,
  { handle, generated: generatedEarlier = {}, ...request }: StepRequest,
  { generated = new Map(), defersObstacle, context = scope.context(handle) }: PrepareOptions,
): Promise<PreparedStep> {
  const operation = handle.asWrite(request.operation, await handle.findOperation(request.operation));
  scope.requireWrite(handle, operation.id);
  if (operation.undoOnly && !request.restores)
    throw new Problem("unsupported", `Only an undo runs ${operation.id}. Call undo with the id of a change.`);

  const resolved: ResolvedSecrets = request.literal
    ? { args: request.args, copies: [], generated: generatedEarlier }
    : await resolveSecrets(scope, { handle, operation, args: request.args, call: request.call }, generated);
  if (request.literal) learnSecretArguments(scope.redactor, operation, request.args);
  const args = validate(operation.id, operation.args, resolved.args);
  if (request.sole) await requireUnusedName(scope, handle, request.sole);

  const prepared = request.foreseen
    ? await prepareWithoutTarget(context, operation, args, request.foreseen)
    : await operation.prepare(context, args);
  if (prepared.obstacle && !prepared.unchanged && !defersObstacle?.(prepared))
    throw new Problem("conflict", prepared.obstacle.message, { next: prepared.obstacle.next });
  const dangers = dangersOf(operation, request, prepared, resolved.copies, scope.rules(handle));
  const price = priceOf(operation, prepared);

  const filledLater = request.takes?.map(({ into: [argument] }) => argument) ?? [];
  const diff = prepared.diff
    .filter(({ field }) => !filledLater.includes(field))
    .map(({ field, before, after, secret }) => ({
      field,
      before: scope.redactor.output(before),
      after,
      secret: secret || (request.restores && handle.provider.isSecretField([field], args)),
    }));
  const redacted = scope.redactor.value({
    title: prepared.title,
    diff: diff.map(showDifference),
    dangers,
    warnings: [...(request.quiet ? [] : (prepared.warnings ?? [])), ...(request.warnings ?? [])],
    price,
    irreversible: prepared.irreversible ?? (operation.undo ? undefined : `${operation.id} has no inverse.`),
  });
  return {
    handle,
    operation,
    record: {
      ...redacted,
      connection: handle.name,
      address: handle.address,
      operation: operation.id,
      target: prepared.target ?? request.target,
      affects: prepared.affects ?? [],
      group: request.group,
      activates: request.activates,
      cleansUp: request.cleansUp,
      rollsBack: request.rollsBack,
      within: request.within,
      progress: "unsent",
      generated: Object.keys(resolved.generated),
      sealed: "",
    },
    sealed: {
      request,
      args,
      state: prepared.state,
      generated: resolved.generated,
      copied: resolved.copies.map(({ value }) => value),
      unchanged: prepared.unchanged ?? false,
    },
    interrupts: Boolean(prepared.interrupts && !prepared.unchanged),
    hidesWildcard: prepared.hidesWildcard,
    observed: [prepared.diff, prepared.basis],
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

async function prepareWithoutTarget(
  context: Context,
  operation: WriteOperation,
  args: JsonObject,
  foreseen: NonNullable<SequenceCall["foreseen"]>,
): Promise<Prepared> {
  const dangers = [...(foreseen.dangers ?? []), ...((await operation.foresee?.(context, args)) ?? [])];
  const unknown = [`The price of ${operation.id} is only known once the steps before it have run.`];
  const price = operation.billed ? { items: [], unknown } : undefined;
  return { ...foreseen, dangers, price, diff: [], state: null };
}

async function requireUnusedName(
  scope: CallScope,
  handle: ConnectionHandle,
  { kind, name }: NonNullable<SequenceCall["sole"]>,
): Promise<void> {
  const resources = await scope.list(handle, handle.kind(kind), true);
  const existing = resources.find((resource) => resource.name === name);
  if (!existing) return;
  const ref = handle.ref(kind, existing.id);
  throw new Problem(
    "conflict",
    `${ref} already has the name ${name}. Choose another name. If an interrupted workflow created it, resume or undo that workflow.`,
    { next: [{ tool: "changes", args: { target: ref } }] },
  );
}

function priceOf({ id, billed }: WriteOperation, { price, unchanged }: Prepared): Price | undefined {
  if (unchanged) return undefined;
  if (!price) return billed ? { items: [], unknown: [`${id} states no price.`] } : undefined;
  return price.items.length > 0 || price.unknown?.length ? price : undefined;
}

function showDifference({ field, before, after, secret }: Difference): ShownDifference {
  const show = (value: unknown) => (secret && value !== undefined && value !== null ? MASK : (value ?? null));
  return { field, before: show(before), after: show(after) };
}
