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
  /** Its standard input, which unlike its arguments no other user can see. */
  input?: string;
  /** What to tell the user when the program ends with an error. */
  fix: string;
}

/** What a program prints. Neither of its outputs reaches a message, since either may hold a secret. */
export function runCommand({ argv, cwd, env, timeoutMs, input, fix }: Command): Promise<Uint8Array> {
  const [program = "", ...args] = argv;
  return new Promise((resolve, reject) => {
    // Our own stdin is the MCP channel.
    const child = spawn(program, args, { cwd, env, stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    // A program that leaves without reading is judged by its status.
    child.stdin.on("error", () => {}).end(input);
    const fail = (problem: string) => {
      clearTimeout(timer);
      child.kill("SIGKILL");
      child.stdout.destroy();
      reject(new Problem("credential_missing", `The program ${programName(argv)} ${problem}`));
    };
    const timer = setTimeout(
      () => fail(`did not finish within ${timeoutMs} ms. Unlock it first, or raise "timeoutMs".`),
      timeoutMs,
    );

    const chunks: Buffer[] = [];
    let size = 0;
    child.stdout.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_OUTPUT_BYTES) fail("printed far more than a token. Make it print the token alone.");
    });
    child.on("error", (error) =>
      fail(
        codeOf(error) === "ENOENT"
          ? "was not found. Install it or give its full path, with each argument as an item of its own: no shell is used."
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
