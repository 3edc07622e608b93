import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchDir } from "../../../test/support/stack.ts";
import { draftOfListing } from "./from-listing.ts";
import { readListing } from "./listing.ts";

const slot = (name) => `\${${name}}`;
const dockerRun = (...args) => ({ transport: "stdio", command: "docker", args: ["run", ...args] });
const field = (type, more) => ({ type, label: "Label", env_variable: "A", ...more });

async function draft(listing, given = {}, choices = {}) {
  const path = join(scratchDir(), "config.json");
  writeFileSync(path, JSON.stringify({ id: "notes", ...listing }));
  const variables = new Map(Object.entries(given).map(([name, value]) => [name, { value, secret: false }]));
  return draftOfListing(await readListing(path), { variables, ...choices });
}

const withField = (entry, given) => draft({ mcp: dockerRun("image"), form_fields: [entry] }, given);

test.each([
  [{}, "no MCP server"],
  [{ mcp: { transport: "stdio" } }, 'no "command"'],
  [{ mcp: { transport: "http" } }, 'no "url"'],
  [{ mcp: { transport: "ws" } }, 'At "mcp.transport"'],
  [{ mcp: dockerRun("image"), agents: { mcp: { enabled: false } } }, "turned off"],
  [{ mcp: { transport: "stdio", launch: "host_docker", command: "sh" } }, 'does not start with "docker run"'],
  [{ mcp: { transport: "http", url: "http://a.test", auth: { type: "basic" } } }, "Basic"],
  [
    { mcp: { transport: "http", url: "http://a.test", auth: { type: "api_key", api_key_in: "query" } } },
    "address",
  ],
  [{ mcp: { ...dockerRun("image"), env: [{ key: "DOCKER_HOST" }] } }, "DOCKER_HOST"],
  [
    {
      mcp: dockerRun("image"),
      form_fields: [field("app_base_url", { alias_env_variables: ["LD_PRELOAD"] })],
    },
    "LD_PRELOAD",
  ],
  [{ mcp: dockerRun("-i") }, "no image"],
])("%j cannot be bridged", (listing, why) => expect(draft(listing)).rejects.toThrow(why));

describe("a file as people save it", () => {
  const text = JSON.stringify(
    { id: "notes", form_fields: [field("text", { default: "Entwürfe" })] },
    null,
    2,
  );
  const read = (bytes) => {
    const path = join(scratchDir(), "config.json");
    writeFileSync(path, bytes);
    return readListing(path);
  };

  test("with a byte order mark and CRLF reads the same", async () => {
    expect(await read(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).toEqual(await read(text));
  });

  test.each([
    ["UTF-16", Buffer.from(`\uFEFF${text}`, "utf16le")],
    ["not UTF-8", Buffer.from(text, "latin1")],
    ["is empty", ""],
    ["MCP client's configuration", '{"mcpServers": {}}'],
    ['"id": it is missing', '{"name": "Notes"}'],
    ["no space", '{"id": " notes "}'],
  ])("is refused with: %s", (why, bytes) => expect(read(bytes)).rejects.toThrow(why));
});

test("no flag or variable is silently of no use", async () => {
  const http = { mcp: { transport: "http", url: "http://a.test" } };
  const docker = { mcp: { ...dockerRun("image"), env: [{ key: "FOLDER" }] } };
  await expect(draft(http, {}, { local: true })).rejects.toThrow("--local does not apply");
  await expect(draft(docker, {}, { url: "http://a.test" })).rejects.toThrow("--url does not apply");
  await expect(draft(docker, {}, { container: "a" })).rejects.toThrow("--container does not apply");
  expect((await draft(http, { KEY: "k" })).notes.join()).toContain("KEY is not used");
  expect((await draft(docker, { FODLER: "a" })).notes.join()).toContain('Did you mean "FOLDER"?');
});

describe("the flags of docker run", () => {
  test.each([
    ["-v", "/:/host"],
    ["--privileged"],
    ["--network=host"],
    ["-iv/:/host"],
    ["--env-file", "/etc/environment"],
    ["-p", "0.0.0.0:80:80"],
    ["-p", "80-90:80-90"],
    ["--rm=false"],
    ["-e", "--privileged"],
    [slot("NONE:---privileged")],
    [slot("A")],
  ])("%s is refused", (...flags) => {
    const listing = {
      mcp: dockerRun(...flags, "image"),
      form_fields: [field("text", { default: "--pid=host" })],
    };
    return expect(draft(listing)).rejects.toThrow("A listing may use only");
  });

  test("the allowed ones pass, and so does anything after the image", async () => {
    const args = [
      "-i",
      "--rm",
      "--init",
      "-e",
      "A",
      "--env=B=c",
      "-p",
      "8080:80/udp",
      "image",
      "-v",
      "--privileged",
    ];
    expect((await draft({ mcp: dockerRun(...args) })).argv).toEqual(["docker", "run", ...args]);
  });
});

test("placeholders keep values out of the command, and fall back or stay as the Hub's do", async () => {
  const args = ["image", slot("A"), `--a=${slot("ENV:A")}`, slot("A:-x"), slot("EMPTY:-y"), slot("UNKNOWN")];
  const { argv, notes } = await draft(
    { mcp: dockerRun(...args), form_fields: [field("password")] },
    { A: "hunter2" },
  );
  expect(argv.slice(3)).toEqual([slot("A"), `--a=${slot("A")}`, slot("A"), "y", slot("UNKNOWN")]);
  expect(notes.join()).toMatch(/A goes into the command line.*UNKNOWN\} has no value/);
});

test("a command runs in its app's container, which has its variables, unless this machine is chosen", async () => {
  const listing = { mcp: { transport: "stdio", command: "serve", env: [{ key: "A", required: true }] } };
  expect((await draft(listing)).argv).toEqual([
    "docker",
    "exec",
    "-i",
    "notes_ci-marketplace-notes-1",
    "serve",
  ]);
  await expect(draft(listing, {}, { container: "--privileged" })).rejects.toThrow("container's name");
  await expect(draft(listing, {}, { local: true })).rejects.toThrow("A (A) is required");
  expect((await draft(listing, { A: "b" }, { local: true })).argv).toEqual(["serve"]);
});

test("agents.mcp wins, and without auth the first required secret is the token", async () => {
  const env = [
    { key: "OTHER", secret: true },
    { key: "KEY", secret: true, required: true },
  ];
  const listing = {
    mcp: { ...dockerRun("image"), env },
    agents: { mcp: { transport: "sse", url: "http://a.test/mcp" } },
  };
  expect(await draft(listing, { KEY: "k" })).toMatchObject({ url: "http://a.test/mcp", token: "k" });
});

describe("fields", () => {
  test.each([
    [field("text", { required: true }), "", "required"],
    [field("text", { min: 3 }), "ab", "at least 3"],
    [field("password"), "x".repeat(4097), "at most 4096"],
    [field("text", { regex: "^a", pattern_error: "starts with a" }), "b", "starts with a"],
    [field("text", { regex: "(" }), "b", "not a valid regular expression"],
    [field("email"), "me", "e-mail"],
    [field("number"), "1,5", "number"],
    [field("fqdn"), "http://a.test", "domain"],
    [field("ip"), "1.2.3", "IP"],
    [field("fqdnip"), "a b", "domain name or an IP"],
    [field("url"), "a.test", "URL"],
    [field("app_base_url"), "nas:8080", "http://"],
    [field("boolean"), "yes", "true or false"],
  ])("%j refuses a value that does not fit", (entry, A, why) =>
    expect(withField(entry, { A })).rejects.toThrow(why),
  );

  test.each([
    [field("boolean", { required: true, default: false }), "", { value: "false", secret: false }],
    [field("number", { default: 0, min: 5 }), "", { value: "0", secret: false }],
    [field("text"), "", undefined],
    [field("password"), "b", { value: "b", secret: true }],
    [field("app_base_url", { trailing_slash: true }), "http://nas", { value: "http://nas/", secret: false }],
    [field("random", { min: 9 }), undefined, { value: expect.stringMatching(/^[\da-f]{9}$/), secret: true }],
    [
      field("random", { min: 3, encoding: "base64" }),
      undefined,
      { value: expect.stringMatching(/^.{4}$/), secret: true },
    ],
  ])("%j takes %j", async (entry, A, expected) => {
    expect((await withField(entry, A === undefined ? {} : { A })).variables.get("A")).toEqual(expected);
  });
});
