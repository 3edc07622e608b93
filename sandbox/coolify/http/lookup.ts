import type { Resource, ResourceKind } from "../model/resource.ts";
import { refuse } from "./replies.ts";
import type { Call } from "./route.ts";

export const NOUNS = { application: "Application", database: "Database", service: "Service" };

export function byUuid<T extends { uuid: string }>(rows: T[], uuid: unknown, notFound: string): T {
  return rows.find((row) => row.uuid === uuid) ?? refuse(404, notFound);
}

export const findApplication = ({ state, params }: Call) =>
  byUuid(state.applications, params.uuid, "Application not found.");
export const findDatabase = ({ state, params }: Call) =>
  byUuid(state.databases, params.uuid, "Database not found.");
export const findService = ({ state, params }: Call) =>
  byUuid(state.services, params.uuid, "Service not found.");

export function findResource(call: Call, kind: ResourceKind): Resource {
  return { application: findApplication, database: findDatabase, service: findService }[kind](call);
}
