import type { Reply } from "../../kit/exchange.ts";
import { flag } from "../http/input.ts";
import { ok, refuse } from "../http/replies.ts";
import type { Call } from "../http/route.ts";
import { isRunning, type Resource } from "../model/resource.ts";
import { isFunctional } from "../model/server.ts";

interface Container {
  status: string;
  sim: { logs: string[] };
}

/** Only a running container has logs, so the output of a crash is out of reach. Docker is asked, not the stored status. */
export function containerLogs(call: Call, owner: Resource, container: Container, noun: string): Reply {
  const { status } = call.state.unreported.get(container) ?? container;
  if (!isRunning(status) || !isFunctional(owner.sim.server)) refuse(400, `${noun} is not running.`);
  const asked = Math.trunc(Number(call.input.lines));
  const lines = container.sim.logs.slice(-(asked > 0 ? Math.min(asked, 10_000) : 100));
  const stamp = flag(call.input.show_timestamps)
    ? `${new Date(call.jobs.now).toISOString().replace("Z", "000000Z")} `
    : "";
  return ok({ logs: lines.map((line) => stamp + line).join("\n") });
}
