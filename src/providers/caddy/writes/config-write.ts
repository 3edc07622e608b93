import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type Undo, type WriteOperation } from "../../../provider-api/operation.ts";
import type { Difference, Prepared } from "../../../provider-api/write.ts";
import type { ExpectedSite } from "../../../provider-kit/site-check.ts";
import type { Snapshot } from "../api/admin-api.ts";
import type { CaddyfileChange } from "../caddyfile/proof/edit-caddyfile.ts";
import type { Transition } from "../config/merge.ts";
import { checkCaddyfile } from "./persistence/check.ts";
import { prepareLastingWrite } from "./persistence/prepare.ts";
import { sendThroughCaddyfile } from "./persistence/send.ts";
import { describeCaddyfileDrift, restoreCall } from "./persistence/undo.ts";
import { prepareWrite } from "./prepare-write.ts";
import { checkWrite, type SentWrite, undoWrite } from "./read-back.ts";
import { concurrentChangeError, sendWrite } from "./send-write.ts";
import { withCallsForSharedSites } from "./shared-routes.ts";
import { type SiteKey, storedConfigWrite, type WriteState } from "./stored.ts";

/** The config that an operation wants. The request, the read-back and the undo are derived from it. */
export interface Proposal {
  title: string;
  after: unknown;
  diff: Difference[];
  /** The unmasked part of the config that the write depends on. Changes to other parts do not make a plan stale. */
  basis: unknown;
  dangers?: string[];
  warnings?: string[];
  interrupts?: boolean;
  /** The write changes one protection and its `dangers` say how, so the old one is not reported as lost. */
  changesProtection?: boolean;
  /** The site that the write changes, if there is just one. */
  changedSite?: SiteKey;
  /** The other sites that shared its route, and stay unchanged. */
  leftBehind?: SiteKey[];
  expected?: ExpectedSite;
  /** Missing for a change of raw config, which has no counterpart in a Caddyfile. */
  inCaddyfile?: CaddyfileChange;
}

export type Propose<Args> = (context: Context, snapshot: Snapshot, args: Args) => Proposal;

/** `propose` is kept so that a past write can be compared with the running config. */
export interface ConfigWrite extends WriteOperation {
  propose(context: Context, snapshot: Snapshot, args: JsonObject): Proposal;
}

type Description<Args> = Omit<WriteOperation<Args>, "stored" | "prepare" | "send" | "check" | "undo">;

export function defineConfigWrite<Args extends JsonObject>({
  propose,
  ...description
}: Description<Args> & { propose: Propose<Args> }): ConfigWrite {
  const operation = defineWrite<Args, WriteState, Transition>({
    ...description,
    stored: storedConfigWrite,
    prepare: (context, args) => prepareLastingWrite(context, (snapshot) => propose(context, snapshot, args)),
    send(context, args, state) {
      if (state.caddyfile) return sendThroughCaddyfile(context, state);
      return sendWrite(context, state, (snapshot) => {
        const proposal = propose(context, snapshot, args);
        if (prepareWrite(context, snapshot, proposal).state.premise !== state.premise)
          throw concurrentChangeError();
        return proposal.after;
      });
    },
    check: async (context, sent) => withCallsForSharedSites(await check(context, sent), description.id, sent),
    undo,
  });
  return { ...operation, propose };
}

/** Defines a write that loads what the Caddyfile adapts to. `prepare` ends with `throughCaddyfile`. */
export function defineCaddyfileWrite<Args extends JsonObject>(
  description: Description<Args> & { prepare(context: Context, args: Args): Promise<Prepared<WriteState>> },
): WriteOperation {
  return defineWrite<Args, WriteState, Transition>({
    ...description,
    stored: storedConfigWrite,
    send: (context, _, state) => sendThroughCaddyfile(context, state),
    check,
    undo,
  });
}

async function check(context: Context, sent: SentWrite) {
  const { caddyfile } = sent.state;
  const result = await checkWrite(context, sent);
  return caddyfile ? checkCaddyfile(context, caddyfile, result) : result;
}

const undo: Undo<JsonObject, WriteState, Transition> = {
  calls(sent) {
    const call = restoreCall(sent.state);
    return call ? [call] : undoWrite.calls(sent);
  },
  drift: (context, sent) =>
    restoreCall(sent.state) ? describeCaddyfileDrift(context, sent.state) : undoWrite.drift(context, sent),
};
