import type { Context } from "../catalog/context.ts";
import type {
  Call,
  Check,
  Difference,
  Operation,
  Prepared,
  Sent,
  SequenceCall,
  WriteOperation,
} from "../catalog/operation.ts";
import type { Price } from "../core/price.ts";
import { Problem } from "../core/problem.ts";
import type { Fields, Reason } from "../core/result.ts";
import { MASK } from "../redact/mask.ts";
import type { ShownDifference, Step } from "../store/change.ts";
import { validate } from "./arguments.ts";
import type { Link } from "./link.ts";
import type { Scope } from "./scope.ts";
import { learnSecretArguments } from "./secret-arguments.ts";
import { type ResolvedSecrets, resolveSecrets } from "./secret-references.ts";

/** A step as a tool asks for it. */
export interface StepRequest extends SequenceCall, Pick<Step, "target"> {
  link: Link;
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

/** Why a write that left has no clear answer. */
export interface SendFault {
  reason: Reason;
  message: string;
  /** Upstream answered and is done with it. */
  finished: boolean;
}

/** The part of a step that is sealed in the journal. */
export interface StepSecrets {
  request: Omit<StepRequest, "link">;
  /** The arguments as they are sent. */
  args: Fields;
  state: unknown;
  generated: Record<string, string>;
  /** The values that references stood for, which are secret whatever they were copied into. */
  copied?: string[];
  /** The diff for whoever wrote the arguments, if others are shown less. A plan must not confirm a guess. */
  authorsDiff?: ShownDifference[];
  unchanged: boolean;
  delivery?: Sent["delivery"];
  receipt?: unknown;
  sentAt?: number;
  fault?: SendFault;
  /** The step's own confirmation, while what it `awaits` is still to come. */
  confirmed?: { check: Check; at: number };
}

/** A step with all that is needed to run it. */
export interface Work {
  link: Link;
  operation: WriteOperation;
  step: Step;
  secrets: StepSecrets;
  /** Since when reading back has failed without a break. */
  failingSince?: number;
}

export interface PreparedWork extends Work, Pick<Prepared, "hidesWildcard"> {
  interrupts: boolean;
  /** What must be the same for a plan of this step to still hold. It contains secrets. */
  premise: unknown;
  /** The part of the premise that was read from upstream. */
  found?: unknown;
}

/** Reads what one step would do. Changes nothing. */
export async function prepareStep(
  scope: Scope,
  { link, early, ...request }: StepRequest,
  generated: Map<string, string>,
  context: Context = scope.context(link),
): Promise<PreparedWork> {
  const operation = asWrite(link, request.operation, await link.findOperation(request.operation));
  scope.require(link, "write", operation.id);
  scope.rules(link).require(operation.id);

  const secrets: ResolvedSecrets = request.literal
    ? { args: request.args, copies: [], generated: {} }
    : await resolveSecrets(scope, link, operation, request.args, generated);
  if (request.literal) learnSecretArguments(scope.redactor, operation, request.args);
  const args = validate(operation.id, operation.args, secrets.args);
  if (request.sole) await requireNoNamesake(scope, link, request.sole);
  const prepared: Prepared = request.foreseen
    ? await foresee(context, operation, args, request.foreseen)
    : await operation.prepare(context, args);
  if (prepared.obstacle && !prepared.unchanged && !early)
    throw new Problem("conflict", prepared.obstacle.message, { next: prepared.obstacle.next });
  const dangers = dangersOf(scope, link, operation, request, prepared, secrets);
  const price = priceOf(operation, prepared);

  const taken = request.takes?.map(({ into: [argument] }) => argument) ?? [];
  const known = prepared.diff.filter(({ field }) => !taken.includes(field));
  const shown = scope.redactor.value({
    title: prepared.title,
    diff: known.map((difference) =>
      showDifference(
        { ...difference, before: scope.redactor.output(difference.before) },
        request.restores && link.provider.isSecretField([difference.field], args),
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
    link,
    operation,
    step: {
      ...shown,
      connection: link.name,
      address: link.address,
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
      link.address,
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
  args: Fields,
  foreseen: NonNullable<SequenceCall["foreseen"]>,
): Promise<Prepared> {
  const dangers = [...(foreseen.dangers ?? []), ...((await operation.foresee?.(context, args)) ?? [])];
  return { ...foreseen, dangers, diff: [], state: null };
}

async function requireNoNamesake(
  scope: Scope,
  link: Link,
  { kind, name }: NonNullable<SequenceCall["sole"]>,
): Promise<void> {
  const namesake = (await scope.list(link, link.kind(kind), true)).find((resource) => resource.name === name);
  if (!namesake) return;
  throw new Problem(
    "conflict",
    `${link.ref(kind, namesake.id)} already has the name ${name}. Choose another or, if a workflow that stopped made it, resume or undo that one.`,
    { next: [{ tool: "changes", args: { target: link.ref(kind, namesake.id) } }] },
  );
}

export function asWrite(link: Link, id: string, operation: Operation | undefined): WriteOperation {
  if (operation && "prepare" in operation) return operation;
  if (operation?.effect === "read" && operation.becomes) return operation.becomes.write;
  throw new Problem("unsupported", `"${link.name}" has no write operation ${id}.`);
}

export function configuredDangers(scope: Scope, link: Link, operation: string): string[] {
  return scope.rules(link).marksDestructive(operation)
    ? [`The settings of "${link.name}" mark ${operation} as destructive.`]
    : [];
}

function dangersOf(
  scope: Scope,
  link: Link,
  operation: WriteOperation,
  request: Omit<StepRequest, "link">,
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
    ...configuredDangers(scope, link, operation.id),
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
