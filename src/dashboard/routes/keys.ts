import { Hono } from "hono";
import * as z from "zod";
import { validate } from "../../engine/resolve/arguments.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { changeKey, createKey, describeKey } from "../../gateway/keys.ts";
import type { App } from "../../gateway/listen.ts";
import { auditAction, fieldsOf } from "../operator.ts";

/** Fields of Companion Hub's key format that are constant here. */
const HUB_KEY_FIELDS = {
  scopes: ["mcp"],
  managed: false,
  ownerAppUrn: null,
  createdByUserId: null,
  createdByUsername: null,
};

const newKey = z.looseObject({
  name: z.string(),
  scope: z.literal("mcp", 'The only scope is "mcp"').optional(),
});

/** Key routes compatible with Companion Hub's, which also accept the limits of `stackhand keys`. */
export function keyRoutes(gateway: Gateway): App {
  const { engine, store } = gateway;
  const withId = async (id: string) => (await store.keys.list()).find((key) => String(key.id) === id);
  const app: App = new Hono();

  app.get("/", async (c) => {
    const keys = await store.keys.list();
    return c.json({ keys: keys.map((key) => ({ ...describeKey(key), ...HUB_KEY_FIELDS })) });
  });

  app.get("/grantable", (c) => c.json({ canGrantFull: true }));

  app.post("/", async (c) => {
    const { name, scope, ...settings } = validate("a key", newKey, await fieldsOf(c));
    const made = await createKey(engine, name, { capability: "write", ...settings });
    auditAction(gateway, c, "create_key", `${made.name} ${made.capability}`);
    return c.json({ ...made, ...HUB_KEY_FIELDS }, 201);
  });

  app.patch("/:id", async (c) => {
    const settings = await fieldsOf(c);
    const key = await withId(c.req.param("id"));
    if (!key) return c.json({ changed: false });
    const { warning, ...record } = await changeKey(engine, key, settings);
    const changed = JSON.stringify(record) !== JSON.stringify(describeKey(key));
    if (changed) auditAction(gateway, c, "change_key", `${key.name} ${record.capability}`);
    return c.json({ ...record, ...HUB_KEY_FIELDS, warning, changed });
  });

  app.delete("/:id", async (c) => {
    const key = await withId(c.req.param("id"));
    const revoked = key !== undefined && (await store.keys.revoke(key.id));
    if (revoked) auditAction(gateway, c, "revoke_key", key.name);
    return c.json({ revoked });
  });
  return app;
}
