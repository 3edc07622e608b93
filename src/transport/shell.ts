/** A script for `sh`. Never interpolate values: pass them in `args`, which the script gets as `$1` and so on. */
export interface Script {
  text: string;
  args: string[];
  /** The script's standard input. */
  input?: Buffer;
  /** Whether the script changes anything. If so, it is only run in a context that may mutate. */
  mutates: boolean;
}

export interface ScriptResult {
  status: number;
  stdout: Buffer;
  stderr: string;
}

/** Runs a script on another machine or in a container. Throws only if its exit status could not be learnt. */
export type Shell = (script: Script) => Promise<ScriptResult>;
