import { matching } from "../http/checks.ts";
import { readBody } from "../http/input.ts";
import { findEnvironment, findProject } from "../http/lookup.ts";
import { pick } from "../http/present.ts";
import { created, ok, refuse } from "../http/replies.ts";
import { type Call, type Route, since, write } from "../http/route.ts";
import { noText, save } from "../model/columns.ts";
import { addEnvironment, addProject, type Environment, type Project } from "../model/project.ts";
import { allResources } from "../model/resource.ts";

const fields = { name: "", description: noText };
const checks = {
  name: matching(/^[\p{L}\p{M}\p{N}\s\-_.@/&()#,:+]{3,255}$/u),
  description: matching(/^[\p{L}\p{M}\p{N}\s\-_.,!?()'"+=*@/&]{1,255}$/u),
};
const SUMMARY = ["uuid", "name", "description"];
const ENVIRONMENT = "/projects/{uuid}/environments/{environment_name_or_uuid}";

function isInUse({ state }: Call, { id }: Environment): boolean {
  return allResources(state).some((resource) => resource.environment_id === id);
}

function requireFreeName({ environments }: Project, name: string | undefined, self?: Environment): void {
  if (environments.some((other) => other !== self && other.name === name)) {
    refuse(409, "Environment with this name already exists.");
  }
}

function createProject(call: Call) {
  const { name = "", description } = readBody(call, { fields, required: ["name"], checks });
  return created({ uuid: addProject(call, { name, description: description ?? undefined }).uuid });
}

function updateProject(call: Call) {
  const changes = readBody(call, { fields, checks });
  return created(pick(save(call, findProject(call), changes), SUMMARY));
}

function deleteProject(call: Call) {
  const project = findProject(call);
  if (project.environments.some((environment) => isInUse(call, environment))) {
    refuse(400, "Project has resources, so it cannot be deleted.");
  }
  call.state.projects = call.state.projects.filter((row) => row !== project);
  return ok({ message: "Project deleted." });
}

function createEnvironment(call: Call) {
  const { name = "" } = readBody(call, { fields: { name: "" }, required: ["name"], checks });
  const project = findProject(call);
  requireFreeName(project, name);
  return created({ uuid: addEnvironment(call, project, name).uuid });
}

function updateEnvironment(call: Call) {
  const changes = readBody(call, { fields, checks });
  const environment = findEnvironment(call);
  requireFreeName(findProject(call), changes.name, environment);
  return ok(pick(save(call, environment, changes), SUMMARY));
}

function deleteEnvironment(call: Call) {
  const [project, environment] = [findProject(call), findEnvironment(call)];
  if (isInUse(call, environment)) refuse(400, "Environment has resources, so it cannot be deleted.");
  project.environments = project.environments.filter((row) => row !== environment);
  return ok({ message: "Environment deleted." });
}

export const projectWriteRoutes: Route[] = [
  write("POST", "/projects", createProject),
  write("PATCH", "/projects/{uuid}", updateProject),
  write("DELETE", "/projects/{uuid}", deleteProject),
  write("POST", "/projects/{uuid}/environments", createEnvironment),
  write("DELETE", ENVIRONMENT, deleteEnvironment),
  ...since("4.3.0", [write("PATCH", ENVIRONMENT, updateEnvironment)]),
];
