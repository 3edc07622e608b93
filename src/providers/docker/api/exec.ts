import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { type Frame, splitFrames } from "./streams.ts";

const POLL_MS = 50;

const execRecord = z.object({ Running: z.boolean(), ExitCode: z.number().nullable() });

/** The settings of `POST /containers/{id}/exec`. */
export interface ExecSettings {
  Cmd: string[];
  Env?: string[];
  User?: string;
  WorkingDir?: string;
}

/** Runs a command in a running container, without a terminal or input, and waits for its end. The output is unmasked. */
export async function execute(
  { http }: Context,
  containerId: string,
  settings: ExecSettings,
): Promise<{ exitCode: number; frames: Frame[] }> {
  const json = { ...settings, AttachStdout: true, AttachStderr: true };
  const { Id: id } = await http.json(
    { method: "POST", path: "/containers/{id}/exec", params: { id: containerId }, json },
    z.object({ Id: z.string() }),
  );
  const params = { id };
  const reply = await http.send({
    method: "POST",
    path: "/exec/{id}/start",
    params,
    json: { Detach: false },
  });
  // The output can end before the engine has recorded the exit. The context's deadline ends this loop.
  for (;;) {
    const { Running, ExitCode } = await http.json(
      { method: "GET", path: "/exec/{id}/json", params },
      execRecord,
    );
    if (!Running && ExitCode !== null) return { exitCode: ExitCode, frames: splitFrames(reply.bytes) };
    await sleep(POLL_MS);
  }
}
