import { Problem } from "../../../core/problem.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { CopyCall, CopyOptions, EnvironmentCopy } from "../../../provider-api/environment-copy.ts";
import type { Project } from "../api/projects.ts";
import { readServer } from "../api/servers.ts";
import { stateOf } from "../api/status.ts";
import { dropEmpty } from "../builders/definition.ts";
import { DOMAIN } from "./check.ts";
import {
  addressesOfCopy,
  type Copying,
  copyMounts,
  copyNameOf,
  createApplication,
  createDatabase,
} from "./creates.ts";
import type { Listed, Member } from "./members.ts";
import { Rewriter, stepNameOf } from "./rewriter.ts";
import { settingsLeftBehind } from "./settings.ts";
import { tracesOf } from "./traces.ts";
import { chooseVariables, requireKnownNames, variableCalls } from "./variables.ts";

interface Original {
  project: Project;
  environment: string;
  /** The team's workloads, those of the environment, and those of them to copy. */
  all: Listed[];
  members: Member[];
  copied: Member[];
}

const NOT_COPIED =
  "Databases and volumes start empty. Scheduled tasks, backup schedules, tags, custom proxy labels, previews and " +
  "automatic deployments are not copied.";

/**
 * Creates each workload anew. Coolify's own clone would have the original's secrets, host paths, network aliases, tags and
 * automatic deployments until they were changed, and a push could start it before then.
 */
export async function planCopy(
  context: Context,
  original: Original,
  options: CopyOptions,
): Promise<EnvironmentCopy> {
  const { project, all, members, copied } = original;
  const applications = copied.filter(({ kind }) => kind === "application");
  const databases = copied.filter(({ kind }) => kind === "database");
  requireKnownNames(applications, options.variables);
  const outsiders = all.filter(({ row }) => !members.some((member) => member.row.uuid === row.uuid));
  const domains = options.routedDomains.filter((domain) => DOMAIN.test(domain));
  const traces = tracesOf(context, members, outsiders, domains);
  const rewriter = new Rewriter(context, copied, traces, options.domains);
  const server = options.server === undefined ? undefined : await readServer(context, options.server);
  const copying: Copying = { ...options, context, project: project.uuid, rewriter, server };

  const environment = environmentCalls(original, options.name);
  const creates = databases.map((each) => createDatabase(copying, each));
  for (const application of applications) creates.push(await createApplication(copying, application));
  const setUp = [...environment, ...withUnusedNames(copying, all, [...databases, ...applications], creates)];
  const filled = await Promise.all(applications.map((application) => fillApplication(copying, application)));
  const unset = filled.flatMap((each) => each.unset);
  const given = filled.flatMap((each) => each.given);
  const renewed = rewriter.renewed.filter((name) => !Object.hasOwn(options.variables, name));
  const stopped = applications.filter(({ row }) => stateOf(row) === "exited");
  return {
    setUp: [...setUp, ...filled.flatMap(({ calls }) => calls)],
    check: {
      ...callTo("coolify.check_environment_copy", {
        uuid: project.uuid,
        environment: options.name,
        original: original.environment,
        ...(domains.length > 0 && { domains }),
        ...(given.length > 0 && { except: given }),
      }),
      foreseen: { title: `check that nothing in ${options.name} leads to ${original.environment}` },
      literal: true,
      within: true,
    },
    starts: [...databases, ...applications]
      .filter((each) => !stopped.includes(each))
      .map((each) => startOf(copying, each)),
    warnings: dropEmpty([
      unset.length > 0 &&
        `Left unset: ${unset.join("; ")}. Give the copy's own values in "variables", or later with set_env.`,
      (databases.length > 0 || renewed.length > 0) &&
        `Generated anew for the copy: ${dropEmpty([databases.length > 0 && "the databases' passwords", ...renewed]).join(", ")}.`,
      NOT_COPIED,
      ...databases.map(({ row }) => describeLeftOut(row.name, settingsLeftBehind(row))),
      ...filled.map(({ warning }) => warning),
      ...stopped.map(({ row }) => `${row.name} is stopped, so its copy is not deployed.`),
    ]),
  };
}

function environmentCalls({ project, all }: Original, name: string): CopyCall[] {
  const existing = project.environments?.find((environment) => environment.name === name);
  if (!existing)
    return [{ ...callTo("coolify.create_environment", { uuid: project.uuid, name }), builtOn: "filled" }];
  if (!all.some(({ row }) => row.environment_id === existing.id)) return [];
  throw new Problem(
    "conflict",
    `${project.name}/${name} already has resources. Pass another "name". If an interrupted copy made them, resume or undo that.`,
  );
}

/** Checking a name takes a request. The first one is enough to stop a second copy that was planned at the same time. */
function withUnusedNames(
  copying: Copying,
  all: Listed[],
  members: Member[],
  creates: CopyCall[],
): CopyCall[] {
  const names = members.map((member) => ({ kind: member.kind, name: copyNameOf(copying, member) }));
  const taken = names.find(({ kind, name }) =>
    all.some((each) => each.kind === kind && each.row.name === name),
  );
  if (taken)
    throw new Problem("conflict", `Another ${taken.kind} is named ${taken.name}. Pass another "name".`);
  return creates.map((call, index) => (index === 0 ? { ...call, sole: names[0] } : call));
}

async function fillApplication(copying: Copying, member: Member) {
  const { row } = member;
  const name = copyNameOf(copying, member);
  const choices = chooseVariables(copying.rewriter, member, copying.variables);
  const mounts = await copyMounts(copying, member);
  return {
    calls: [...variableCalls(copying.rewriter, member, name, choices), ...mounts.calls],
    unset: choices.flatMap((each) =>
      "leftOutBecause" in each ? `${row.name}/${each.name}, since ${each.leftOutBecause}` : [],
    ),
    given: choices.flatMap((each) => ("value" in each && each.isGiven ? `${name}/${each.name}` : [])),
    warning: describeLeftOut(row.name, [...settingsLeftBehind(row), ...mounts.leftOut]),
  };
}

function describeLeftOut(name: string, things: string[]): string | undefined {
  return things.length > 0 ? `Not copied from ${name}: ${things.join(", ")}.` : undefined;
}

function startOf(copying: Copying, member: Member): EnvironmentCopy["starts"][number] {
  const from = stepNameOf(member);
  const isDatabase = member.kind === "database";
  const [address] = addressesOfCopy(copying, member);
  return {
    call: {
      ...callTo(isDatabase ? "coolify.start_database" : "coolify.deploy_application", { uuid: from }),
      takes: [{ from, into: ["uuid"] }],
      foreseen: {
        title: `${isDatabase ? "start" : "deploy"} ${member.kind} ${copyNameOf(copying, member)}`,
        shownFields: [],
      },
      literal: true,
      within: true,
      activates: !isDatabase,
    },
    site: address && { domain: address.host, path: address.path, plain: !address.secure },
  };
}
