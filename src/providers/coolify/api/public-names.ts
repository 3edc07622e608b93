import { isJsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";

const NESTED = ["destination", "server", "environments", "applications", "databases"];
const HOST = /(?<=^|[, ]|\/\/)[\w*-]+(?:\.[\w-]+)+/g;

/**
 * Tells the redactor not to mask the uuids, names and domains in a record or a list, and returns the reply. Labels,
 * compose files and variables repeat them, and a uuid looks as random as a secret.
 */
export function keepNamesReadable<Reply>(context: Context, reply: Reply): Reply {
  const records: unknown[] = Array.isArray(reply) ? reply : [reply];
  for (const record of records.filter(isJsonObject)) {
    const hosts = [record.fqdn, record.docker_compose_domains].flatMap((urls) =>
      typeof urls === "string" ? (urls.replaceAll("\\/", "/").match(HOST) ?? []) : [],
    );
    for (const name of [record.uuid, record.name, ...hosts, ...hosts.map((host) => host.toLowerCase())]) {
      if (typeof name === "string") context.redactor.keepReadable(name);
    }
    for (const member of NESTED) if (record[member]) keepNamesReadable(context, record[member]);
  }
  return reply;
}
