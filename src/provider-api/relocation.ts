import type { SiteAddress } from "./exposure.ts";
import type { SequenceCall } from "./sequence.ts";

export interface WantedRelocation {
  /** The id of the platform's server that is to run the application. */
  server: string;
  /** The mount paths whose data stays behind. */
  leave: string[];
}

/** The platform's steps of a move, which makes a copy of the application. The workflow puts them in order. */
export interface Relocation {
  sites: (SiteAddress & { plain: boolean })[];
  /** The named volumes whose data must be carried. */
  volumes: {
    name: string;
    mountPath: string;
    /** Makes the copy mount the volume of this name. */
    mount(name: string): SequenceCall;
  }[];
  /** Makes the copy, with the same domains. It does not run yet, and its scheduled tasks are off. */
  copy: SequenceCall[];
  /** Starts the copy on the version that the original runs. */
  start: SequenceCall;
  /** Restarts the copy, so that its proxy asks for certificates again. */
  retryCertificate: SequenceCall;
  /** Renames the original, and keeps pushes, tags and schedules from reaching it. */
  sideline: SequenceCall[];
  /** Gives the copy the name, and turns its scheduled tasks on. */
  handOver: SequenceCall[];
  /** Takes the domains from the original, and stops it. These are one group. */
  stop: SequenceCall[];
  dangers: string[];
  warnings: string[];
}
