import { isDeepStrictEqual } from "node:util";
import ipaddr from "ipaddr.js";
import * as z from "zod";
import { hasReason, Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { type Backend, parseBackend, parseDomain } from "../../../provider-kit/addresses.ts";
import { differingFields, type IsEqual } from "../../../provider-kit/compare.ts";
import { tryParse } from "../../../transport/reply.ts";
import { listOf, type ResourceType, routesOf, textOf } from "../api/resource-types.ts";

export function invalid(message: string): Problem {
  return new Problem("invalid_arguments", message);
}

/** Parses `host:port`. Returns undefined for anything else, such as a URL. */
export function backendAt(address: string): Backend | undefined {
  try {
    return address.includes("://") ? undefined : parseBackend(address);
  } catch (error) {
    if (hasReason(error, "invalid_arguments")) return undefined;
    throw error;
  }
}

export function bareHost(field: string, text: string): string {
  const host = backendAt(`${ipaddr.IPv6.isValid(text) ? `[${text}]` : text}:80`)?.tcp?.host;
  if (host) return host;
  throw invalid(
    `"${field}" must be a bare name or address, such as app or 10.0.0.5, without scheme, port or path.`,
  );
}

function itemsOf(value: unknown, separator: RegExp): string[] {
  const items = [value].flat().flatMap((item) => String(item).split(separator));
  return items.map((item) => item.trim()).filter(Boolean);
}

function extraUpstreams(value: unknown): string {
  const items = itemsOf(tryParse(String(value), z.array(z.string())) ?? value, /[\s,]/);
  const dials = items.map((item) => backendAt(item)?.dial);
  if (dials.includes(undefined))
    throw invalid('Each of "extra_upstreams" must be host:port, such as app2:3000.');
  return JSON.stringify(dials);
}

function ranges(field: string, value: unknown): string {
  const items = itemsOf(value, /[\s,]/);
  const bad = items.find((item) => !ipaddr.isValid(item) && !ipaddr.isValidCIDR(item));
  if (bad === undefined) return items.join(",");
  throw invalid(
    `"${field}" takes addresses and ranges such as 10.0.0.0/8, and ${JSON.stringify(bad)} is neither.`,
  );
}

function redirectTarget(value: string): string {
  if (/^[^\s/]\S*$/.test(value) && !/^\w+:\/\//.test(value)) return value;
  throw invalid(
    '"forward_domain" takes a name such as example.com. Put the scheme in "forward_scheme", or it is doubled.',
  );
}

function toWire(field: string, value: unknown): unknown {
  switch (field) {
    case "domains":
      // CaddyUI only splits on commas, and would treat names separated by a space as one name.
      return [...new Set(itemsOf(value, /[\s,]/).map(parseDomain))].join(",");
    case "forward_host":
      return bareHost(field, String(value).trim());
    case "forward_domain":
      return redirectTarget(String(value).trim());
    case "extra_upstreams":
      return extraUpstreams(value);
    case "access_list":
    case "ip_blocklist":
      return ranges(field, value);
    case "json_data":
      return typeof value === "string" ? value : JSON.stringify(value);
    default:
      return Array.isArray(value) ? value.join(",") : value;
  }
}

/** Converts arguments to the types and formats that CaddyUI expects. CaddyUI itself validates almost nothing. */
export function wireValues(args: JsonObject): JsonObject {
  const given = Object.entries(args).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([field, value]) => [field, toWire(field, value ?? "")]));
}

function normalize(field: string, value: unknown): unknown {
  const row = { [field]: value };
  if (field === "domains") return listOf(row, field).map((name) => name.toLowerCase());
  if (field === "json_data" && routesOf(row).length > 0) return routesOf(row);
  if (field === "extra_upstreams") return tryParse(textOf(row, field), z.array(z.string())) ?? [];
  if (field === "client_auth_mode" && value === "off") return "";
  return typeof value === "string" ? value.trim() : (value ?? "");
}

/** Compares two values of a field, ignoring white space, the case of domains and the layout of JSON. */
export const isSameValue: IsEqual = (actual, expected, field) =>
  isDeepStrictEqual(normalize(field, actual), normalize(field, expected));

/** The fields that an update cannot set to their wanted value, because CaddyUI ignores empty text and 0. */
export function unwritableFields({ kind }: ResourceType, row: JsonObject, wanted: JsonObject): string[] {
  const dropsClientAuth = wanted.client_auth_mode === "" || wanted.client_auth_mode === "off";
  return differingFields(row, wanted, isSameValue).filter((field) => {
    if (field === "certificate_id" && kind === "redirection") return true;
    if (field.startsWith("client_auth_") && dropsClientAuth) return false;
    return field !== "extra_upstreams" && (wanted[field] === "" || wanted[field] === 0);
  });
}
