import { type JsonPath, stringsIn, withValueAt } from "../../../core/json-paths.ts";
import { hasReason, Problem } from "../../../core/problem.ts";
import { parseRef } from "../../../core/ref.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Part } from "../../../provider-api/role.ts";
import { memberOf, schemaOf } from "../../../provider-api/schema.ts";
import { isMarked } from "../../../provider-api/secret-arguments.ts";
import type { OutputRef } from "../../../provider-api/sequence.ts";
import { isPlainVariable } from "../../../redact/variables.ts";
import { resolveTarget } from "../../resolve/targets.ts";
import type { CallScope } from "../../runtime/call-scope.ts";
import { notSecret, notWhole } from "../../secrets/references.ts";
import { prepareStep } from "../../steps/prepare.ts";
import type { StepRequest } from "../../steps/types.ts";
import { creationOf, subjectOf } from "./subjects.ts";
import type { Earlier, Upcoming } from "./types.ts";

const REFERENCE = /^\s*\{\{ ?([^{}#]{1,400})#([^{}\s]{1,255}) ?\}\}\s*$/;
const ADDRESS_FIELDS = ["ip", "ipv4"];
const HAS_ADDRESS: Part[] = ["server", "address", "load_balancer"];
const SECRET_PLACEHOLDER = "(from an earlier call)";

/** An argument that is only known once an earlier step has run. */
interface Input {
  outputRef: OutputRef;
  /** For the plan: what the argument will be. */
  description: string;
}

/** Replaces each `{{<name>#ip}}` of an upcoming resource by a placeholder that the call's schema accepts. */
export function withAddressPlaceholders(upcoming: Upcoming[], args: JsonObject): JsonObject {
  return stringsIn(args).reduce((replaced, { path, text }) => {
    const [, source = "", field = ""] = REFERENCE.exec(text) ?? [];
    const created = ADDRESS_FIELDS.includes(field) && upcomingNamed(upcoming, source);
    if (!created) return replaced;
    const part = created.handle.provider.roles?.[created.kind.kind]?.part;
    if (part && HAS_ADDRESS.includes(part)) return withValueAt(replaced, path, created.ipv4);
    throw new Problem("invalid_arguments", `${source} is a ${created.kind.kind}, which has no IP address.`);
  }, args);
}

/** Makes a step take from earlier steps the ids, addresses and secrets that do not exist yet, or that those change. */
export async function withInputs(
  scope: CallScope,
  earlier: Earlier,
  step: StepRequest,
): Promise<StepRequest> {
  if (step.literal) return step;
  const inputs: Input[] = [];
  for (const { path, text } of stringsIn(step.args)) {
    const input =
      placeholderInput(earlier, path, text) ?? (await secretInput(scope, earlier, step, path, text));
    if (input) inputs.push(input);
  }
  if (inputs.length === 0) return step;

  const secrets = inputs.filter(({ outputRef }) => outputRef.secret);
  const linked = {
    ...step,
    args: secrets.reduce(
      (args, { outputRef }) => withValueAt(args, outputRef.into, SECRET_PLACEHOLDER),
      step.args,
    ),
    takes: [...(step.takes ?? []), ...inputs.map(({ outputRef }) => outputRef)],
    dangers: [...(step.dangers ?? []), ...secrets.map(({ description }) => `Copies ${description}.`)],
  };
  const created = creationOf(earlier.upcoming, subjectOf(step));
  const needsAddress = inputs.some(({ outputRef }) => outputRef.ipv4);
  if (step.foreseen || (!created && !needsAddress && (await isPreparable(scope, linked)))) return linked;
  return { ...linked, target: undefined, foreseen: { title: titleOf(step, inputs, created) } };
}

function placeholderInput({ upcoming }: Earlier, into: JsonPath, text: string): Input | undefined {
  const created = upcoming.find(({ resource, ipv4 }) => text === resource.id || text === ipv4);
  if (!created) return undefined;
  created.step.builtOn ??= "used";
  const ipv4 = text === created.ipv4 || undefined;
  return {
    outputRef: { from: nameOf(created.step, labelOf(created)), ipv4, into },
    description: `${ipv4 ? "the address of " : ""}${describe(created)}`,
  };
}

/**
 * A workflow creates a project that does not exist yet. If an earlier call creates it, returns the name of that call's
 * step, to use instead. Refuses to create anything else twice.
 */
export function sharedCreationOf(
  { upcoming }: Earlier,
  { handle, sole, builtOn }: StepRequest,
): string | undefined {
  const created = upcoming.find(
    (each) => each.handle === handle && each.resource.kind === sole?.kind && each.resource.name === sole.name,
  );
  if (!created) return undefined;
  if (builtOn !== "filled")
    throw new Problem(
      "conflict",
      `Call ${created.step.call} already creates the ${labelOf(created)}. Choose another name.`,
    );
  created.step.builtOn = builtOn;
  return nameOf(created.step, labelOf(created));
}

/** A secret that is read when the batch is planned would be missing, or be the value before an earlier call's edit. */
async function secretInput(
  scope: CallScope,
  { steps, upcoming }: Earlier,
  step: StepRequest,
  into: JsonPath,
  text: string,
): Promise<Input | undefined> {
  const [, source, secret] = REFERENCE.exec(text) ?? [];
  if (!source || !secret) {
    if (upcoming.some(({ resource }) => text.includes(`{{${resource.name}#`))) throw notWhole(fieldOf(into));
    return undefined;
  }
  const created = upcomingNamed(upcoming, source);
  const isRef = scope.connections.some(({ name }) => name === parseRef(source)?.connection);
  const ref = !created && isRef ? (await resolveTarget(scope, source, { forWrite: true })).ref : undefined;
  const writer = created?.step ?? steps.find((each) => ref && subjectOf(each) === ref);
  if (!writer) return undefined;
  requireSecretField(step, into);
  return {
    outputRef: { from: nameOf(writer, created ? labelOf(created) : `change to ${source}`), secret, into },
    description: `the secret ${secret} of ${created ? describe(created) : ref}`,
  };
}

function requireSecretField({ handle, operation: id }: StepRequest, path: JsonPath): void {
  const operation = handle.operation(id);
  let schema = operation ? schemaOf(operation.args) : {};
  let isSecret = false;
  for (const member of path) {
    schema = memberOf(schema, typeof member === "string" ? member : undefined);
    isSecret ||= isMarked(schema, "secret");
  }
  const name = fieldOf(path);
  if (!isSecret || isPlainVariable(name, handle.connection.plainEnv)) throw notSecret(name);
}

function fieldOf(path: JsonPath): string {
  return String(path.findLast((member) => typeof member === "string"));
}

/** `source` is a name, or a ref with the name in place of the id. */
function upcomingNamed(upcoming: Upcoming[], source: string): Upcoming | undefined {
  const [match, other] = upcoming.filter(({ handle, resource: { kind, name } }) =>
    [name, handle.ref(kind, name)].includes(source),
  );
  if (!match || !other) return match;
  const example = match.handle.ref(match.resource.kind, match.resource.name);
  throw new Problem(
    "ambiguous",
    `The batch creates several resources named ${source}. Write it as in ${example}.`,
  );
}

/** Names a step, so that another can take its output. */
function nameOf(step: StepRequest, subject: string): string {
  step.name ??= `${subject} in call ${step.call}`;
  return step.name;
}

function labelOf({ resource: { kind, name } }: Upcoming): string {
  return `${kind.replaceAll("_", " ")} "${name}"`;
}

function describe(created: Upcoming): string {
  return `the new ${labelOf(created)}`;
}

/** Such as `start the new database "blog-db"`, or `create zone rrset "mail" with the address of the new server "mail"`. */
function titleOf({ operation, args: { name } }: StepRequest, inputs: Input[], subject?: Upcoming): string {
  const action = operation.slice(operation.indexOf(".") + 1).replaceAll("_", " ");
  const own = subject && describe(subject);
  const others = new Set(inputs.map(({ description }) => description).filter((each) => each !== own));
  const suffix = others.size > 0 ? ` with ${[...others].join(" and ")}` : "";
  if (!subject) return `${action}${typeof name === "string" ? ` "${name}"` : ""}${suffix}`;
  const [verb, ...noun] = action.split(" ");
  return `${noun.join("_") === subject.resource.kind ? verb : `${action} on`} ${own}${suffix}`;
}

/** Many operations pass an id on without reading it. Their plan then has its full diff and price. */
async function isPreparable(scope: CallScope, step: StepRequest): Promise<boolean> {
  try {
    await prepareStep(scope, step, { defersObstacle: () => true });
    return true;
  } catch (error) {
    const isAboutPlaceholder = step.takes?.some(({ secret }) => !secret);
    if (isAboutPlaceholder && hasReason(error, "not_found", "invalid_arguments")) return false;
    throw error;
  }
}
