import * as z from "zod";
import { undefinedOn } from "../../../core/tolerate.ts";
import { withScheme } from "../../../providers/coolify/api/domains.ts";
import { acknowledgement } from "../../../providers/coolify/api/shapes.ts";
import { applications, dangerOfRouting } from "../../../providers/coolify/applications/fields.ts";
import { dropEmpty } from "../../../providers/coolify/builders/definition.ts";
import { changesOf, compareFields, dangersOf } from "../../../providers/coolify/builders/fields.ts";
import { accepted, mismatch, ok } from "../answer.ts";
import { applicationDetail } from "../projections.ts";
import { applicationId, defineWrite, id, option, toBit, withoutState } from "../tool.ts";
import type { Api } from "../wire.ts";

const PATH = "/applications/{uuid}";

const withUuid = z.object({ uuid: id });

const readApplication = (api: Api, uuid: string) =>
  api.get({ path: PATH, params: { uuid } }, applicationDetail.row);

function isWebAddress(text: string): boolean {
  const url = /^https?:\/\/[^\s\p{Cc}]+$/iu.test(text) ? URL.parse(text) : null;
  return url !== null && !url.username && !url.password;
}

const isDomain = (text: string) => isWebAddress(text.includes("://") ? text : `https://${text}`);
const isPort = (text: string) => /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65_535;
const allAre = (test: (text: string) => boolean) => (list: string) =>
  list.split(",").every((each) => test(each.trim()));

const create = defineWrite({
  name: "create_application",
  description:
    "Set up an application from a public Git repository, and read it back. It does not run until you deploy it. " +
    "Name its environment by environment_name or environment_uuid, not both.",
  effect: "write",
  permissions: ["write", "read"],
  method: "POST",
  path: "/applications/public",
  args: z.strictObject({
    project_uuid: id.describe("From list_projects"),
    server_uuid: id.describe("From list_servers"),
    environment_name: z.string().max(255).optional().describe("Every project starts with production"),
    environment_uuid: id.optional(),
    git_repository: z
      .string()
      .refine(isWebAddress, "Give an http(s) URL without a user name or password")
      .describe("Its http(s) URL"),
    git_branch: z.string().min(1).max(255),
    build_pack: z.enum(["nixpacks", "railpack", "static", "dockerfile", "dockercompose"]),
    name: z
      .string()
      .max(255)
      .refine((name) => !/\p{Cc}/u.test(name), "Leave control characters out")
      .optional(),
    description: z
      .string()
      .max(8192)
      .refine((text) => !text.includes("\0"), "Leave NUL out")
      .optional(),
    domains: z
      .string()
      .refine(allAre(isDomain), "List addresses such as https://shop.example.com, with commas")
      .optional()
      .describe("With commas. Without any, Coolify makes up a public one"),
    ports_exposes: z
      .string()
      .refine(allAre(isPort), "List ports from 1 to 65535, with commas")
      .optional()
      .describe("The container's ports, with commas"),
    destination_uuid: id.optional().describe("Needed only where the server has several destinations"),
  }),
  exactlyOneOf: ["environment_name", "environment_uuid"],
  data: z.strictObject({ uuid: z.string(), application: applicationDetail.shown }),
  checkWith: "list_applications",
  stored: withoutState(withUuid),
  prepare: async (_, args) => ({
    title: `create application ${args.name || args.git_repository}`,
    diff: Object.entries(args).map(([field, after]) => ({ field, after })),
    dangers: dropEmpty([
      ...dangersOf(applications.fields, changesOf(applications.fields, args)),
      // Without `domains`, Coolify generates a public one.
      dangerOfRouting(true, args.ports_exposes),
    ]),
    state: null,
  }),
  send: (api, args) =>
    api.json(withUuid, {
      ...args,
      domains: withScheme(args.domains),
      ports_exposes: args.ports_exposes?.replace(/\s/g, ""),
      instant_deploy: false,
    }),
  async check(api, { git_repository, git_branch, build_pack, name }, { uuid }) {
    const row = await readApplication(api, uuid);
    // The provider's rules know that a github.com URL is stored as owner/repo.
    const wanted = { git_repository, git_branch, build_pack, ...(name?.trim() && { name }) };
    const { differing } = compareFields(applications.fields, wanted, row);
    if (differing.length === 0) return ok({ uuid, application: applicationDetail.of(row) });
    const message = `The application was created, but with another ${differing.join(", ")}.`;
    return mismatch(message, { uuid, mismatched_fields: differing });
  },
});

const DELETE_OPTIONS = [
  "delete_configurations",
  "delete_volumes",
  "delete_connected_networks",
  "docker_cleanup",
] as const;

const remove = defineWrite({
  name: "delete_application",
  description:
    "Remove an application with its containers, variables and history. Coolify works in the background, so the " +
    "answer may be accepted; get_application then tells when it is gone.",
  effect: "destructive",
  permissions: ["write", "read"],
  method: "DELETE",
  path: PATH,
  args: z.strictObject({
    uuid: applicationId,
    delete_configurations: option("Also its configuration files on the server"),
    delete_volumes: option("Also its volumes and the data in them"),
    delete_connected_networks: option("Also its networks"),
    docker_cleanup: option("Also prune unused images on the whole server"),
  }),
  query: (args) => Object.fromEntries(DELETE_OPTIONS.map((name) => [name, toBit(args[name])])),
  data: z.strictObject({ uuid: z.string(), deleted: z.literal(true).optional() }),
  confirmation: (args) =>
    `delete application ${args.uuid} ${DELETE_OPTIONS.map((name) => `${name}=${args[name]}`).join(" ")}`,
  checkWith: "get_application",
  stored: withoutState(withUuid),
  async prepare(api, args) {
    const { name, fqdn } = await readApplication(api, args.uuid);
    return {
      title: `delete application ${name}`,
      target: api.context.ref("application", args.uuid),
      diff: [
        { field: "application", before: { name, fqdn } },
        ...DELETE_OPTIONS.map((field) => ({ field, after: args[field] })),
      ],
      state: null,
    };
  },
  async send(api, { uuid }) {
    await api.json(acknowledgement);
    return { uuid };
  },
  check: async (api, { uuid }) =>
    (await undefinedOn(readApplication(api, uuid), "not_found"))
      ? accepted({ uuid })
      : ok({ uuid, deleted: true }),
});

export const applicationTools = [create, remove];
