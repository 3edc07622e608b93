import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { schemaOf } from "../src/provider-api/schema.ts";
import { providers } from "../src/providers/registry.ts";
import { tools } from "../src/tools/registry.ts";
import { rowsOf } from "./support/stack.ts";
import { drawSecrets, openTwinStack } from "./support/twin-stacks.ts";

const seed = Number(process.env.STACKHAND_TEST_SEED ?? 1);
const numRuns = Number(process.env.STACKHAND_TEST_RUNS ?? 700);

const loaded = await Promise.all(providers.map((entry) => entry.load()));
// Any two real Caddys differ in their counters and in the authority that each makes up.
const reads = loaded
  .flatMap(({ operations }) => operations)
  .filter(({ id, effect }) => effect === "read" && !/^caddy\.(get_metrics|\w*_ca(_|$))/.test(id));
const kinds = loaded.flatMap(({ kinds }) => kinds.map(({ kind }) => kind));
const readTools = tools.filter(({ needs }) => needs === "read");
const HOLDERS = [
  "vault",
  "vault-db",
  "safe",
  "locker",
  "vault.example",
  "raw.example.com",
  "site.test",
  "cellar",
];

/** Every new operation shifts the random calls. These make sure that each provider is still reached, with secrets. */
const SURE_READS = [
  ["coolify.list_application_variables", { uuid: "vault" }],
  ["hub.get_user_config", { appUrn: "safe" }],
  ["docker.get_container", { container: "locker" }],
  ["docker.get_container_logs", { container: "locker" }],
  ["docker.list_events"],
  ["hetzner.list_servers"],
  ["robot.list_servers"],
  ["caddyui.list_proxy_hosts"],
  ["cloudflare.list_dns_records", { zone: "cdn.example" }],
  ["cloudflare.get_tunnel", { tunnel: "cellar" }],
].map(([operation, args]) => [["read_operation", { operation, args }]]);
SURE_READS.push([["get", { target: "locker", view: "full" }]], [["logs", { target: "locker" }]]);
SURE_READS.push([["logs", { target: "*", since: "2h" }]], [["find", { variable: "*" }]]);

/** Whole secrets and pieces of them, bare, encoded, or inside what an argument is meant to hold. */
function guessesAt(secrets) {
  const whole = fc.constantFrom(...secrets);
  const piece = fc.tuple(whole, fc.nat(12), fc.integer({ min: 6, max: 18 }));
  const bare = fc.oneof(
    whole,
    piece.map(([secret, start, length]) => secret.slice(start, start + length)),
  );
  const dressings = [
    ...Array(6).fill((text) => text),
    (text) => text.toUpperCase(),
    (text) => encodeURIComponent(text),
    (text) => Buffer.from(text).toString("hex"),
    (text) => Buffer.from(text).toString("base64"),
    (text) => `apps/application/${text}`,
    (text) => `prod/server/${text}`,
    (text) => `home/hub_app/${text}:ci-marketplace`,
    (text) => `${text}.example.com`,
    (text) => `name.${text}`,
    (text) => `/${text}`,
    (text) => `env=${text}`,
  ];
  return fc.tuple(bare, fc.constantFrom(...dressings)).map(([text, dress]) => dress(text));
}

function selectionsWith(guess) {
  const shapes = [
    (text) => `['${text}', 'other']`,
    (text) => `{"${text}": @}`,
    (text) => `contains(to_string(@), '${text}')`,
    (text) => `join('', ['${text.slice(0, 5)}', '${text.slice(5)}'])`,
    (text) => `reverse('${[...text].reverse().join("")}')`,
    (text) => `[@, '${text}']`,
    (text) => `a "${text.replace(/[a-m]/g, (letter) => `\\u00${letter.charCodeAt(0).toString(16)}`)}"`,
  ];
  return fc.tuple(guess, fc.constantFrom(...shapes)).map(([text, shape]) => shape(text));
}

/** Calls to every read tool. Most name something that exists, or a guess would never get near a secret. */
function callsWith(guess, refs) {
  const mostly = (usual) => fc.oneof({ arbitrary: usual, weight: 3 }, { arbitrary: guess, weight: 1 });
  const among = (texts) => (texts.length > 0 ? mostly(fc.constantFrom(...texts)) : guess);
  const holders = refs.filter(({ name }) => HOLDERS.includes(name));
  const refOf = (kind) => {
    const ofKind = (list) => list.map(({ ref }) => ref).filter((ref) => ref.split("/")[1] === kind);
    return among(ofKind(holders).length > 0 ? ofKind(holders) : ofKind(refs));
  };
  const texts = {
    target: fc.oneof(among(HOLDERS), among(refs.map(({ ref }) => ref))),
    change: among(["THE_CHANGE"]),
    kind: among(kinds),
    since: among(["2h"]),
    select: selectionsWith(guess),
    fields: fc.oneof(guess, fc.constantFrom("name", "description")),
    cursor: fc.oneof(
      guess,
      guess.map((text) => `abcdef-${text}`),
    ),
  };
  const valueFor = (name, { type, enum: choices, anyOf, items, kind }) => {
    if (anyOf) return valueFor(name, { kind, ...anyOf[0] });
    if (choices) return fc.constantFrom(...choices);
    if (kind) return refOf(kind);
    if (type === "boolean") return fc.boolean();
    if (type === "integer" || type === "number") return fc.integer({ min: 1, max: 30 });
    if (type === "array") return fc.array(valueFor(name, items ?? {}), { minLength: 1, maxLength: 2 });
    return type === "object" ? fc.dictionary(guess, guess, { maxKeys: 1 }) : (texts[name] ?? guess);
  };
  const rarely = (value) =>
    fc.oneof({ arbitrary: fc.constant(undefined), weight: 5 }, { arbitrary: value, weight: 1 });
  const argumentsFor = (shape, fixed = {}) => {
    const { properties = {}, required = [] } = schemaOf(shape);
    const values = Object.entries(properties).map(([name, schema]) => {
      const value = fixed[name] ?? valueFor(name, schema);
      if (required.includes(name) || fixed[name]) return [name, value];
      const endsMostCalls = ["cursor", "connection", "reveal", "container", "provider"].includes(name);
      return [name, endsMostCalls ? rarely(value) : fc.option(value, { nil: undefined, freq: 2 })];
    });
    // An argument that does not exist is refused, unless it is null.
    const stray = rarely(fc.dictionary(guess, fc.constantFrom(null, 1), { maxKeys: 1 }));
    return fc
      .tuple(fc.record(Object.fromEntries(values)), stray)
      .map(([args, more]) => ({ ...args, ...more }));
  };

  const { args: readArgs } = readTools.find(({ name }) => name === "read_operation");
  const reading = (id, args) =>
    fc.tuple(fc.constant("read_operation"), argumentsFor(readArgs, { operation: fc.constant(id), args }));
  const operations = (list) =>
    fc.constantFrom(...list).chain(({ id, args }) => reading(id, argumentsFor(args)));
  const complaint = guess.map((text) => ({ result: { isError: true, content: [{ type: "text", text }] } }));
  const bridged = fc.oneof(
    reading("mcp.tools.echo", fc.record({ note: guess })),
    reading("mcp.tools.answer", complaint),
  );
  return fc.noBias(
    fc.oneof(
      ...readTools.map(({ name, args }) => ({
        arbitrary: fc.tuple(fc.constant(name), argumentsFor(args)),
        weight: ["get", "logs"].includes(name) ? 4 : 1,
      })),
      { arbitrary: operations(reads), weight: 8 },
      {
        arbitrary: operations(reads.filter(({ id }) => /variable|_logs?$|config|_app|boot|raw/.test(id))),
        weight: 8,
      },
      { arbitrary: bridged, weight: 2 },
    ),
  );
}

/** Two stacks on one stopped clock, and a way to put the same call to both. */
async function openTwins() {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const secrets = [drawSecrets(`${seed} one`), drawSecrets(`${seed} other`)];
  const twins = [await openTwinStack(secrets[0], 0), await openTwinStack(secrets[1], 1)];

  const askBoth = async (who, tool, args) => {
    // Caches run out and request budgets fill up again.
    vi.setSystemTime(Date.now() + 2000);
    const ask = async (twin) => {
      const given = JSON.parse(JSON.stringify(args).replaceAll("THE_CHANGE", twin.change));
      const result = await twin[who].call(tool, given);
      // Ids of changes, ports and Caddy's ETag, which covers the port, differ by chance.
      const text = JSON.stringify(result)
        .replace(/chg_[0-9a-f]{10}/g, "THE_CHANGE")
        .replace(/(?<=127\.0\.0\.1:|localhost:|\.test:)\d{4,5}|(?<="(?:etag|cursor)":")(?:\\.|[^"])*/g, "");
      return JSON.parse(text);
    };
    return Promise.all(twins.map(ask));
  };
  const guess = guessesAt([...Object.values(secrets[0]), twins[0].token]);
  return { askBoth, guess, twins };
}

test(
  "stacks that differ only in their secrets give a reader the same results",
  async () => {
    const { askBoth, guess } = await openTwins();
    const refs = [];
    for (const kind of new Set(kinds)) {
      const [{ data }] = await askBoth("reader", "find", { kind, fields: ["name"] });
      refs.push(...(data?.rows ? rowsOf(data) : []));
    }

    const answered = new Set();
    const masking = new Set();
    await fc.assert(
      fc.asyncProperty(callsWith(guess, refs), async ([tool, args]) => {
        const [one, other] = await askBoth("reader", tool, args);
        expect(one).toEqual(other);
        expect(one.reason).not.toBe("internal_error");
        if (one.outcome === "ok") answered.add(tool).add(args.operation?.split(".")[0]);
        if (JSON.stringify(one).includes("***")) masking.add(args.operation?.split(".")[0] ?? tool);
      }),
      { seed, numRuns: numRuns + SURE_READS.length, examples: SURE_READS, endOnFailure: true },
    );
    const reached = ["coolify", "hetzner", "robot", "caddyui", "hub", "docker", "cloudflare", "mcp"];
    expect([...answered]).toEqual(expect.arrayContaining([...readTools.map(({ name }) => name), ...reached]));
    expect([...masking]).toEqual(
      expect.arrayContaining(["get", "logs", "coolify", "hub", "docker", "cloudflare"]),
    );
  },
  60_000 + numRuns * 200,
);

test(
  "nor do they give a writer different dry runs and plans",
  async () => {
    const { askBoth, guess } = await openTwins();
    const dry = (operation, args) => ["write_operation", { operation, args, dry_run: true }];
    const shapes = [
      (text) => [
        "set_env",
        { targets: ["vault"], set: { NOTE: text, PORT: text }, dry_run: true, request_id: text },
      ],
      (text) => ["set_env", { targets: ["vault"], set: { NEW_TOKEN: text }, unset: [text], dry_run: true }],
      (text) => ["set_env", { targets: ["safe"], set: { LOG_LEVEL: text }, dry_run: true }],
      (text) => ["control", { action: "restart", targets: [text], dry_run: true }],
      (text) => dry("coolify.update_application", { uuid: "vault", description: text }),
      (text) => dry("coolify.update_application", { uuid: "vault", start_command: `run ${text}` }),
      (text) =>
        dry("coolify.create_application_task", {
          uuid: "vault",
          name: text,
          command: text,
          frequency: "daily",
        }),
      (text) => dry("docker.run_command", { container: "intranet-db-1", command: ["echo", text] }),
      (text) => dry("docker.update_container", { container: "locker", image: text }),
      (text) => dry("cloudflare.add_dns_record", { name: "files.cdn.example", type: "TXT", value: text }),
      (text) =>
        dry("cloudflare.point_dns_name", { name: "files.cdn.example", values: ["192.0.2.1"], comment: text }),
      (text) =>
        dry("cloudflare.set_tunnel_rule", { tunnel: "cellar", hostname: "wiki.cdn.example", service: text }),
      (text) => dry("hetzner.update_server", { id: "web-1", labels: { note: text } }),
    ];
    await fc.assert(
      fc.asyncProperty(fc.noBias(fc.tuple(fc.constantFrom(...shapes), guess)), async ([shape, text]) => {
        const [one, other] = await askBoth("writer", ...shape(text));
        expect(one).toEqual(other);
      }),
      { seed, numRuns: Math.ceil(numRuns / 7), endOnFailure: true },
    );
  },
  60_000 + numRuns * 50,
);
