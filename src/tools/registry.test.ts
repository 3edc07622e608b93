import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test } from "vitest";
import { EVERY_PROVIDER } from "../../bench/commands.ts";
import { openStack, openStackIn, scratchDir } from "../../test/support/stack.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import { propertiesOf } from "../provider-api/schema.ts";
import { providers } from "../providers/registry.ts";
import { instructionsFor, listTools } from "./listing.ts";

const apps = { provider: "coolify", url: "http://127.0.0.1:1", token: "unused-token" };
const edge = { provider: "caddy", url: "http://127.0.0.1:1" };
const listed = (connections, capability) =>
  listTools(openStack(connections, { capability }).engine, LOCAL_AGENT);

test("the tool list is what programs were written against", async () => {
  await expect(`${JSON.stringify(listed({ apps, edge }, "full"), null, 2)}\n`).toMatchFileSnapshot(
    "tools.snap",
  );
});

test("a tool is listed only if some connection may use it and its provider serves it", () => {
  const names = listed({ apps: { ...apps, capability: "read" }, edge }, "write").map(({ name }) => name);
  expect(names).toEqual([
    "find",
    "get",
    "logs",
    "diagnose",
    "report",
    "search_operations",
    "read_operation",
    "changes",
    "control",
    "expose",
    "write_operation",
    "undo",
  ]);
});

test("connection is an argument only where there are several", () => {
  const connectionOf = ([find]) => find.inputSchema.properties.connection?.enum;
  expect(connectionOf(listed({ apps }, "read"))).toBeUndefined();
  expect(connectionOf(listed({ apps, edge }, "read"))).toEqual(["apps", "edge"]);
});

test("schemas use only what every client accepts, and only apply is destructive", () => {
  const tools = JSON.parse(JSON.stringify(listed({ apps, edge }, "full")));
  for (const property of tools.flatMap(({ inputSchema }) => Object.values(inputSchema.properties))) {
    expect(["type", "description", "enum", "items"]).toEqual(expect.arrayContaining(Object.keys(property)));
    expect(property.type).toMatch(/^(string|integer|number|boolean|array|object)$/);
    expect(property.items?.type).toBe(property.type === "array" ? "string" : undefined);
  }
  expect(tools.filter(({ annotations }) => annotations.destructiveHint).map(({ name }) => name)).toEqual([
    "apply",
  ]);
});

test("the tool list and the instructions stay within their budget with every provider", () => {
  const { engine } = openStackIn({ ...EVERY_PROVIDER, HOME: scratchDir(), STACKHAND_CAPABILITY: "full" });
  const instructions = instructionsFor(engine, LOCAL_AGENT);
  const tokens = countTokens(JSON.stringify(listTools(engine, LOCAL_AGENT))) + countTokens(instructions);
  expect(tokens).toBeLessThanOrEqual(2200);
  // Claude Code cuts longer instructions.
  expect(instructions.length).toBeLessThan(2048);
});

test("the instructions name the workflows that the caller can run", () => {
  const instructions = (connections, capability, permissions) =>
    instructionsFor(openStack(connections, { capability }).engine, { ...LOCAL_AGENT, permissions });
  expect(instructions({ apps }, "write")).toContain("stack.launch_app(name,repository?");
  expect(instructions({ apps }, "write")).not.toMatch(/provision_server|resume_change/);
  expect(instructions({ apps }, "read")).not.toContain("launch_app");
  expect(instructions({ apps }, "write", { capability: "write", allow: ["coolify.*"] })).not.toContain(
    "stack.launch",
  );
});

describe.each(providers)("the catalog of $name", (entry) => {
  test("has well-formed operations, each named once", async () => {
    const { operations } = await entry.load();
    expect(new Set(operations.map(({ id }) => id)).size).toBe(operations.length);
    for (const { id, path, args, summary } of operations) {
      expect(id).toMatch(new RegExp(`^${entry.name}\\.[a-z]+(_[a-z0-9]+)+$`));
      expect(summary.length, id).toBeGreaterThan(10);
      const placeholders = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => name);
      expect(
        propertiesOf(args).map(([name]) => name),
        id,
      ).toEqual(expect.arrayContaining(placeholders));
    }
  });

  test("has an operation behind everything that the short tools read", async () => {
    const { operations, kinds } = await entry.load();
    const ids = operations.map(({ id }) => id);
    for (const kind of kinds) {
      expect(ids).toEqual(expect.arrayContaining(Object.values(kind.operations).filter(Boolean)));
      for (const member of ["variables", "history", "metrics"]) {
        expect(Boolean(kind.operations[member]), `${kind.kind} ${member}`).toBe(Boolean(kind[member]));
      }
    }
  });
});
