import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { digest, fieldsAt, listAt, stringAt, withValue } from "../../../provider-kit/caddy/json.ts";
import type { HandlerStep } from "../../../provider-kit/caddy/routes.ts";
import { directive } from "../caddyfile/edits/directives.ts";
import { ACCOUNTS, asksForLogin, isLogin, stepsBypassing, stepsOnServer, usersOf } from "../config/guards.ts";
import { speaksTls } from "../config/servers.ts";
import type { Site } from "../config/sites.ts";
import type { Proposal } from "../writes/config-write.ts";
import { addLogin, loginDirective, removeAccount, setAccount } from "./caddyfile-guards.ts";
import { hashPassword, isHashOf, requireUsablePassword } from "./passwords.ts";
import { describePaths } from "./paths.ts";
import { describeUnguarded, proposeSetting } from "./proposal.ts";
import { editRoute, pathOf, type SiteTarget, withGuard, withRemoved } from "./route-edits.ts";

export function proposeLogin(target: SiteTarget, user: string, password: string): Proposal {
  requireUsablePassword(password);
  const { config, site } = target;
  const login = findLogin(site);
  const accounts = listAt(login?.handler, ...ACCOUNTS);
  const users = usersOf(login);
  const at = users.indexOf(user);
  const isSet = at >= 0 && isHashOf(password, stringAt(accounts[at], "password") ?? "");
  const hash = isSet ? "" : hashPassword(password, [site.id, user, digest(site.route)]);

  const account = { username: user, password: hash };
  const edit = (route: JsonObject) =>
    login
      ? withAccounts(site, route, login, at < 0 ? [...accounts, account] : accounts.with(at, account))
      : withGuard(site, route, "login", { handle: [loginHandler(account)] });
  const open = login ? stepsBypassing(site, login) : [];
  const gaps = [
    ...(open.length > 0
      ? [
          `The login that ${site.name} already has does not cover ${describePaths(open)}. To cover every path, remove it with caddy.remove_login and set it again.`,
        ]
      : []),
    ...describeUnguarded(target),
  ];
  const proposal = proposeSetting(target, {
    title: (ids) => `set the login of ${user} on site ${ids}`,
    setting: "login",
    from: describeUsers(users),
    to: describeUsers(at < 0 ? [...users, user] : users.with(at, `${user} (new password)`)),
    after: isSet ? config : editRoute(target, edit),
    dangers: [describeAccess(site, user, users), ...loginDangers(site, login)],
    warnings: gaps,
    editBlock: (block) => (login ? setAccount(block, at, user, hash) : addLogin(block, user, hash)),
    paste: [
      `${login ? "as a line of its basicauth, " : ""}with the output of "caddy hash-password" in place of HASH:`,
      login ? [directive([user, "HASH"])] : [loginDirective(user, "HASH")],
    ],
  });
  return { ...proposal, changesProtection: true };
}

/** With a user, only that user is removed. */
export function proposeLoginRemoval(target: SiteTarget, user: string | undefined): Proposal {
  const { config, site } = target;
  const login = findLogin(site);
  const users = usersOf(login);
  if (!login && otherLoginsOf(site, login).length > 0) {
    throw new Problem(
      "unsupported",
      `${site.id} has no basic auth of its own for every path. Its login is for some paths, belongs to the wildcard around it, or uses forward_auth: change it where it was written.`,
    );
  }
  const kept = users.filter((name) => user !== undefined && name !== user);
  if (user !== undefined && users.length > 0 && kept.length === 0) {
    throw new Problem(
      "invalid_arguments",
      `${user} is the only user of ${site.id}. Leave "user" out to remove the login and open the site, or add another user first.`,
    );
  }

  const edit = (route: JsonObject, step: HandlerStep) => {
    if (user === undefined) return withRemoved(route, pathOf(site, step));
    const others = listAt(step.handler, ...ACCOUNTS).filter((each) => stringAt(each, "username") !== user);
    return withAccounts(site, route, step, others);
  };
  const isMisspelt = user !== undefined && users.length > 0 && !users.includes(user);
  const proposal = proposeSetting(target, {
    title: (ids) => `remove the login${user === undefined ? "" : ` of ${user}`} from site ${ids}`,
    setting: "login",
    from: describeUsers(users),
    to: describeUsers(kept),
    after: login ? editRoute(target, (route) => edit(route, login)) : config,
    dangers: [
      user === undefined
        ? `Requests for ${site.name} no longer go through the login.`
        : `${user} can no longer log in to ${site.name}.`,
    ],
    warnings: isMisspelt ? [`${site.name} has no user ${user}. Its users are ${users.join(", ")}.`] : [],
    editBlock: (block) => removeAccount(block, user === undefined ? undefined : users.indexOf(user)),
    paste: [user === undefined ? "remove basicauth." : `remove the line of ${user} from basicauth.`],
  });
  return { ...proposal, changesProtection: true };
}

function findLogin(site: Site): HandlerStep | undefined {
  const [login, ...others] = site.steps.filter(isLogin);
  if (others.length === 0) return login;
  throw new Problem(
    "ambiguous",
    `${site.id} has more than one basic auth for every path. Merge them into one, or change the right one with caddy.set_config.`,
  );
}

function otherLoginsOf(site: Site, login: HandlerStep | undefined): HandlerStep[] {
  return stepsOnServer(site).filter((step) => asksForLogin(step) && step.handler !== login?.handler);
}

function describeUsers(users: string[]): string | undefined {
  return users.length > 0 ? users.join(", ") : undefined;
}

function describeAccess({ name }: Site, user: string, users: string[]): string {
  if (users.length === 0)
    return `Only ${user} can then use ${name}. Every other visitor and client gets 401.`;
  return users.includes(user)
    ? `Replaces the password of ${user} on ${name}. The old one stops working.`
    : `Gives ${user} access to ${name}.`;
}

function loginDangers(site: Site, login: HandlerStep | undefined): string[] {
  const { server, name } = site;
  const isPlain = server.listeners.some(({ port }) => !speaksTls(server, port));
  return [
    ...(isPlain
      ? [`${name} is served over plain HTTP, so the password crosses the network unencrypted.`]
      : []),
    ...(!login && otherLoginsOf(site, login).length > 0
      ? [`${name} already has another login, and a request that meets both has to pass both.`]
      : []),
  ];
}

/** The handler as the directive `basicauth` makes it. Without the cache, every request would cost a bcrypt run. */
function loginHandler(account: JsonObject): JsonObject {
  const basic = { accounts: [account], hash: { algorithm: "bcrypt" }, hash_cache: {} };
  return { handler: "authentication", providers: { http_basic: basic } };
}

function withAccounts(site: Site, route: JsonObject, login: HandlerStep, accounts: unknown[]): JsonObject {
  const algorithm = stringAt(login.handler, "providers", "http_basic", "hash", "algorithm") ?? "bcrypt";
  if (algorithm !== "bcrypt" && accounts.length >= usersOf(login).length) {
    throw new Problem(
      "unsupported",
      `The login of ${site.id} uses ${algorithm}, and Stackhand only makes bcrypt hashes. Add the user with caddy hash-password, or remove the login first.`,
    );
  }
  return fieldsAt(withValue(route, [...pathOf(site, login), ...ACCOUNTS], accounts));
}
