import { valueAt, withValueAt } from "../core/json-paths.ts";
import type { JsonObject } from "../core/result.ts";
import type { Call } from "./call.ts";
import type { Goal } from "./goal.ts";
import type { Prepared } from "./write.ts";

/** Fills an argument from the output of an earlier step. By default that is the id of the resource it created. */
export interface OutputRef {
  /** The earlier step's `name`. */
  from: string;
  /** Use this key of the earlier step's `data`. */
  data?: string;
  /** Use this secret field of the resource that the earlier step created. */
  secret?: string;
  /** Use the first IPv4 address of that resource. */
  ipv4?: boolean;
  /** The argument to fill, and the path inside it if the argument is an object or a list. */
  into: [argument: string, ...members: (string | number)[]];
  /** Replace only this placeholder in the argument's text, as for the host of a URL. */
  replaces?: string;
}

/** A copy of a step's arguments with a value in the place that an `OutputRef` names. */
export function filledIn(args: JsonObject, { into, replaces }: OutputRef, value: string): JsonObject {
  const text = replaces ? String(valueAt(args, into)).replaceAll(replaces, () => value) : value;
  return withValueAt(args, into, text);
}

/** A condition to wait for after a step: DNS resolves `domain` to `address`, or the site answers at that address. */
export interface ReadinessCheck {
  /** `route` adds no request: the write's own check probes at `address`, where DNS may not lead yet. */
  what: "dns" | "site" | "route";
  domain: string;
  address: string;
  nameservers?: string[];
  /** A person has yet to write the DNS record, so do not wait for it. */
  unwritten?: boolean;
  /** A CDN answers for the domain, and forwards to `address`, which may be a tunnel's host name. Ask the CDN. */
  proxied?: boolean;
  /** Site: by default `/`, over HTTPS on port 443. */
  path?: string;
  port?: number;
  plain?: boolean;
  /** Site: it must answer with this redirect. */
  redirect?: { location: string; permanent: boolean };
  /** The proxy cannot have a certificate for the domain yet. */
  anyCertificate?: boolean;
  /** Another name of the same proxy to make the TLS handshake with. */
  serverName?: string;
  /** Later steps only run if this is confirmed. The sentence says what stays as it is otherwise. */
  required?: string;
  /** Then wait this many seconds, until no resolver has the earlier DNS answer. */
  ttl?: number;
  /** Further checks that must pass too, as for an application's other domains. */
  also?: Omit<ReadinessCheck, "also" | "required" | "ttl">[];
}

/** One step of a sequence or a workflow. These keys are stored in the journal, and cannot be renamed. */
export interface SequenceCall extends Call {
  /** Dangers to add to those that the step's own `prepare` finds. */
  dangers?: string[];

  /** The name by which later steps refer to this one in `takes`. */
  name?: string;
  /** Arguments to fill from the outputs of earlier steps. */
  takes?: OutputRef[];
  /** Show this in the plan, and put `prepare` off until the step runs. For a target that does not exist yet. */
  foreseen?: Pick<Prepared, "title" | "target" | "dangers" | "removal"> & {
    /** These dangers cover all that `prepare` can find, so do not stop the step if it words them differently. */
    coversDangers?: boolean;
    /** Show only these fields in the result's diff, since the title says the rest. */
    shownFields?: string[];
  };
  /** Fail if a resource of this kind and name exists, although the provider allows duplicates. */
  sole?: { kind: string; name: string };
  /** After the step is confirmed, also wait for this. */
  awaits?: ReadinessCheck;
  /** The same for the step's undo, or for the last step of its group's undo. */
  undoAwaits?: ReadinessCheck;
  /** After the step is confirmed, also wait for this state of other resources. */
  ensures?: Goal;
  /** Run this step even if the one before it failed, like a `finally` block. */
  cleansUp?: boolean;
  /**
   * Run this step only if the nearest step before it without this flag failed and changed something, like a `catch`
   * block. The change then ends. If that step succeeds, this one is dropped from the change.
   */
  rollsBack?: boolean;

  /** Steps with the same group change one resource, and are undone together. */
  group?: string;
  /** The step puts its group's other steps into effect, as a redeploy does. An undo runs it again, last. */
  activates?: boolean;
  /** The step only changes a resource that an earlier step created. It needs no undo, and is safe to repeat. */
  within?: boolean;
  /**
   * Later steps change the resource that this step creates, so an undo does not check it for drift.
   * With `filled` the resource is a container, and an undo deletes its children first.
   */
  builtOn?: "used" | "filled";
}

export interface Sequence {
  title: string;
  calls: SequenceCall[];
  /** Send all steps before waiting for any of them. */
  together?: boolean;
  warnings?: string[];
}
