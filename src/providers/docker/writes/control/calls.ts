import { callTo } from "../../../../provider-api/call.ts";
import type { ResourceKind } from "../../../../provider-api/resource.ts";

export const containerControl: ResourceKind["control"] = {
  start: (container) => callTo("docker.start_container", { container }),
  stop: (container) => callTo("docker.stop_container", { container }),
  restart: (container) => callTo("docker.restart_container", { container }),
};

export const projectControl: ResourceKind["control"] = {
  start: (project) => callTo("docker.start_compose_project", { project }),
  stop: (project) => callTo("docker.stop_compose_project", { project }),
  restart: (project) => callTo("docker.restart_compose_project", { project }),
};
