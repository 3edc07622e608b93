import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import { type Check, defineWrite, type Prepared, type Sent } from "../../../catalog/operation.ts";
import { Problem } from "../../../core/problem.ts";
import type { Fields } from "../../../core/result.ts";
import { readHistory } from "../api/deployments.ts";
import { type Project, readProject } from "../api/projects.ts";
import { readServer } from "../api/servers.ts";
import { unless } from "../api/tolerate.ts";
import { listWorkloads, readWorkload, type Workload } from "../api/workloads.ts";
import { domainsOf, hostsIn } from "../resources/addresses.ts";
import {
  BASE64_SETTINGS,
  type CommonSettings,
  dangersOf,
  dockerfileSettings,
  imageSettings,
  repositorySettings,
} from "./settings.ts";

const created = z.object({ uuid: z.string() });
type Receipt = z.infer<typeof created>;

interface State {
  environment: { id: number; uuid: string; name: string };
  /** Names are not unique, so after a lost reply the new application is the one that is not among these. */
  namesakes: string[];
}

function chooseEnvironment(
  { name, environments = [] }: Project,
  wanted: string | undefined,
): State["environment"] {
  const [match, ...others] = environments.filter(
    (one) => !wanted || one.name === wanted || one.uuid === wanted,
  );
  if (match && others.length === 0) return { id: match.id, uuid: match.uuid, name: match.name };
  throw new Problem(
    match ? "ambiguous" : "not_found",
    `Give environment_name as one of those in project "${name}": ${environments.map((one) => one.name).join(", ")}.`,
  );
}

async function namesakesIn(context: Context, environment: number, name: string): Promise<string[]> {
  const all = await listWorkloads(context, "application");
  return all.filter((row) => row.name === name && row.environment_id === environment).map((row) => row.uuid);
}

function warningsFor(args: CommonSettings, namesakes: string[]): string[] {
  const exposed = /^\s*EXPOSE\s+(\d+)/im.exec(String(args.dockerfile))?.[1] ?? "80";
  const warnings = [
    namesakes.length > 0 && `This environment already has an application named "${args.name}".`,
    !args.domains &&
      args.autogenerate_domain !== false &&
      "Coolify gives it a public domain of its own making.",
    exposed !== "80" &&
      `Coolify routes to port 80 whatever the Dockerfile says. Change it to ${exposed} there.`,
  ];
  return warnings.filter((warning) => typeof warning === "string");
}

async function prepare(context: Context, args: CommonSettings): Promise<Prepared<State>> {
  const { project_uuid, server_uuid, environment_name, ...settings } = args;
  const project = await readProject(context, project_uuid);
  const environment = chooseEnvironment(project, environment_name);
  const server = await readServer(context, server_uuid);
  const namesakes = await namesakesIn(context, environment.id, args.name);
  return {
    title: `create application ${args.name} in ${project.name}/${environment.name} on ${server.name}`,
    diff: Object.entries(settings)
      .filter(([, after]) => after !== undefined)
      .map(([field, after]) => ({ field, after, secret: field.endsWith("_password") })),
    dangers: dangersOf(args),
    warnings: warningsFor(args, namesakes),
    state: { environment, namesakes },
  };
}

function bodyOf(args: CommonSettings, { environment }: State): Fields {
  const encoded = BASE64_SETTINGS.flatMap((name) => {
    const plain = args[name];
    return typeof plain === "string" ? [[name, Buffer.from(plain).toString("base64")]] : [];
  });
  const urls = args.domains
    ?.split(",")
    .map((url) => (url.includes("://") ? url.trim() : `https://${url.trim()}`));
  return {
    ...args,
    ...Object.fromEntries(encoded),
    domains: urls?.join(","),
    environment_name: environment.name,
    environment_uuid: environment.uuid,
  };
}

/** Coolify stores a repository on GitHub as `owner/repo`. */
function repositoryName(url: unknown): string {
  return String(url).replace(/^https?:\/\/(www\.)?github\.com\/|(\.git)?\/*$/g, "");
}

function departures(args: CommonSettings, row: Workload): string[] {
  const differs = (name: string, form: (value: unknown) => string = (value) => String(value).trim()) =>
    args[name] !== undefined && form(args[name]) !== form(row[name]) ? [name] : [];
  return [
    ...["name", "git_branch", "build_pack"].flatMap((name) => differs(name)),
    ...differs("git_repository", repositoryName),
    ...(hostsIn(args.domains).every((host) => domainsOf(row).includes(host)) ? [] : ["domains"]),
  ];
}

async function check(context: Context, sent: Sent<CommonSettings, State, Receipt>): Promise<Check<Receipt>> {
  const { args, state } = sent;
  const candidates = sent.receipt
    ? [sent.receipt.uuid]
    : await namesakesIn(context, state.environment.id, args.name);
  const [uuid, ...others] = candidates.filter((candidate) => !state.namesakes.includes(candidate));
  if (!uuid) return { status: "untouched", message: `There is no new application named "${args.name}".` };
  if (others.length > 0) {
    return {
      status: "unavailable",
      message: `Several new applications are named "${args.name}". Look at each.`,
    };
  }

  const row = await readWorkload(context, "application", uuid);
  const target = context.ref("application", uuid);
  const found = { receipt: { uuid }, target, data: { ref: target, domains: domainsOf(row) } };
  const wrong = departures(args, row);
  if (wrong.length > 0) {
    return { ...found, status: "mismatch", message: `It was created, but with another ${wrong.join(", ")}.` };
  }
  return {
    ...found,
    status: "confirmed",
    message: `Created "${row.name}". It runs once it is deployed.`,
    next: [{ tool: "deploy", args: { targets: [target] } }],
  };
}

function createOperation(route: string, source: string, args: z.ZodType<CommonSettings>) {
  const path = `/applications/${route}`;
  return defineWrite<CommonSettings, State, Receipt>({
    id: `coolify.create_${route}_application`,
    summary: `Create an application from ${source}, without deploying it`,
    keywords: "new add app",
    method: "POST",
    path,
    effect: route === "dockerfile" ? "destructive" : "write",
    args,
    prepare,
    send: ({ http }, settings, state) =>
      http.json({ method: "POST", path, json: bodyOf(settings, state) }, created),
    check,
    undo: {
      calls: ({ receipt }) =>
        receipt ? [{ operation: "coolify.delete_application", args: { ...receipt } }] : [],
      async drift(context, { args: settings, receipt }) {
        const row =
          receipt && (await unless(readWorkload(context, "application", receipt.uuid), "not_found"));
        if (!row) return "The application is gone.";
        const changed = departures(settings, row);
        if (changed.length > 0) return `Its ${changed.join(", ")} changed since.`;
        const { count } = await readHistory(context, row.uuid, 1);
        return count > 0
          ? "It has been deployed since. Use coolify.delete_application to remove it."
          : undefined;
      },
    },
  });
}

export const createOperations = [
  createOperation("public", "a public Git repository", repositorySettings),
  createOperation("dockerimage", "a Docker image", imageSettings),
  createOperation("dockerfile", "a Dockerfile", dockerfileSettings),
];
