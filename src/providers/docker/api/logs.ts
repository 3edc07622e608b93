import { hasReason, ProviderProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Log } from "../../../provider-api/resource.ts";
import type { ContainerDetail } from "./container-records.ts";
import { learnProjectSecrets } from "./project-secrets.ts";
import { demultiplex } from "./streams.ts";

export const MAX_LOG_BYTES = 4 * 1024 * 1024;

interface LogOptions {
  /** Starts each line with its time and a space. */
  timestamps?: boolean;
  /** Leaves out earlier lines. In milliseconds since the epoch. */
  since?: number;
  maxBytes?: number;
}

/** The last lines of a container's stdout and stderr, unmasked. Fewer lines are read if they exceed `maxBytes`. */
export async function readLog(
  context: Context,
  container: ContainerDetail,
  lines: number,
  options: LogOptions = {},
): Promise<Log> {
  const caveat = await learnProjectSecrets(context, container);
  for (let tail = lines; ; tail = Math.ceil(tail / 4)) {
    try {
      const text = await requestLog(context, container, tail, options);
      const shortened =
        tail < lines && `The lines of ${container.name} are long, so only its last ${tail} were read.`;
      return { text, note: [shortened, caveat].filter(Boolean).join(" ") || undefined };
    } catch (error) {
      if (hasReason(error, "unsupported")) throw unreadableLog(container);
      if (!hasReason(error, "too_large") || tail === 1) throw error;
    }
  }
}

async function requestLog(
  { http }: Context,
  container: ContainerDetail,
  tail: number,
  { timestamps, since, maxBytes = MAX_LOG_BYTES }: LogOptions,
): Promise<string> {
  const isRaw = container.record.Config.Tty === true;
  const reply = await http.send({
    method: "GET",
    path: "/containers/{id}/logs",
    params: { id: container.id },
    query: { stdout: true, stderr: true, tail, timestamps, since: since && (since / 1000).toFixed(3) },
    // The log of a container with a TTY is sent as it is, and may look like a web page.
    accepts: ({ status }) => isRaw && status === 200,
    limits: { attempts: 2, replyBytes: maxBytes, deadline: Number.POSITIVE_INFINITY },
  });
  return isRaw ? reply.text : demultiplex(reply.bytes);
}

function unreadableLog({ name, record }: ContainerDetail): ProviderProblem {
  return new ProviderProblem(
    "unsupported",
    `The engine cannot read the log of ${name}, whose log driver is "${record.HostConfig.LogConfig?.Type}". ` +
      'Look where that driver sends it, or create the container again with the driver "local" or "json-file".',
  );
}
