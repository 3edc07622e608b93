import { existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path/posix";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { bridgeSchema, connectionSchema, fileSchema } from "../../src/config/schema.ts";
import { groupBy } from "../../src/core/collections.ts";
import { sealedStepSchema } from "../../src/engine/journal/sealed-step.ts";
import { tools as profileTools } from "../../src/profiles/vbcdx-coolify/catalog.ts";
import { toolWrite } from "../../src/provider-kit/mcp/tool-operation.ts";
import { tools } from "../../src/tools/registry.ts";
import { openDemoGateway } from "../support/gateway.ts";
import { commands, operations, wordsOf } from "./surface.ts";

/** What a program that was written against `recorded` would stumble over. */
function breaks(recorded, current) {
  const now = new Map(current);
  return recorded.flatMap(([name, words]) => {
    const present = now.get(name);
    if (!present) return `${name} is gone`;
    const lost = words.filter((word) => !word.startsWith("!") && !present.includes(word));
    // What a new object demands binds only those who pass it.
    const binds = (word) => !word.includes("/") || words.includes(`${dirname(word.slice(1))}:object`);
    const demanded = present.filter((word) => word.startsWith("!") && !words.includes(word) && binds(word));
    return [
      ...lost.map((word) => `${name} lost ${word}`),
      ...demanded.map((word) => `${name} demands ${word}`),
    ];
  });
}

/** `npm run reference` records what was added. It cannot record a break, since that fails first. */
async function expectKept(file, current, linesOf = (entries) => entries) {
  const path = new URL(file, import.meta.url);
  const lines = existsSync(path) ? readFileSync(path, "utf8").split(/\r?\n/).filter(Boolean) : [];
  const recorded = lines
    .map((line) => line.split(" | "))
    .flatMap(([names, words]) => names.split(", ").map((name) => [name, words?.split(" ") ?? []]));
  expect(breaks(recorded, current)).toEqual([]);
  const printed = linesOf(current).map(
    ([name, words]) => `${words.length > 0 ? `${name} | ${words.join(" ")}` : name}\n`,
  );
  await expect(printed.sort().join("")).toMatchFileSnapshot(file);
}

test("adding is no break, while removing and demanding are", () => {
  const recorded = [["find", ["query", "kind", "!kind"]]];
  expect(
    breaks(recorded, [
      ["find", ["query", "kind", "limit"]],
      ["get", ["!target"]],
    ]),
  ).toEqual([]);
  expect(breaks(recorded, [["find", ["kind", "!limit"]]])).toEqual([
    "find lost query",
    "find demands !limit",
  ]);
  expect(breaks(recorded, [])).toEqual(["find is gone"]);
});

test("the members of an argument are held too", () => {
  const rule = z.object({ port: z.string(), note: z.string().optional() });
  const surface = (shape) => [["set", wordsOf(z.object(shape))]];
  const recorded = surface({ rules: z.array(rule) });
  expect(breaks(recorded, surface({ rules: z.array(rule), first: rule.optional() }))).toEqual([]);
  expect(breaks(recorded, surface({ rules: z.array(rule.omit({ note: true })) }))).toEqual([
    "set lost rules/*/note",
  ]);
  expect(breaks(recorded, surface({ rules: z.array(rule.required()) }))).toEqual([
    "set demands !rules/*/note",
  ]);
});

test("journals keep opening, with every key that steps have stored", () => {
  const writes = operations.flatMap((each) => each.becomes?.write ?? (each.stored ? each : []));
  const profileWrites = profileTools
    .filter(({ stored }) => stored)
    .map(({ name, stored }) => ({ id: name, stored }));
  const entries = [
    ["sealed step", wordsOf(sealedStepSchema)],
    ["bridged tool", wordsOf(z.object(toolWrite({ id: "", tool: { name: "" } }, "write").stored))],
    ...[...writes, ...profileWrites].map(({ id, stored }) => [id, wordsOf(z.object(stored))]),
  ];
  // The operations of one builder store the same keys, and share a line.
  const grouped = (all) =>
    [...groupBy(all, ([, words]) => [words.join(" ")]).values()].map((group) => [
      group
        .map(([name]) => name)
        .sort()
        .join(", "),
      group[0][1],
    ]);
  return expectKept("stored.snap", entries, grouped);
});

describe("programs keep working with the", () => {
  test("tools", () =>
    expectKept(
      "tools.snap",
      tools.map(({ name, args }) => [name, wordsOf(args)]),
    ));

  test("operations", () =>
    expectKept(
      "operations.snap",
      operations.map(({ id, args }) => [id, wordsOf(args)]),
    ));

  test("commands", () => {
    const wordsFor = (command) => [
      ...command.aliases().map((alias) => `alias=${alias}`),
      ...command.registeredArguments.flatMap((argument, index) => {
        const word = `${index + 1}:${argument.name()}`;
        return argument.required ? [`!${word}`, word] : word;
      }),
      ...command.options.flatMap(({ long, mandatory, argChoices = [] }) => [
        ...(mandatory ? [`!${long}`] : []),
        long,
        ...argChoices.map((choice) => `${long}=${choice}`),
      ]),
    ];
    return expectKept(
      "commands.snap",
      commands.map(({ name, command }) => [name, wordsFor(command)]),
    );
  });

  test("settings", () => {
    const sections = Object.entries({ file: fileSchema, connection: connectionSchema, bridge: bridgeSchema });
    return expectKept(
      "settings.snap",
      sections.map(([name, schema]) => [name, wordsOf(schema)]),
    );
  });

  test("routes", async () => {
    const { routes } = (await openDemoGateway()).gateway.app;
    // The pages' own routes and files may change with them.
    const promised = routes.filter(({ path }) => !/\*|^\/api\/dashboard|\.\w+$/.test(path));
    const names = new Set(promised.map(({ method, path }) => `${method} ${path}`));
    await expectKept(
      "routes.snap",
      [...names].map((name) => [name, []]),
    );
  });
});
