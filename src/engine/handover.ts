import type { Handover } from "../catalog/operation.ts";
import { Problem } from "../core/problem.ts";
import { parseRef } from "../core/ref.ts";
import type { Fields } from "../core/result.ts";
import type { Work } from "./prepare.ts";
import { Scope } from "./scope.ts";
import { readSecretField } from "./secret-fields.ts";

/** A step's arguments, with what it takes from the steps before it in the places that were kept for it. */
export async function withHandovers(scope: Scope, { secrets }: Work, earlier: Work[]): Promise<Fields> {
  const args = structuredClone(secrets.args);
  for (const handover of secrets.request.takes ?? []) {
    const source = earlier.find((work) => work.secrets.request.name === handover.from);
    const value = source && (await handedOver(scope, source, handover));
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

async function handedOver(scope: Scope, { link, step }: Work, { data, secret }: Handover): Promise<unknown> {
  if (data) return step.verdict?.data?.[data];
  const made = parseRef(step.target ?? "");
  if (!made || !secret) return made?.id;
  // The call that started the change may have ended long ago, and its time budget with it.
  const reading = new Scope(scope.engine, { caller: scope.caller }, "prepare");
  return readSecretField(
    reading,
    { link, kind: link.kind(made.kind), id: made.id, ref: step.target ?? "" },
    secret,
  );
}
