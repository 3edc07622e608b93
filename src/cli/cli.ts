import type { Environment } from "../config/types.ts";
import { isError, type JsonObject, type Result } from "../core/result.ts";
import { type Caller, LOCAL_AGENT } from "../engine/runtime/caller.ts";
import type { Engine } from "../engine/runtime/engine.ts";
import { openEngine } from "../open.ts";
import { callTool } from "../tools/call.ts";
import { withInterruptSignal } from "./interrupt.ts";
import { renderResult } from "./render.ts";
import { paint, printable, printJson } from "./terminal.ts";

export const EXIT_ERROR = 1;
export const EXIT_USAGE = 2;

/** One run of the command line: its engine, its output and its exit code. */
export class Cli {
  exitCode = 0;
  private opened: Engine | undefined;

  /** `program` is the command that the user typed, such as `stackhand demo`. */
  constructor(
    readonly env: Environment,
    readonly program: string,
  ) {}

  get isDemo(): boolean {
    return this.program.endsWith(" demo");
  }

  /** The engine is opened on first use, so that help and the manifest need no valid configuration. */
  get engine(): Engine {
    this.opened ??= openEngine(this.env);
    return this.opened;
  }

  /** The first Ctrl-C stops the call and reports where it got to; a second ends the process. */
  call(
    tool: string,
    args: JsonObject,
    { json = false, caller = LOCAL_AGENT }: CallOptions = {},
  ): Promise<Result> {
    const progress = json ? undefined : progressPrinter();
    return withInterruptSignal((signal) =>
      callTool(this.engine, tool, args, { caller, signal, progress, lastCall: true }),
    );
  }

  show(result: Result, json = false): void {
    if (json) printJson(result);
    else console.log(renderResult(result, this.program));
    this.exitCode = isError(result) ? EXIT_ERROR : 0;
  }

  async close(): Promise<void> {
    await this.opened?.close();
  }
}

interface CallOptions {
  json?: boolean;
  caller?: Caller;
}

function progressPrinter(): (message: string) => void {
  let last = "";
  return (message) => {
    if (message !== last) console.error(paint("dim", `… ${printable(message)}`));
    last = message;
  };
}
