import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import type { Reply, Request } from "../../../transport/types.ts";
import { type Frame, splitFrames } from "./streams.ts";

const POLL_MS = 50;

const execRecord = z.object({
  Running: z.boolean(),
  ExitCode: z.number().nullable(),
  Pid: z.number().optional(),
});

/** The settings of `POST /containers/{id}/exec`. */
export interface ExecSettings {
  Cmd: string[];
  Env?: string[];
  User?: string;
  WorkingDir?: string;
}

/** Registers a command without a terminal or input, and returns its id. Nothing runs yet. */
export async function createExec(
  { http }: Context,
  containerId: string,
  settings: ExecSettings,
): Promise<string> {
  const json = { ...settings, AttachStdout: true, AttachStderr: true };
  const request: Request = {
    method: "POST",
    path: "/containers/{id}/exec",
    params: { id: containerId },
    json,
  };
  return (await http.json(request, z.object({ Id: z.string() }))).Id;
}

/** Runs a registered command. The reply is its output. */
export function startExec(
  { http }: Context,
  id: string,
  options?: Pick<Request, "limits" | "listen">,
): Promise<Reply> {
  return http.send({
    method: "POST",
    path: "/exec/{id}/start",
    params: { id },
    json: { Detach: false },
    ...options,
  });
}

export function inspectExec({ http }: Context, id: string) {
  return http.json({ method: "GET", path: "/exec/{id}/json", params: { id } }, execRecord);
}

/** Runs a command in a running container, and waits for its end. The output is unmasked. */
export async function execute(
  context: Context,
  containerId: string,
  settings: ExecSettings,
): Promise<{ exitCode: number; frames: Frame[] }> {
  const id = await createExec(context, containerId, settings);
  const reply = await startExec(context, id);
  // The output can end before the engine has recorded the exit. The context's deadline ends this loop.
  for (;;) {
    const { Running, ExitCode } = await inspectExec(context, id);
    if (!Running && ExitCode !== null) return { exitCode: ExitCode, frames: splitFrames(reply.bytes) };
    await sleep(POLL_MS);
  }
}
