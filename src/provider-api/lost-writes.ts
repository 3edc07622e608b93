import type { Call } from "./call.ts";
import type { Difference, Sent } from "./write.ts";

/** A journalled write that changed something on a connection. */
export interface PastWrite extends Sent {
  operation: string;
  /** As the journal shows it, with secrets masked. */
  diff: Difference[];
  /**
   * - `applied`: the provider accepted the write, even if a probe of the result failed.
   * - `withdrawn`: the write was undone, is itself part of an undo, or is no longer wanted.
   */
  standing: "applied" | "uncertain" | "withdrawn";
}

/** A write whose effect the provider has dropped, as Caddy does when it reloads a file that lacks it. */
export interface LostWrite {
  write: PastWrite;
  /** The call that makes the write again, once the lost writes before it are back. */
  call: Call;
  /** The ref of the resource that it changed, which may no longer exist. Writes to one target are made again together. */
  target?: string;
  domain?: string;
}
