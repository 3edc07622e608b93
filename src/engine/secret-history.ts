import type { Recall } from "../catalog/context.ts";
import type { Operation } from "../catalog/operation.ts";
import { timeLimited } from "../core/time-limited.ts";
import type { Redactor } from "../redact/redactor.ts";
import type { Journal } from "../store/journal.ts";
import type { Engine } from "./engine.ts";
import type { Link } from "./link.ts";
import { leftATrace } from "./outcome.ts";
import type { StepSecrets } from "./prepare.ts";
import { learnSecretArguments, takesSecrets } from "./secret-arguments.ts";
import { sentOf } from "./step.ts";

/** Of the changes that can hold a secret. Deployments and restarts do not count. */
const MOST_CHANGES = 500;
const PATIENCE_MS = 2000;
const UNREAD = "The journal could not be read, so secrets that were replaced are masked only by their look.";

/** Teaches a redactor the secrets that any process has set, replaced or unset. Returns a caveat if it could not. */
export async function learnFromJournal(
  engine: Engine,
  link: Link,
  redactor: Redactor,
  subject: Recall,
): Promise<string | undefined> {
  if (!engine.hasStore()) return undefined;
  const learn = async () => {
    const journal = await engine.journal();
    let caveat: string | undefined;
    const { footprints, operations } = await secretWrites(journal, link, subject.operations);
    const { ref } = subject;
    const changes =
      footprints.length > 0 ? await journal.list({ target: ref, footprints }, MOST_CHANGES) : [];
    for (const step of changes.flatMap(({ steps }) => steps)) {
      const operation = step.connection === link.name ? operations.get(step.operation) : undefined;
      const isOnSubject = ref === undefined || step.target === ref || step.affects.includes(ref);
      if (!operation || !isOnSubject || !leftATrace(step)) continue;
      // One step that another key sealed must not cost the others.
      try {
        learnStep(link, redactor, operation, journal.sealer.open<StepSecrets>(step.sealed));
      } catch {
        caveat = UNREAD;
      }
    }
    return caveat;
  };
  return timeLimited(learn(), PATIENCE_MS, () => new Error(UNREAD)).catch(() => UNREAD);
}

/** The operations in the journal that can set or remove a secret, and the footprints of the changes that have one. */
async function secretWrites(journal: Journal, link: Link, only: RegExp | undefined) {
  const ids = new Set<string>();
  const all = await journal.footprintsWhere((connection, id) => {
    if (connection === link.name && only?.test(id) !== false) ids.add(id);
    return true;
  });
  const listing = [...ids].some((id) => link.mayDiscover(id)) ? await link.discovered?.read() : undefined;
  const operations = new Map(
    [...link.provider.operations, ...(listing?.operations ?? [])]
      .filter(({ id }) => ids.has(id))
      .filter(
        (each) => "replaces" in each || "issued" in each || each.method === "DELETE" || takesSecrets(each),
      )
      .map((each) => [each.id, each]),
  );
  if (operations.size === 0) return { footprints: [], operations };
  const others = new Set(
    await journal.footprintsWhere((connection, id) => connection !== link.name || !operations.has(id)),
  );
  return { footprints: all.filter((footprint) => !others.has(footprint)), operations };
}

function learnStep(link: Link, redactor: Redactor, operation: Operation, secrets: StepSecrets): void {
  const { args, state, generated, copied = [] } = secrets;
  for (const value of Object.values(generated)) redactor.learnValue(value);
  for (const value of copied) redactor.learnVariable("secret", value);
  learnSecretArguments(redactor, operation, args);
  for (const [name, value] of ("replaces" in operation && operation.replaces?.(state)) || [])
    redactor.learnVariable(name, value);
  // The state holds records as they were, and the calls of an undo say which of the former values are secret.
  redactor.fields([args, state], link.provider.isSecretField);
  for (const call of ("undo" in operation && operation.undo?.calls(sentOf(secrets))) || []) {
    const inverse = link.operation(call.operation);
    if (inverse) learnSecretArguments(redactor, inverse, call.args);
  }
}
