import type { CallToolResult, Tool as ListedTool } from "@modelcontextprotocol/server";
import type { Json } from "../model/app-types.ts";
import { splitUrn } from "../model/apps.ts";
import type { Capability, Key } from "../model/keys.ts";
import type { World } from "../model/world.ts";

export interface Call {
  world: World;
  key: Key;
  /** As sent: nothing holds them against the schema. */
  args: Json;
}

export type InputSchema = ListedTool["inputSchema"];
type Properties = NonNullable<InputSchema["properties"]>;

/** What a per-app grant is given for. */
export type Action =
  | "view"
  | "install"
  | "start"
  | "stop"
  | "restart"
  | "uninstall"
  | "reset"
  | "update"
  | "configure"
  | "backup"
  | "restore"
  | "cancel";

export interface Tool {
  name: string;
  description: string;
  inputSchema: InputSchema;
  needs: Capability;
  /** Whether these arguments make the call destructive, so that it takes `full`. */
  escalates?(args: Json): boolean;
  /** Behind the role gate; `wide` only when that is. */
  gate?: "always" | "wide";
  action?: Action;
  /** In place of the hints that follow from `needs`. */
  annotations?: ListedTool["annotations"];
  run(call: Call): unknown;
}

/** A result that is sent as it is, not as JSON text. */
export class Verbatim {
  readonly result: CallToolResult;

  constructor(result: CallToolResult) {
    this.result = result;
  }
}

export const OK = { success: true };
export const STRING = { type: "string" };
export const NUMBER = { type: "number" };
export const BOOLEAN = { type: "boolean" };
export const OBJECT = { type: "object" };

export function takes(required: Properties = {}, optional: Properties = {}): InputSchema {
  const names = Object.keys(required);
  return {
    type: "object",
    properties: { ...required, ...optional },
    ...(names.length > 0 && { required: names }),
  };
}

export function takesApp(required: Properties = {}, optional: Properties = {}): InputSchema {
  return takes({ appUrn: { ...STRING, description: "As appName:storeSlug" }, ...required }, optional);
}

/** Fails as a handler does that takes a string for granted. */
export function text(value: unknown): string {
  if (typeof value === "string") return value;
  if (value === undefined || value === null) {
    throw new TypeError(`Cannot read properties of ${value} (reading 'indexOf')`);
  }
  throw new TypeError("value.indexOf is not a function");
}

export function urnOf({ args }: Call): string {
  const urn = text(args.appUrn);
  splitUrn(urn);
  return urn;
}

export function clamp(value: unknown, fallback: number, max: number): number {
  const number = Number(value ?? fallback);
  return Number.isNaN(number) ? fallback : Math.min(Math.max(Math.trunc(number), 1), max);
}

export function lastLines(lines: string[], maxLines: unknown): { lines: string[] } {
  return { lines: lines.slice(-clamp(maxLines, 100, 1000)) };
}

export function slugOf(name: string): string {
  return (name.toLowerCase().match(/[a-z0-9]+/g) ?? []).join("-");
}
