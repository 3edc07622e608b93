import { spawn } from "node:child_process";
import { codeOf, Problem } from "../core/problem.ts";
import { programName } from "./program-name.ts";
import type { Environment } from "./types.ts";

const MAX_OUTPUT_BYTES = 64 * 1024;

export interface Command {
  argv: string[];
  cwd: string;
  env: Environment;
  timeoutMs: number;
  /** Written to standard input, which other users cannot see as they can the arguments. */
  input?: string;
  /** Advice for the user if the program exits with an error. */
  fix: string;
}

/** Returns the program's standard output. No output is quoted in an error, since it may hold a secret. */
export function runCommand({ argv, cwd, env, timeoutMs, input, fix }: Command): Promise<Uint8Array> {
  const [program = "", ...args] = argv;
  return new Promise((resolve, reject) => {
    // The child must not inherit stdin, which is the MCP channel.
    const child = spawn(program, args, { cwd, env, stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    // Ignore a broken pipe: if the program exits without reading, its exit status decides.
    child.stdin.on("error", () => {}).end(input);
    const fail = (problem: string) => {
      clearTimeout(timer);
      child.kill("SIGKILL");
      child.stdout.destroy();
      reject(new Problem("credential_missing", `The program ${programName(argv)} ${problem}`));
    };
    const timer = setTimeout(
      () =>
        fail(
          `did not finish within ${timeoutMs} ms. If it waits to be unlocked, unlock it first; otherwise raise "timeoutMs".`,
        ),
      timeoutMs,
    );

    const chunks: Buffer[] = [];
    let size = 0;
    child.stdout.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_OUTPUT_BYTES) fail("printed more than 64 KiB. Make it print only the token.");
    });
    child.on("error", (error) =>
      fail(
        codeOf(error) === "ENOENT"
          ? "was not found. Install it or give its full path, with each argument as a separate list item: no shell is used."
          : `could not be started (${codeOf(error)}). Check that it is executable.`,
      ),
    );
    child.on("close", (status, signal) => {
      if (status !== 0) return fail(`ended with ${signal ?? `status ${status}`}. ${fix}`);
      clearTimeout(timer);
      resolve(Buffer.concat(chunks));
    });
  });
}
