import { Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import type { JsonObject } from "../../core/result.ts";
import type { OutputRef } from "../../provider-api/sequence.ts";
import { CallScope } from "../runtime/call-scope.ts";
import { readSecretField } from "../secrets/read-field.ts";
import type { RunningStep } from "./prepare.ts";

/** A step's arguments, with what it takes from the steps before it in the places that were kept for it. */
export async function resolveOutputRefs(
  scope: CallScope,
  { secrets }: RunningStep,
  earlier: RunningStep[],
): Promise<JsonObject> {
  const args = structuredClone(secrets.args);
  for (const handover of secrets.request.takes ?? []) {
    const source = earlier.find((work) => work.secrets.request.name === handover.from);
    const value = source && (await readOutput(scope, source, handover));
    if (typeof value !== "string") {
      throw new Problem(
        "unexpected_response",
        `The step "${handover.from}" did not tell what this one needs.`,
      );
    }
    const [name, member] = handover.into;
    if (member === undefined) args[name] = value;
    else Object.assign(args[name] ?? {}, { [member]: value });
  }
  return args;
}

async function readOutput(
  scope: CallScope,
  { handle, step }: RunningStep,
  { data, secret }: OutputRef,
): Promise<unknown> {
  if (data) return step.verdict?.data?.[data];
  const made = parseRef(step.target ?? "");
  if (!made || !secret) return made?.id;
  // The call that started the change may have ended long ago, and its time budget with it.
  const reading = new CallScope(scope.engine, { caller: scope.caller }, "prepare");
  return readSecretField(
    reading,
    { handle, kind: handle.kind(made.kind), id: made.id, ref: step.target ?? "" },
    secret,
  );
}
