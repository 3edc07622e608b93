import { withTimeout } from "../../core/timeout.ts";
import type { JournalSubject } from "../../provider-api/context.ts";
import type { Operation } from "../../provider-api/operation.ts";
import { learnSecretArguments, takesSecrets } from "../../provider-api/secret-arguments.ts";
import type { Redactor } from "../../redact/redactor.ts";
import type { Journal } from "../../store/journal.ts";
import { mayHaveApplied } from "../journal/outcome.ts";
import type { SealedStep } from "../journal/sealed-step.ts";
import { sentOf, unsealStep } from "../journal/sealed-step.ts";
import type { ConnectionHandle } from "./connection-handle.ts";
import type { Engine } from "./engine.ts";

/** Only changes that can contain a secret count towards this. Deployments and restarts do not. */
const MAX_CHANGES = 500;
const TIMEOUT_MS = 2000;
const UNREAD =
  "The journal could not be read, so replaced secrets are only masked if they match a known pattern.";

/** Registers for masking the secrets that journalled writes set, replaced or removed. Returns a warning if that fails. */
export async function learnFromJournal(
  engine: Engine,
  handle: ConnectionHandle,
  redactor: Redactor,
  subject: JournalSubject,
): Promise<string | undefined> {
  if (!engine.hasStore()) return undefined;
  const learn = async () => {
    const journal = await engine.journal();
    let caveat: string | undefined;
    const { footprints, operations } = await secretWrites(journal, handle, subject.operations);
    const { ref } = subject;
    const changes = footprints.length > 0 ? await journal.list({ target: ref, footprints }, MAX_CHANGES) : [];
    for (const step of changes.flatMap(({ steps }) => steps)) {
      const operation = step.connection === handle.name ? operations.get(step.operation) : undefined;
      const isOnSubject = ref === undefined || step.target === ref || step.affects.includes(ref);
      if (!operation || !isOnSubject || !mayHaveApplied(step)) continue;
      // A step that cannot be opened must not keep the other steps from being read.
      try {
        learnStep(
          handle,
          redactor,
          operation,
          unsealStep(journal.sealer, step, "prepare" in operation ? operation : undefined),
        );
      } catch {
        caveat = UNREAD;
      }
    }
    return caveat;
  };
  return withTimeout(learn(), TIMEOUT_MS, () => new Error(UNREAD)).catch(() => UNREAD);
}

/** Finds the journalled operations that can set or remove a secret, and a filter for the changes that use them. */
async function secretWrites(journal: Journal, handle: ConnectionHandle, only: RegExp | undefined) {
  const ids = new Set<string>();
  const all = await journal.footprintsWhere((connection, id) => {
    if (connection === handle.name && only?.test(id) !== false) ids.add(id);
    return true;
  });
  const listing = [...ids].some((id) => handle.mayDiscover(id)) ? await handle.discovered?.read() : undefined;
  const operations = new Map(
    [...handle.provider.operations, ...(listing?.operations ?? [])]
      .filter(({ id }) => ids.has(id))
      .filter(
        (each) => "replaces" in each || "issued" in each || each.method === "DELETE" || takesSecrets(each),
      )
      .map((each) => [each.id, each]),
  );
  if (operations.size === 0) return { footprints: [], operations };
  const others = new Set(
    await journal.footprintsWhere((connection, id) => connection !== handle.name || !operations.has(id)),
  );
  return { footprints: all.filter((footprint) => !others.has(footprint)), operations };
}

function learnStep(
  handle: ConnectionHandle,
  redactor: Redactor,
  operation: Operation,
  sealed: SealedStep,
): void {
  const { args, state, generated, copied = [] } = sealed;
  for (const value of Object.values(generated)) redactor.learnValue(value);
  for (const value of copied) redactor.learnVariable("secret", value);
  learnSecretArguments(redactor, operation, args);
  for (const [name, value] of ("replaces" in operation && operation.replaces?.(state)) || [])
    redactor.learnVariable(name, value);
  // The state holds the earlier values. The schemas of the undo's calls mark which of those are secret.
  redactor.fields([args, state], handle.provider.isSecretField);
  for (const call of ("undo" in operation && operation.undo?.calls(sentOf(sealed))) || []) {
    const inverse = handle.operation(call.operation);
    if (inverse) learnSecretArguments(redactor, inverse, call.args);
  }
}
