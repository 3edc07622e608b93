import { readFile, stat } from "node:fs/promises";
import * as z from "zod";
import { ConfigDocument } from "../../config/document.ts";
import { codeOf, Problem } from "../../core/problem.ts";
import { isJsonObject } from "../../core/result.ts";

const MAX_BYTES = 1024 * 1024;

const auth = z.object({
  type: z.enum(["bearer", "basic", "api_key", "none"]).default("bearer"),
  token_env: z.string().optional(),
  header: z.string().optional(),
  api_key_name: z.string().optional(),
  api_key_in: z.enum(["header", "query"]).optional(),
});
const launch = z.enum(["container_exec", "host_docker"]).optional();

const declaredVariable = z.object({
  key: z.string(),
  label: z.string().optional(),
  hint: z.string().optional(),
  required: z.boolean().default(false),
  secret: z.boolean().default(false),
});

const formField = z.object({
  type: z.enum([
    "text",
    "password",
    "email",
    "number",
    "fqdn",
    "ip",
    "fqdnip",
    "url",
    "app_base_url",
    "boolean",
    "random",
  ]),
  label: z.string(),
  env_variable: z.string(),
  required: z.boolean().default(false),
  default: z.union([z.string(), z.number(), z.boolean()]).nullish(),
  hint: z.string().optional(),
  min: z.int().min(0).max(65_536).optional(),
  max: z.number().optional(),
  regex: z.string().optional(),
  pattern_error: z.string().optional(),
  options: z.array(z.object({ label: z.string(), value: z.string() })).optional(),
  encoding: z.enum(["hex", "base64"]).optional(),
  alias_env_variables: z.array(z.string()).optional(),
  trailing_slash: z.boolean().optional(),
});

/** The parts of a Companion Hub marketplace's `config.json` that bridging needs. */
const listingSchema = z.object({
  id: z
    .string()
    .regex(
      /^[^\s:/\\.-][^\s:/\\]*$/,
      'an id has no space, colon or slash, and starts with neither "." nor "-"',
    ),
  form_fields: z.array(formField).default([]),
  mcp: z
    .object({
      transport: z.enum(["stdio", "http"]),
      launch,
      command: z.string().default(""),
      args: z.array(z.string()).default([]),
      url: z.string().optional(),
      auth: auth.optional(),
      env: z.array(declaredVariable).default([]),
      requires: z
        .object({ host_software: z.array(z.string()).optional(), notes: z.string().optional() })
        .optional(),
    })
    .optional(),
  agents: z
    .object({
      mcp: z
        .object({
          enabled: z.boolean().default(true),
          transport: z.enum(["stdio", "streamable-http", "sse"]).default("streamable-http"),
          launch,
          url: z.string().optional(),
          command: z.array(z.string()).default([]),
          container: z.string().optional(),
          auth: auth.optional(),
        })
        .optional(),
    })
    .optional(),
});

export type Listing = z.output<typeof listingSchema>;
export type FormField = z.output<typeof formField>;

export type ListedServer =
  | { transport: "http"; url: string | undefined; auth: z.output<typeof auth> | undefined }
  | { transport: "stdio"; argv: string[]; launch: z.output<typeof launch>; container?: string };

export async function readListing(path: string): Promise<Listing> {
  const unreadable = (error: unknown): never => {
    throw new Problem("not_found", `${path} cannot be read (${codeOf(error)}). Check the path.`);
  };
  const info = await stat(path).catch(unreadable);
  if (!info.isFile() || info.size > MAX_BYTES) {
    throw new Problem(
      "invalid_arguments",
      `${path} is not a regular file, or is larger than 1 MiB. Name the listing's config.json.`,
    );
  }
  const document = new ConfigDocument(path, await readFile(path).catch(unreadable));
  const { value } = document;
  const parsed = listingSchema.safeParse(value, {
    error: ({ input }) => (input === undefined ? "it is missing" : undefined),
  });
  if (parsed.success) return parsed.data;
  if (!isJsonObject(value) || Object.keys(value).length === 0)
    throw document.error([], "the file is empty, or holds no JSON object. Name the listing's config.json.");
  if (!value.id && (value.mcpServers || value.servers)) {
    const fix = "Add each of its servers by its URL, or by its command after --.";
    throw document.error([], `this is an MCP client's configuration, not a marketplace listing. ${fix}`);
  }
  const [issue] = parsed.error.issues;
  const at = (issue?.path ?? []).filter((key) => typeof key !== "symbol");
  throw document.error(
    at,
    `this is not a valid marketplace listing. At "${at.join(".")}": ${issue?.message}.`,
  );
}

export function serverOf({ mcp, agents }: Listing): ListedServer {
  const newer = agents?.mcp;
  if (newer && !newer.enabled)
    throw unsupportedListing('its MCP server is turned off ("agents.mcp.enabled" is false)');
  const block = newer ?? mcp;
  if (!block) throw unsupportedListing('it describes no MCP server: there is neither "mcp" nor "agents.mcp"');
  if (block.transport !== "stdio") return { transport: "http", url: block.url, auth: block.auth };

  const argv = newer?.command ?? [mcp?.command ?? "", ...(mcp?.args ?? [])];
  if (!argv[0]) throw unsupportedListing('its transport is stdio, but it has no "command"');
  return { transport: "stdio", argv, launch: block.launch, container: newer?.container };
}

export function unsupportedListing(why: string): Problem {
  return new Problem("unsupported", `This listing cannot be bridged: ${why}.`);
}
