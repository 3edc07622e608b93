import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { StepRequest } from "../../engine/steps/types.ts";
import { type Call, callTo, dynamicCall } from "../../provider-api/call.ts";
import { listSome, type Node } from "../../topology/node.ts";
import { type Database, findContainer, findDatabase } from "../databases/container.ts";
import { defineWorkflow } from "../operation.ts";
import { findHolders, type Holder, type Holders, sharedKey } from "./holders.ts";
import { type Login, loginOf, searchFor } from "./login.ts";
import { newPassword } from "./new-password.ts";
import { passwordReplacer } from "./replacer.ts";

const ID = "stack.rotate_database_password";
const JOB = "changing its password";
const MAX_NAMED = 10;
/** An undo restores all of a group's values before it repeats the group's deployments. */
const GROUP = "holders";

const ARGS = z.strictObject({
  database: z.string().min(1).describe("Its name or ref"),
  password: z.string().min(1).meta({ secret: true, description: "By default a generated one" }).optional(),
  user: z
    .string()
    .min(1)
    .optional()
    .describe("root, for MySQL's or MariaDB's. By default the user in its URL"),
  force: z.boolean().optional().describe("Go on although a holder cannot be changed, and lock it out"),
});

export const rotateDatabasePassword = defineWorkflow({
  id: ID,
  summary: "Rotate a database's password: inside it, in Coolify and in every app that holds it. Needs Docker",
  keywords:
    "workflow change reset new leaked compromised exposed credentials db postgres postgresql mysql " +
    "mariadb redis root everywhere secret regenerate apps services update propagate fresh",
  mainSteps: ["docker.set_database_password"],
  method: "PATCH",
  path: "/databases/{uuid}",
  needs: ["coolify"],
  args: ARGS,

  async buildIntent(scope, args) {
    const database = await findDatabase(scope, args.database, JOB);
    scope.require(database.handle, "write", ID);
    const login = loginOf(database, args.user);
    const password = newPassword(args.password, login);
    for (const secret of [password, login.password, login.rootPassword])
      if (secret) scope.redactor.learnValue(secret);

    const { docker, name: container, topology } = await findContainer(scope, database, JOB);
    const found = await findHolders(
      topology,
      database,
      passwordReplacer(await searchFor(scope, topology, database, login), password),
    );
    if (found.stuck.length > 0 && !args.force) throw cannotChange(database, found.stuck, args);

    const { engine, user, password: previous_password, rootPassword: root_password } = login;
    const inside = (keep_previous: boolean): StepRequest => ({
      handle: docker,
      ...callTo("docker.set_database_password", {
        container,
        engine,
        user,
        password,
        previous_password,
        keep_previous,
        root_password,
      }),
    });
    const { edits, activations } = await holderSteps(scope, found.holders);
    const record = {
      handle: database.handle,
      ...recordCall(database, login, password),
      dangers: dangersOf(database, login, found),
    };
    // PostgreSQL has one password a user, so it changes as late as possible. The others accept both meanwhile.
    const steps =
      engine === "postgresql"
        ? inGroup([record, ...edits, inside(false), ...activations])
        : [
            inside(true),
            ...inGroup([record, ...edits, ...activations, ...restartOf(database)]),
            inside(false),
          ];

    const names = found.holders.map(({ node }) => node.resource.name);
    const title = `rotate the password of database ${database.name} (user ${user})${names.length > 0 ? ` and update ${listSome(names)}` : ""}`;
    // Stored values may contain text that looks like a secret reference.
    return {
      title,
      steps: steps.map((step) => ({ ...step, literal: true })),
      warnings: warningsOf(found),
      findsHolders: true,
    };
  },
});

function inGroup(steps: StepRequest[]): StepRequest[] {
  return steps.map((step) => ({ ...step, group: GROUP }));
}

function cannotChange({ name }: Database, stuck: string[], args: z.infer<typeof ARGS>): Problem {
  const forced = { tool: "write_operation", args: { operation: ID, args: { ...args, force: true } } };
  return new Problem(
    "conflict",
    `Nothing was changed, because these have the password of ${name} where Stackhand cannot change it: ${listSome(stuck, MAX_NAMED)}. ` +
      "Give each the password in a variable of its own that Coolify shows, and deploy it. Or pass force, which locks them out until a person gives them the new one.",
    // A result cannot repeat a chosen password.
    { next: args.password ? undefined : [forced] },
  );
}

function recordCall({ id: uuid }: Database, { engine, field }: Login, password: string): Call {
  if (engine === "redis")
    return callTo("coolify.set_database_variables", { uuid, variables: { [field]: password } });
  // Without `as_given` the update is refused, since by itself it has no effect on a database that has data.
  return dynamicCall("coolify.update_database", { uuid, [field]: password, as_given: true });
}

/** Redis has its password on its command line, so only a new container keeps a restart from bringing the old one back. */
function restartOf({ handle, id, name, engine }: Database): StepRequest[] {
  if (engine !== "redis") return [];
  const dangers = [
    `Restarts ${name} once, which drops its connections and any data that it does not save to disk.`,
  ];
  return [{ handle, ...callTo("coolify.deploy_database", { uuid: id }), activates: true, dangers }];
}

async function holderSteps(scope: CallScope, holders: Holder[]) {
  const on = async ({ connection }: Node, call: Call): Promise<StepRequest> => ({
    ...call,
    handle: await scope.connect(connection.name),
  });
  const edits = new Map<unknown, StepRequest>();
  const activations: StepRequest[] = [];
  for (const { node, calls, shared, needsActivation, isRunning } of holders) {
    for (const { name, call } of shared) edits.set(sharedKey(node, name), await on(node, call));
    // Their warnings say that previews keep their own values, but those change too.
    for (const call of calls)
      edits.set(call, { ...(await on(node, call)), quiet: true, undoneQuietly: true });
    const activation = needsActivation && isRunning && node.kind.env?.activate(node.resource.id);
    if (activation) activations.push({ ...(await on(node, activation)), activates: true });
  }
  return { edits: [...edits.values()], activations };
}

function dangersOf(
  { name, resource }: Database,
  { engine }: Login,
  { holders, stuck, previews, unread }: Holders,
): string[] {
  const redeployed = holders
    .filter((each) => each.needsActivation && each.isRunning)
    .map(({ node }) => node.resource.name);
  const sentences: [names: string[], sentence: string][] = [
    [
      engine === "postgresql" ? redeployed : [],
      `PostgreSQL has one password a user, so each of these can open no new connection to ${name} until its deployment has ended`,
    ],
    [stuck, "These have the password where Stackhand cannot change it, and are locked out"],
    [
      resource.addresses,
      "Clients elsewhere are locked out until a person gives them the password from Coolify's page. They can connect at",
    ],
    [previews, "These previews are locked out until their next deployment"],
    [unread, "These could not be read, and are locked out if they have the password"],
  ];
  return sentences.flatMap(([names, sentence]) =>
    names.length > 0 ? `${sentence}: ${listSome(names, MAX_NAMED)}.` : [],
  );
}

function warningsOf({ holders }: Holders): string[] {
  const stopped = holders.filter(({ isRunning }) => !isRunning).map(({ node }) => node.resource.name);
  if (stopped.length === 0) return [];
  return [
    `These do not run, and get the password with their next deployment: ${listSome(stopped, MAX_NAMED)}.`,
  ];
}
