import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { counted } from "../../../core/counted.ts";
import { ProviderProblem } from "../../../core/problem.ts";
import { undefinedOn, valueOrProblem } from "../../../core/tolerate.ts";
import { type Context, forCallerArguments } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import type { Check } from "../../../provider-api/write.ts";
import { isOverdue } from "../../../provider-kit/deadline.ts";
import { inspectContainer } from "../api/containers.ts";
import { createExec, inspectExec, startExec } from "../api/exec.ts";
import { learnSecrets } from "../api/secrets.ts";
import { demultiplex } from "../api/streams.ts";
import { containerArgument } from "./shared/arguments.ts";
import { describeHostAccess } from "./shared/guards.ts";
import { LONG_SEND, sendRequests } from "./shared/requests.ts";

const MAX_OUTPUT_MIB = 64;
const HEAD_LENGTH = 2000;
const TAIL_LENGTH = 6000;
/** This much more is masked than is shown, so that a secret which a cut would split is still recognised. */
const MASK_MARGIN = 32_000;

const word = z
  .string()
  .refine((text) => !text.includes("\0"), "A NUL character cannot be passed to a program");

const args = z.strictObject({
  container: containerArgument,
  command: z
    .array(word)
    .min(1)
    .max(1000)
    .refine(
      ([program = "", ...rest]) => program !== "" && (rest.length > 0 || !/\s/.test(program)),
      'Pass the program and each argument separately, as ["ls", "-l"], or ask for a shell: ["sh", "-c", "ls | wc -l"]',
    )
    .meta({ script: true, description: 'program and arguments; for a shell: ["sh", "-c", "..."]' }),
  user: word.optional().describe("default: the container's"),
  workdir: word.regex(/^\//, "Expected an absolute path").optional(),
  timeout_seconds: z.int().min(1).max(3600).default(60),
});

const receipt = z.object({
  execId: z.string(),
  /** Masked and cut. */
  output: z.string(),
  /** The engine has begun to send the output, so the command was started. */
  hasBegun: z.boolean(),
  /** Why the output ended before the command did. */
  cutOff: z.string().optional(),
});

function excerpt({ redactor }: Context, output: string): string {
  const mask = (text: string) => redactor.output(stripVTControlCharacters(text));
  const cut = (head: string, tail: string) =>
    `${head.slice(0, HEAD_LENGTH)}\n… (cut from ${counted(output.length, "character")}) …\n${tail.slice(-TAIL_LENGTH)}`.toWellFormed();
  if (output.length > 2 * MASK_MARGIN)
    return cut(mask(output.slice(0, MASK_MARGIN)), mask(output.slice(-MASK_MARGIN)));
  const masked = mask(output);
  return masked.length > HEAD_LENGTH + TAIL_LENGTH ? cut(masked, masked) : masked;
}

function describeCutOff({ reason }: ProviderProblem): string {
  if (reason === "too_large") return `The output was not read past ${MAX_OUTPUT_MIB} MiB.`;
  return reason === "timeout"
    ? "The output is that of the time until the timeout."
    : "The connection was lost, so output may be missing.";
}

export const runCommand = defineWrite({
  ...LONG_SEND,
  id: "docker.run_command",
  summary: "Run a command in a running container, and return its exit code and output",
  keywords: "exec execute shell script",
  method: "POST",
  path: "/containers/{container}/exec",
  effect: "destructive",
  args,
  stored: { state: z.object({ id: z.string() }), receipt },

  async prepare(context, { container: name, command, user }) {
    learnSecrets(forCallerArguments(context), { Cmd: command });
    const container = await inspectContainer(context, name);
    const as = user ? ` as ${user}` : "";
    const message = `${container.name} is ${container.state}, and a command needs a running container. Start it first.`;
    const hostAccess = describeHostAccess(container);
    return {
      title: `run ${command[0]}${as} in container ${container.name}`,
      target: context.ref("container", container.name),
      diff: [],
      basis: container.id,
      obstacle: container.state === "running" ? undefined : { message },
      dangers: [
        `A command can read, change or delete anything that ${container.name} can reach, including its secrets.`,
        ...(hostAccess ? [hostAccess] : []),
      ],
      irreversible: "A command cannot be undone.",
      state: { id: container.id },
    };
  },

  async send(context, { command, user, workdir, timeout_seconds }, { id }) {
    const settings = { Cmd: command, User: user, WorkingDir: workdir };
    const execId = await valueOrProblem(
      sendRequests(context, (limited) => createExec(limited, id, settings)),
    );
    // Whatever has become of that request, it does not start the command.
    if (execId instanceof ProviderProblem)
      throw new ProviderProblem(execId.reason, `The command was not run. ${execId.message}`);

    const chunks: Buffer[] = [];
    let hasBegun = false;
    const reply = await valueOrProblem(
      startExec(context, execId, {
        limits: {
          attempts: 1,
          replyBytes: MAX_OUTPUT_MIB * 2 ** 20,
          deadline: Date.now() + timeout_seconds * 1000,
        },
        listen(status) {
          hasBegun = status === 200;
          return hasBegun ? (chunk) => chunks.push(chunk) : undefined;
        },
      }),
    );
    const problem = reply instanceof ProviderProblem ? reply : undefined;
    if (problem && problem.impact !== "unknown") throw problem;
    const output = excerpt(context, demultiplex(Buffer.concat(chunks)));
    return { execId, output, hasBegun, cutOff: problem && describeCutOff(problem) };
  },

  async check(context, { args, receipt, sentAt }): Promise<Check<never>> {
    const exec = receipt && (await undefinedOn(inspectExec(context, receipt.execId), "not_found"));
    const data = receipt && { untrusted_output: receipt.output };
    const answer = (status: Check["status"], message: string) => ({
      status,
      message: [message, receipt?.cutOff].filter(Boolean).join(" "),
      data,
    });
    if (!receipt || !exec) {
      // The engine forgets a command when its container goes, and minutes after its end.
      const unknown = "The command's exit code is not known. Check its effect before you run it again.";
      return answer(receipt ? "mismatch" : "unavailable", unknown);
    }
    const { Running, ExitCode, Pid } = exec;
    // Podman reports the exit code 0 for a command that was never started.
    if (!Running && ExitCode !== null && (receipt.hasBegun || Pid || ExitCode !== 0)) {
      const ended = answer(
        ExitCode === 0 ? "confirmed" : "failed",
        `The command exited with code ${ExitCode}.`,
      );
      return { ...ended, data: { exit_code: ExitCode, ...data } };
    }
    if (!isOverdue(context, sentAt, { fixedMs: args.timeout_seconds * 1000 }))
      return answer("pending", "The command has not ended yet.");
    if (!Running) return answer("mismatch", "The engine does not show that the command was started.");
    const late = `The command still runs after ${args.timeout_seconds} s, as process ${Pid} of the host. Docker cannot stop a command: kill it with another, or restart ${args.container}.`;
    return { ...answer("failed", late), reason: "timeout" };
  },
});
