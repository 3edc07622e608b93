import { Problem } from "../../core/problem.ts";
import { learnSecretArguments } from "../../provider-api/secret-arguments.ts";
import type { StepRecord } from "../../store/change.ts";
import type { Sealer } from "../../store/sealer.ts";
import { unsealStep } from "../journal/sealed-step.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { RunningStep } from "./types.ts";

/** Loads steps from the journal, with their connections and operations, and registers their secrets for masking. */
export async function reopenSteps(scope: CallScope, records: StepRecord[]): Promise<RunningStep[]> {
  const { sealer } = await scope.engine.journal();
  return Promise.all(records.map((record) => reopenStep(scope, sealer, record)));
}

async function reopenStep(scope: CallScope, sealer: Sealer, record: StepRecord): Promise<RunningStep> {
  const handle = await scope.connect(record.connection);
  if (handle.address !== record.address) {
    throw new Problem(
      "not_configured",
      `This change was made when "${handle.name}" pointed at ${record.address}; here it points at ${handle.address}. ` +
        "Use the configuration that it was made with.",
    );
  }
  const found = handle.mayDiscover(record.operation)
    ? handle.provider.discovery?.recall(handle.connection, record.operation)
    : handle.operation(record.operation);
  const operation = handle.asWrite(record.operation, found);
  const sealed = unsealStep(sealer, record, operation);
  if (record.target) scope.redactor.keepReadable(record.target);
  learnSecretArguments(scope.redactor, operation, sealed.args);
  for (const value of Object.values(sealed.generated)) scope.redactor.learn(value);
  return { handle, operation, record, sealed };
}
