import { Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import type { JsonObject } from "../../core/result.ts";
import type { OutputRef } from "../../provider-api/sequence.ts";
import { CallScope } from "../runtime/call-scope.ts";
import { readSecretField } from "../secrets/read-field.ts";
import type { RunningStep } from "./types.ts";

/** Returns a step's arguments with the outputs of earlier steps filled in, as its `takes` asks. */
export async function resolveOutputRefs(
  scope: CallScope,
  { sealed }: RunningStep,
  earlier: RunningStep[],
): Promise<JsonObject> {
  const args = structuredClone(sealed.args);
  for (const outputRef of sealed.request.takes ?? []) {
    const source = earlier.find((step) => step.sealed.request.name === outputRef.from);
    const value = source && (await readOutput(scope, source, outputRef));
    if (typeof value !== "string") {
      throw new Problem(
        "unexpected_response",
        `The step "${outputRef.from}" did not return the value that this step needs.`,
      );
    }
    fillIn(args, outputRef, value);
  }
  return args;
}

function fillIn(args: JsonObject, { into: [name, member], replaces }: OutputRef, value: string): void {
  const owner: object = member === undefined ? args : (args[name] ?? {});
  const key = member ?? name;
  const filled = replaces ? String(Reflect.get(owner, key)).replaceAll(replaces, () => value) : value;
  Object.assign(owner, { [key]: filled });
}

async function readOutput(
  scope: CallScope,
  { handle, record }: RunningStep,
  { data, secret }: OutputRef,
): Promise<unknown> {
  if (data) return record.verdict?.data?.[data];
  const ref = record.target ?? "";
  const created = parseRef(ref);
  if (!created || !secret) return created?.id;
  // The call that started the change may have ended or been cancelled by now.
  const ownScope = new CallScope(scope.engine, { caller: scope.caller }, "prepare");
  return readSecretField(ownScope, { handle, kind: handle.kind(created.kind), id: created.id, ref }, secret);
}
