import { isJsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";

const NESTED = ["destination", "server", "environments", "applications", "databases"];
const HOST = /(?<=^|[, ]|\/\/)[\w*-]+(?:\.[\w-]+)+/g;

/**
 * Keeps the uuids, names and domains in one record or a list readable, and returns it. Labels, compose files and
 * variables repeat them, and a uuid looks as random as a secret does.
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
