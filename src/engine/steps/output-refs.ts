import { isIPv4 } from "node:net";
import { Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import type { JsonObject } from "../../core/result.ts";
import { filledIn, type OutputRef } from "../../provider-api/sequence.ts";
import { readTarget } from "../resolve/targets.ts";
import { CallScope } from "../runtime/call-scope.ts";
import { readSecretField } from "../secrets/read-field.ts";
import type { RunningStep } from "./types.ts";

/** Returns a step's arguments with the outputs of earlier steps filled in, as its `takes` asks. */
export async function resolveOutputRefs(
  scope: CallScope,
  { sealed }: RunningStep,
  earlier: RunningStep[],
): Promise<JsonObject> {
  let { args } = sealed;
  for (const outputRef of sealed.request.takes ?? []) {
    const source = earlier.find((step) => step.sealed.request.name === outputRef.from);
    const value = source && (await readOutput(scope, source, outputRef));
    if (typeof value !== "string") {
      throw new Problem(
        "unexpected_response",
        `The step "${outputRef.from}" did not return the value that this step needs.`,
      );
    }
    args = filledIn(args, outputRef, value);
  }
  return args;
}

async function readOutput(
  scope: CallScope,
  { handle, record }: RunningStep,
  { data, secret, ipv4 }: OutputRef,
): Promise<unknown> {
  if (data) return record.verdict?.data?.[data];
  const ref = record.target ?? "";
  const created = parseRef(ref);
  if (!created || !(secret || ipv4)) return created?.id;
  // The call that started the change may have ended or been cancelled by now.
  const ownScope = new CallScope(scope.engine, { caller: scope.caller }, "prepare");
  const target = { handle, kind: handle.kind(created.kind), id: created.id, ref };
  if (secret) return readSecretField(ownScope, target, secret);
  return (await readTarget(ownScope, target)).resource.addresses.find(isIPv4);
}
