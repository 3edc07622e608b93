import type { Resource, ResourceKind } from "../model/resource.ts";
import type { Placed } from "../model/server.ts";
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

export const findServer = ({ state, params }: Call) =>
  byUuid(state.servers, params.server_uuid ?? params.uuid, "Server not found.");
export const findProject = ({ state, params }: Call) =>
  byUuid(state.projects, params.uuid, "Project not found.");
export const findPrivateKey = ({ state }: Call, uuid: unknown) =>
  byUuid(state.privateKeys, uuid, "Private key not found.");

export function findEnvironment(call: Call) {
  const { environments } = findProject(call);
  const wanted = call.params.environment_name_or_uuid;
  return (
    environments.find(({ name }) => name === wanted) ?? byUuid(environments, wanted, "Environment not found.")
  );
}

export function findDestination({ state }: Call, uuid: unknown): Placed {
  const all = state.servers.flatMap((server) =>
    server.sim.destinations.map((destination) => ({ server, destination })),
  );
  return all.find(({ destination }) => destination.uuid === uuid) ?? refuse(404, "Destination not found.");
}
