import { identity, type World } from "./world.ts";

interface Named extends ReturnType<typeof identity> {
  name: string;
  description: string | null;
}

export interface Environment extends Named {
  project_id: number;
}

export interface Project extends Named {
  team_id: number;
  environments: Environment[];
}

export interface ProjectInit {
  name: string;
  description?: string;
  /** `production` by default. */
  environments?: string[];
}

export function addProject(world: World, init: ProjectInit): Project {
  const project: Project = {
    ...identity(world, "projects"),
    name: init.name,
    description: init.description ?? null,
    team_id: 0,
    environments: [],
  };
  for (const name of init.environments ?? ["production"]) addEnvironment(world, project, name);
  world.state.projects.push(project);
  return project;
}

export function addEnvironment(world: World, project: Project, name: string): Environment {
  const environment = { ...identity(world, "environments"), name, description: null, project_id: project.id };
  project.environments.push(environment);
  return environment;
}
