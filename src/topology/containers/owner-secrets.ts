import { hasReason, toProblem } from "../../core/problem.ts";
import type { Inspection } from "../../provider-api/role.ts";
import type { Topology } from "../graph.ts";
import type { Node } from "../node.ts";

/** Each takes two or three requests, from a rate limit that the rest of the diagnosis needs too. */
const MAX_OWNERS_READ = 20;

/** Whether a container's log lines may be shown, and what to say if they are not masked as they should be. */
interface LogMasking {
  mayShow: boolean;
  caveat?: string;
}

const MASKED: LogMasking = { mayShow: true };
const POSTPONED: LogMasking = {
  mayShow: false,
  caveat: "Its log line is left out, since masking it takes more requests than this call has. Use logs.",
};

/** Tells one call's redactor of the secrets that a platform has for a container, which need not be among its variables. */
export class OwnerSecrets {
  private readonly reads = new Map<Node, Promise<LogMasking>>();

  constructor(private readonly topology: Topology) {}

  /** Call this before reading a container's log. Never throws. */
  async learn(container: Node): Promise<LogMasking> {
    const owner = this.topology.containers.ownerOf(container);
    if (!owner?.role?.learnSecrets) return MASKED;
    if (!this.reads.has(owner) && this.reads.size < MAX_OWNERS_READ) {
      const read = owner.role.learnSecrets(owner.connection.context(), owner.resource);
      this.reads.set(
        owner,
        read.then((caveat) => ({ mayShow: true, caveat }), afterFailure),
      );
    }
    return this.reads.get(owner) ?? POSTPONED;
  }
}

/** A platform may be down for the same reason as its container, whose log is then still needed. */
function afterFailure(error: unknown): LogMasking {
  if (hasReason(error, "rate_limited")) return POSTPONED;
  const caveat = `Its log line is not masked with the secrets that only its platform knows: ${toProblem(error).message}`;
  return { mayShow: true, caveat };
}

export function applyMasking(inspection: Inspection, { mayShow, caveat }: LogMasking): Inspection {
  const { faults, unchecked = [] } = inspection;
  if (!caveat || !faults?.some(({ log }) => log)) return inspection;
  return {
    ...inspection,
    faults: mayShow ? faults : faults.map((fault) => ({ ...fault, log: undefined })),
    unchecked: [...unchecked, caveat],
  };
}
