import { randomUUID } from "node:crypto";
import * as z from "zod";
import { Problem } from "../../../../core/problem.ts";
import { callTo } from "../../../../provider-api/call.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { defineWrite } from "../../../../provider-api/operation.ts";
import type { Check } from "../../../../provider-api/write.ts";
import { inspectContainer } from "../../api/containers.ts";
import { containerArgument } from "../shared/arguments.ts";
import { CLIENTS, ENGINES, NATIVE_PLUGIN } from "./clients.ts";
import { describeAnswer, isAccepted, type Login, readAccounts, runClient } from "./logins.ts";

const secret = z
  .string()
  .regex(/^\P{Cc}+$/u, "Expected a password without line breaks or other control characters")
  .meta({ secret: true });

const args = z.strictObject({
  container: containerArgument,
  engine: z.enum(ENGINES),
  user: z
    .string()
    .regex(/^[\w.@$-]+$/, "Expected letters, digits and any of _ . @ $ -")
    .describe("default for Redis"),
  password: secret,
  previous_password: secret,
  keep_previous: z.boolean().optional().describe("Accept both. Not for PostgreSQL"),
  root_password: secret.optional().describe("For another user of MySQL or MariaDB"),
});
type Args = z.infer<typeof args>;

const state = z.object({
  /** Which of the two passwords the database accepted before the write. */
  accepted: z.object({ password: z.boolean(), previous: z.boolean() }),
  accounts: z.array(z.object({ host: z.string(), plugin: z.string() })),
});
type Accepted = z.infer<typeof state>["accepted"];

async function tryBoth(context: Context, given: Args): Promise<Accepted> {
  const [password, previous] = await Promise.all([
    isAccepted(context, given),
    isAccepted(context, { ...given, password: given.previous_password }),
  ]);
  return { password, previous };
}

/** Root makes the change where it is given, and else the user, with a password that works. */
function changerOf(given: Args, accepted: Accepted): Login {
  const { user, root_password: rootPassword, password, previous_password: previous } = given;
  if (rootPassword && user !== "root") return { ...given, user: "root", password: rootPassword };
  return { ...given, password: accepted.password ? password : previous };
}

function requireFittingArguments({
  engine,
  user,
  password,
  previous_password,
  keep_previous,
  root_password,
}: Args) {
  const needsRoot = CLIENTS[engine].listAccounts !== undefined && user !== "root";
  const why = [
    password === previous_password && "password and previous_password are the same.",
    keep_previous &&
      engine === "postgresql" &&
      "PostgreSQL has one password a user. Leave out keep_previous.",
    needsRoot && !root_password && `Only root can change the password of ${user}. Pass root_password.`,
    !needsRoot && root_password && `${user} changes its own password. Leave out root_password.`,
  ].find(Boolean);
  if (why) throw new Problem("invalid_arguments", why);
}

async function readState(context: Context, given: Args): Promise<z.infer<typeof state>> {
  const { container, engine, user } = given;
  const refusal = (message: string) => new Problem("conflict", `The database in ${container} ${message}`);
  const accepted = await tryBoth(context, given);
  if (!accepted.password && !accepted.previous) {
    throw refusal(
      `refuses the present password of ${user}, so it has another than is recorded. Record the one that works, then try again.`,
    );
  }
  if (
    accepted.password &&
    accepted.previous &&
    (await isAccepted(context, { ...given, password: randomUUID() }))
  )
    throw refusal(
      `lets ${user} in with any password, so a new one would protect nothing. Make it ask for one first.`,
    );

  const accounts = await readAccounts(context, changerOf(given, accepted), user);
  if (!accounts) throw refusal("refuses the password of root. Record the one that works, then try again.");
  const other = engine === "mariadb" && accounts.find(({ plugin }) => plugin !== NATIVE_PLUGIN);
  if (other)
    throw refusal(`has ${user} log in with ${other.plugin}, and only ${NATIVE_PLUGIN} is supported.`);
  return { accepted, accounts };
}

function judge({ user, keep_previous: keeps = false }: Args, now: Accepted, before: Accepted): Check<never> {
  const verb = (accepts: boolean) => (accepts ? "accepts" : "refuses");
  const message = `Over the network, the database ${verb(now.password)} the new password of ${user}, and ${verb(now.previous)} the previous one.`;
  if (now.password && now.previous === keeps) return { status: "confirmed", message };
  const isUntouched = now.password === before.password && now.previous === before.previous;
  return { status: isUntouched ? "untouched" : "mismatch", message };
}

/** It is never `unchanged`: a resumed step, or one after Redis's restart, may find its work done, and still needs its undo. */
export const setDatabasePassword = defineWrite({
  id: "docker.set_database_password",
  summary: "Set a user's password inside a database container only, and test both logins",
  keywords: "alter role acl",
  method: "POST",
  path: "/containers/{container}/exec",
  effect: "destructive",
  idempotent: true,
  args,
  stored: { state, receipt: z.object({ output: z.string() }) },

  async prepare(context, given) {
    requireFittingArguments(given);
    const { user, keep_previous: keeps = false } = given;
    const { name, state: status } = await inspectContainer(context, given.container);
    if (status !== "running") throw new Problem("conflict", `${name} is ${status}. Start it first.`);
    const found = await readState(context, { ...given, container: name });
    return {
      title: keeps
        ? `let ${user} log in to ${name} with both passwords`
        : `let ${user} log in to ${name} with only the new password`,
      target: context.ref("container", name),
      diff: [{ field: "password", before: given.previous_password, after: given.password, secret: true }],
      dangers: [
        keeps
          ? `Gives the user ${user} a second password.`
          : `Locks out whatever still uses the previous password of the user ${user}.`,
      ],
      state: found,
    };
  },

  async send(context, given, { accepted, accounts }) {
    const {
      engine,
      user,
      password,
      previous_password: previous,
      keep_previous: keepsPrevious = false,
    } = given;
    const statements = CLIENTS[engine].change({
      user,
      password,
      previous,
      keepsPrevious,
      accounts,
      hasPassword: accepted.password,
    });
    return {
      output: describeAnswer(context, await runClient(context, changerOf(given, accepted), statements)),
    };
  },

  async check(context, { args: given, state: { accepted }, receipt }) {
    const check = judge(given, await tryBoth(context, given), accepted);
    if (check.status === "confirmed" || !receipt) return check;
    const message = `${check.message} Its client said: ${receipt.output || "nothing"}`;
    return { status: "failed", message, leftNothing: check.status === "untouched" };
  },

  undo: {
    calls({ args: given, state: { accepted } }) {
      const { keep_previous: kept, password, previous_password: previous, ...rest } = given;
      const call = (wanted: string, other: string, keeps: boolean) => [
        callTo("docker.set_database_password", {
          ...rest,
          password: wanted,
          previous_password: other,
          keep_previous: keeps,
        }),
      ];
      if (kept) return accepted.previous ? call(previous, password, false) : call(password, previous, false);
      // The new password worked before, so clients may have it, and it stays until a further undo drops it.
      return call(previous, password, accepted.password && given.engine !== "postgresql");
    },
    drift: async (context, { args: given }) =>
      (await isAccepted(context, given))
        ? undefined
        : `The password of ${given.user} has been changed again.`,
  },
});
