import type { Context } from "../../../provider-api/context.ts";
import type { ContainerDetail } from "./container-records.ts";
import { demultiplex } from "./streams.ts";

/** The last lines of a container's stdout and stderr, unmasked. `since` is in milliseconds since the epoch. */
export async function readLog(
  { http }: Context,
  container: ContainerDetail,
  lines: number,
  since?: number,
): Promise<string> {
  const reply = await http.send({
    method: "GET",
    path: "/containers/{id}/logs",
    params: { id: container.id },
    query: { stdout: true, stderr: true, tail: lines, since: since && (since / 1000).toFixed(3) },
    // The log of a container with a TTY is sent as it is, and may look like a web page.
    accepts: ({ status }) => status === 200,
  });
  return container.record.Config.Tty ? reply.text : demultiplex(reply.bytes);
}
