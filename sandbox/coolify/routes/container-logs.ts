import type { Reply } from "../../kit/exchange.ts";
import type { Container } from "../host/host.ts";
import { flag } from "../http/input.ts";
import { ok, refuse } from "../http/replies.ts";
import type { Call } from "../http/route.ts";
import { isFunctional, isSwarm, type Server } from "../model/server.ts";
import { isBefore } from "../model/version.ts";

function lineCount({ input }: Call): number {
  const asked = Math.trunc(Number(input.lines));
  return asked > 0 ? Math.min(asked, 10_000) : 100;
}

function wantsTimestamps({ input, state }: Call): boolean {
  return flag(input.show_timestamps) && !isBefore(state.version, "4.2.0");
}

const COLOUR = new RegExp(`${String.fromCharCode(27)}\\[[0-9;]*m`, "g");
const withoutColours = (text: string) => text.replace(COLOUR, "");

function givenLogs(call: Call, { startedAt }: Container, lines: string[]): Reply {
  const time = new Date(startedAt).toISOString().replace("Z", "000000Z");
  const stamp = wantsTimestamps(call) ? `${time} ` : "";
  return ok({
    logs: lines
      .slice(-lineCount(call))
      .map((line) => stamp + withoutColours(line))
      .join("\n"),
  });
}

/**
 * Only a running container has logs, so the output of a crash is out of reach. Docker is asked, not the stored
 * status, except on Swarm, where nothing is ever found. `given` lines stand in for the container's own.
 */
export function containerLogs(
  call: Call,
  server: Server,
  container: Container | undefined,
  noun: string,
  given: string[] = [],
): Reply {
  if (container?.state !== "running" || !isFunctional(server) || isSwarm(server))
    refuse(400, `${noun} is not running.`);
  if (given.length > 0) return givenLogs(call, container, given);
  return ok({
    logs: withoutColours(
      call.hostOf(server).logs(container.name, lineCount(call), wantsTimestamps(call)),
    ).trim(),
  });
}
