import { isIP, SocketAddress } from "node:net";
import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { WriteOperation } from "../../../provider-api/operation.ts";
import { asciiName } from "../api/dns-names.ts";
import { routeOf } from "../api/requests.ts";
import { type BaseRow, type ResourceType, stemOf } from "../api/resource-type.ts";
import { assessRelabelling, labelDiff, labelsArgument } from "../relabelling.ts";
import type { Assessment } from "./definition.ts";
import { type Edit, edit, pick } from "./edit.ts";

/** The arguments of a call that go in its body. */
export function bodyOf(route: string, args: JsonObject): JsonObject {
  const { body = {} } = routeOf(route);
  return Object.fromEntries(
    Object.entries(args).filter(([name, value]) => name in body && value !== undefined),
  );
}

export function listed(fields: JsonObject): string {
  return Object.entries(fields)
    .map(([name, value]) => `${name}=${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(", ");
}

interface Update<Row> extends Pick<Edit<Row>, "summary" | "keywords" | "billed"> {
  assess?(row: Row, args: JsonObject, context: Context): Assessment | Promise<Assessment>;
}

/** A family's PUT: every field of the body is a field of the row. */
export function update<Row extends BaseRow>(
  resourceType: ResourceType<Row>,
  { assess, ...about }: Update<Row>,
): WriteOperation {
  const route = `update_${stemOf(resourceType)}`;
  // As a list, because labels that should be gone must not pass for members that merely were not asked about.
  const comparable = ({ labels, ...fields }: JsonObject) => ({
    ...fields,
    labels:
      labels === undefined
        ? undefined
        : Object.entries(labelsArgument.catch({}).parse(labels))
            .map((label) => label.join("="))
            .sort(),
  });
  return edit(resourceType, {
    ...about,
    route,
    args: {
      set: { labels: labelsArgument.optional().describe("Replaces them all; hetzner.set_labels merges") },
    },
    view: (row, args) => comparable(pick(row, bodyOf(route, args))),
    async plan(row, args, context) {
      const body = bodyOf(route, args);
      if (Object.keys(body).length === 0) throw new Problem("invalid_arguments", "Pass a field to change.");
      const labels = labelsArgument.optional().parse(args.labels) ?? row.labels;
      const dropped = labelDiff(row.labels, labels).flatMap(({ key, after }) =>
        after === undefined ? [key] : [],
      );
      const relabelling = await assessRelabelling(context, resourceType, row.labels, labels);
      const own = (await assess?.(row, args, context)) ?? {};
      return {
        ...relabelling,
        ...own,
        dangers: [
          ...(dropped.length > 0
            ? [`Replacing the labels drops ${dropped.join(", ")}; hetzner.set_labels would keep them.`]
            : []),
          ...(relabelling.dangers ?? []),
          ...(own.dangers ?? []),
        ],
        title: `update % with ${listed(body)}`,
        wanted: comparable(body),
        inverse: [[route, pick(row, body)]],
      };
    },
  });
}

export function changeProtection<Row extends BaseRow>(resourceType: ResourceType<Row>): WriteOperation {
  const route = `change_${stemOf(resourceType)}_protection`;
  const flags = Object.keys(routeOf(route).body ?? {});
  return edit(resourceType, {
    route,
    summary: `Protect one ${resourceType.noun} against ${flags.includes("change") ? "changes" : "deletion"}, or lift that`,
    keywords: "lock unlock guard prevent",
    view: (row) => row.protection ?? {},
    plan(row, args) {
      const [on, ...others] = new Set(Object.values(bodyOf(route, args)));
      if (on === undefined || others.length > 0) {
        throw new Problem(
          "invalid_arguments",
          `Pass ${flags.map((flag) => `"${flag}"`).join(" and ")}, with one value.`,
        );
      }
      const wanted = Object.fromEntries(flags.map((flag) => [flag, on]));
      return {
        title: on ? "protect %" : "lift the protection of %",
        wanted,
        body: wanted,
        dangers: on ? [] : ["Lowers a protection."],
        inverse: [[route, pick(row.protection ?? {}, wanted)]],
      };
    },
  });
}

export const pointers = z.array(z.object({ ip: z.string(), dns_ptr: z.string().nullish() }));
type Pointers = z.output<typeof pointers>;

function canonical(ip: string): string {
  return isIP(ip) === 6 ? new SocketAddress({ address: ip, family: "ipv6" }).address : ip;
}

export function changeDnsPointer<Row extends BaseRow>(
  resourceType: ResourceType<Row>,
  pointersOf: (row: Row) => Pointers,
): WriteOperation {
  const route = `change_${resourceType.kind}_dns_ptr`;
  const current = (row: Row, { ip }: JsonObject) =>
    pointersOf(row).find((each) => canonical(each.ip) === canonical(String(ip)))?.dns_ptr ?? null;
  return edit(resourceType, {
    route,
    summary: `Set the reverse DNS name of a ${resourceType.noun}'s address; null resets it`,
    keywords: "ptr rdns mail hostname",
    command: "change_dns_ptr",
    view: (row, args) => ({ dns_ptr: current(row, args) }),
    plan(row, args) {
      const { ip } = args;
      const dns_ptr = typeof args.dns_ptr === "string" ? asciiName(args.dns_ptr) : null;
      return {
        title: `set the reverse DNS of ${ip} on % to ${dns_ptr ?? "the default"}`,
        // Only Hetzner knows the default name.
        wanted: dns_ptr === null ? undefined : { dns_ptr },
        also: { dns_ptr },
        body: { dns_ptr },
        inverse: [[route, { ip, dns_ptr: current(row, args) }]],
      };
    },
  });
}
