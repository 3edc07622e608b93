import type { SequenceCall } from "./sequence.ts";

export interface RetireOptions {
  deleteVolumes: boolean;
}

/** A platform's own part in retiring an application. The workflow adds the records and routes of other providers. */
export interface Retirement {
  /** Stops the application, so that it writes nothing after the last backup. */
  stop: SequenceCall[];
  removal: SequenceCall;
  /** The databases that the application's settings name. */
  databases: UsedDatabase[];
  dangers: string[];
  warnings: string[];
}

export type UsedDatabase = { id: string; name: string } & (
  | { staysBecause: string }
  | {
      backup: SequenceCall[];
      removal: SequenceCall[];
      /** Says which of its data stays, and where. */
      kept?: string;
    }
);
