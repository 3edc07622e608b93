import type { JsonObject } from "../../../core/result.ts";
import type { Found } from "../../resolve/list-resources.ts";
import type { Intent, StepRequest } from "../../steps/types.ts";

/** One call of a batch. */
export interface BatchCall {
  args: JsonObject;
  /** The call reads its targets to work out its steps, so they must exist before the batch runs. */
  readsTargets: boolean;
  /** Its steps write values that it has worked out from that reading, instead of adding to what is there. */
  mayOverwrite: boolean;
  /** The call changes no setting, as a restart does. It needs no undo, and is safe to repeat. */
  changesNoSetting: boolean;
  /** The call only starts, stops, deploys or sets the variables of its targets. */
  staysWithinTargets: boolean;
  buildIntent(args: JsonObject): Promise<Intent>;
}

/** A resource that a step of the batch will create. Until then its id is a placeholder. */
export interface Upcoming extends Found {
  step: StepRequest;
  /** A placeholder for its address, which passes as an IPv4 address. */
  ipv4: string;
}

/** What the calls before the present one do. */
export interface Earlier {
  steps: StepRequest[];
  upcoming: Upcoming[];
  /** The first of them that could give a secret to another resource. */
  firstEdit?: number;
  /** What their workflows stop for good. */
  stopped: { ref: string; call: number }[];
}
