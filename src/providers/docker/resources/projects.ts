import { toTable } from "../../../core/result.ts";
import type { Container } from "../../../provider-api/container-host.ts";
import type { Resource, ResourceKind } from "../../../provider-api/resource.ts";
import { listEvents } from "../api/events.ts";
import { listProjects, PROJECT_LABEL, type Project, readProject, serviceOf } from "../api/projects.ts";
import { projectControl } from "../writes/control/calls.ts";
import { eventRow, linksTo, statusOf } from "./format.ts";
import { readProjectLog } from "./logs.ts";

/** `running:partly` need not be a fault, since a container that has exited may be a finished job. */
function projectStatus(containers: Container[]): string {
  const running = containers.filter(({ state }) => state === "running");
  const states = new Set(containers.map(({ state }) => state));
  if (running.length === 0)
    return ["restarting", "paused", "exited"].find((each) => states.has(each)) ?? "created";
  if (states.has("restarting")) return "running:restarting";
  if (running.some(({ health }) => health === "unhealthy")) return "running:unhealthy";
  return running.length < containers.length ? "running:partly" : "running";
}

export function describeProject({ name, containers }: Project): Resource {
  const labels = containers[0]?.labels ?? {};
  return {
    kind: "compose_project",
    id: name,
    name,
    status: projectStatus(containers),
    domains: [],
    addresses: [],
    links: linksTo(containers),
    details: {
      running: `${containers.filter(({ state }) => state === "running").length}/${containers.length}`,
      services: [...new Set(containers.map(serviceOf))],
      folder: labels[`${PROJECT_LABEL}.working_dir`],
      files: labels[`${PROJECT_LABEL}.config_files`],
    },
  };
}

export const projects: ResourceKind = {
  kind: "compose_project",
  columns: ["status", "running", "services"],
  operations: {
    list: "docker.list_compose_projects",
    read: "docker.list_compose_projects",
    history: "docker.list_events",
    logs: "docker.get_container_logs",
  },
  list: async (context) => (await listProjects(context)).map(describeProject),
  async read(context, id) {
    const project = await readProject(context, id);
    const listed = describeProject(project);
    const containers = project.containers.map((each) => ({
      name: each.name,
      service: serviceOf(each),
      status: statusOf(each),
      image: each.image,
    }));
    return {
      resource: {
        ...listed,
        details: { ...listed.details, services: undefined, containers: toTable(containers) },
      },
      full: { name: project.name, ...listed.details, containers },
    };
  },
  async history(context, id, since) {
    const events = await listEvents(context, since, {
      type: ["container"],
      label: [`${PROJECT_LABEL}=${id}`],
    });
    return events.map((event) => ({ ...eventRow(event), type: undefined }));
  },
  logs: readProjectLog,
  control: projectControl,
};
