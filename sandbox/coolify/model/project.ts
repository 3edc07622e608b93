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
  const row = identity(world, "projects");
  const project = {
    ...row,
    name: init.name,
    description: init.description ?? null,
    team_id: 0,
    environments: (init.environments ?? ["production"]).map((name) => ({
      ...identity(world, "environments"),
      name,
      description: null,
      project_id: row.id,
    })),
  };
  world.state.projects.push(project);
  return project;
}
