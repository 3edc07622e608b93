import { ENV_CHECKS } from "../http/checks.ts";
import { readBody } from "../http/input.ts";
import { findEnvironment, findProject, findServer } from "../http/lookup.ts";
import { without } from "../http/present.ts";
import { created, ok, refuse } from "../http/replies.ts";
import { type Call, type Route, read, since, write } from "../http/route.ts";
import { save } from "../model/columns.ts";
import {
  addSharedVariable,
  SHARED_ENV_COLUMNS,
  type SharedScope,
  type SharedVariable,
} from "../model/shared-env.ts";

const RULES = { fields: SHARED_ENV_COLUMNS, checks: ENV_CHECKS };

function present({ view }: Call, variable: SharedVariable) {
  return without(variable, view.sensitive && !variable.is_shown_once ? ["sim"] : ["sim", "value"]);
}

function scopeRoutes(type: SharedScope, base: string, findOwner: (call: Call) => { id: number }): Route[] {
  const all = (call: Call) => {
    const { id } = findOwner(call);
    return call.state.sharedVariables.filter((row) => row.type === type && row.sim.ownerId === id);
  };
  const find = (call: Call) =>
    all(call).find(({ id }) => String(id) === call.params.env_id) ??
    refuse(404, "Environment variable not found.");

  return [
    read(`${base}/envs`, (call) => ok(all(call).map((row) => present(call, row)))),
    write("POST", `${base}/envs`, (call) => {
      const owner = findOwner(call);
      const sent = readBody(call, { ...RULES, required: ["key"] });
      if (all(call).some(({ key }) => key === sent.key)) {
        refuse(409, "Environment variable already exists. Use PATCH request to update it.");
      }
      return created({ id: addSharedVariable(call, { ...sent, type, owner }).id });
    }),
    // Unlike a resource's variable, this one keeps whatever is left out.
    write("PATCH", `${base}/envs/{env_id}`, (call) => {
      const variable = find(call);
      const sent = readBody(call, RULES);
      if (all(call).some((other) => other !== variable && other.key === sent.key)) {
        refuse(409, "Environment variable already exists with this key.");
      }
      return ok(present(call, save(call, variable, sent)));
    }),
    write("DELETE", `${base}/envs/{env_id}`, (call) => {
      const variable = find(call);
      call.state.sharedVariables = call.state.sharedVariables.filter((other) => other !== variable);
      return ok({ message: "Environment variable deleted." });
    }),
  ];
}

export const sharedEnvRoutes: Route[] = since("4.3.0", [
  ...scopeRoutes("team", "/team", ({ state }) => state.team),
  ...scopeRoutes("project", "/projects/{uuid}", findProject),
  ...scopeRoutes("environment", "/projects/{uuid}/environments/{environment_name_or_uuid}", findEnvironment),
  ...scopeRoutes("server", "/servers/{uuid}", findServer),
]);
