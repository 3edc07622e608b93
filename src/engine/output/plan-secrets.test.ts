import { expect, test } from "vitest";
import { caddyPrograms, openCaddy } from "../../../test/support/caddy.ts";
import { openHub } from "../../../test/support/hub.ts";
import { rowsOf } from "../../../test/support/stack.ts";
import { CallScope } from "../runtime/call-scope.ts";
import { callerWithKey, LOCAL_PERSON } from "../runtime/caller.ts";
import { presentChange } from "./present-change.ts";

const READER = { caller: callerWithKey({ id: 1, name: "viewer", capability: "read" }) };
const SECRET = "opensesameplease";

test.skipIf(caddyPrograms.length === 0)(
  "raw config is masked in a plan's arguments as in its diff",
  async () => {
    const { write, call, engine } = await openCaddy(caddyPrograms[0]);
    const path = ["apps", "tls", "automation", "policies"];
    const issuer = { module: "acme", challenges: { dns: { provider: { name: "acmedns", login: SECRET } } } };
    for (const [operation, args] of [
      ["caddy.set_config", { path: ["storage", "login"], value: SECRET }],
      ["caddy.set_config", { path: ["storage"], value: { module: "redis", login: SECRET } }],
      ["caddy.insert_config", { path, value: { issuers: [issuer] } }],
    ]) {
      const plan = await write(operation, args);
      expect(plan.outcome, plan.message).toBe("planned");
      const seen = await call("changes", { change: plan.change }, READER);
      expect([seen.outcome, JSON.stringify(seen)]).toEqual(["planned", expect.not.stringContaining(SECRET)]);

      const scope = new CallScope(engine, { caller: LOCAL_PERSON });
      const shown = await presentChange(scope, await (await engine.journal()).get(plan.change), "approver");
      expect(rowsOf(JSON.parse(JSON.stringify(shown.data.arguments)))).toContainEqual({
        argument: "value",
        value: args.value,
      });
    }
  },
);

test("so is a password in the command of a Hub's custom app", async () => {
  const { write, call } = await openHub();
  const service = { name: "web", image: "nginx:1.27", command: ["serve", "--password", SECRET] };
  const { change } = await write("hub.create_custom_app", { name: "notes", config: { services: [service] } });
  const seen = await call("changes", { change }, READER);
  expect([seen.outcome, JSON.stringify(seen)]).toEqual(["planned", expect.not.stringContaining(SECRET)]);
});
