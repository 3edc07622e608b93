import type { Check } from "../http/checks.ts";
import { readBody } from "../http/input.ts";
import { byUuid } from "../http/lookup.ts";
import { hide } from "../http/present.ts";
import { created, ok } from "../http/replies.ts";
import { type Call, type Route, read, since, write } from "../http/route.ts";
import { addCloudInitScript, type CloudInitScript } from "../model/cloud.ts";
import { save } from "../model/columns.ts";
import { parseYaml } from "../model/compose.ts";

export const cloudInit: Check = (script) =>
  script.startsWith("#!") || parseYaml(script) ? undefined : "must be a shell script or valid YAML";

const RULES = { fields: { name: "", script: "" }, checks: { script: cloudInit } };
const PATH = "/cloud-init-scripts";

const find = ({ state, params }: Call) =>
  byUuid(state.cloudInitScripts, params.uuid, "Cloud-init script not found.");
const present = ({ view }: Call, script: CloudInitScript) => ({
  ...hide(script, view, ["script"]),
  id: undefined,
  team_id: undefined,
});

export const cloudInitRoutes: Route[] = since("4.3.0", [
  read(PATH, (call) => ok(call.state.cloudInitScripts.map((script) => present(call, script)))),
  write("POST", PATH, (call) =>
    created(
      present(call, addCloudInitScript(call, readBody(call, { ...RULES, required: ["name", "script"] }))),
    ),
  ),
  read(`${PATH}/{uuid}`, (call) => ok(present(call, find(call)))),
  write("PATCH", `${PATH}/{uuid}`, (call) =>
    ok(present(call, save(call, find(call), readBody(call, RULES)))),
  ),
  write("DELETE", `${PATH}/{uuid}`, (call) => {
    const script = find(call);
    call.state.cloudInitScripts = call.state.cloudInitScripts.filter((other) => other !== script);
    return ok({ message: "Cloud-init script deleted." });
  }),
]);
