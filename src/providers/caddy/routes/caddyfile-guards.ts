import { MAINTENANCE_MATCHER } from "../../../provider-kit/caddy/protections.ts";
import { type Directive, directive } from "../caddyfile/edits/directives.ts";
import { applySplices, encode, linesOf } from "../caddyfile/edits/splices.ts";
import { insertDirectives, replaceArgument, requireUnshared } from "../caddyfile/edits/statements.ts";
import { childrenOf, flatten, nameOf, problemAt, type Statement } from "../caddyfile/syntax/types.ts";
import type { AddressMatcher } from "../config/guards.ts";
import { findAgain, matcherOf, type SiteText } from "./caddyfile-block.ts";
import {
  BASIC_AUTH,
  firstToDecide,
  isGuardBlock,
  isMaintenanceBlock,
  isWrapper,
  linesToWrap,
  overtakes,
  precedesHandles,
  wrap,
} from "./caddyfile-order.ts";

/** A `handle` block with a matcher runs before the site's other `handle` blocks. A bare `respond` would run after them. */
export interface GuardBlock {
  matcher: string;
  tests: string[][];
  lines: Directive[];
}

export function allowListBlock({ kind, ranges }: AddressMatcher): GuardBlock {
  return {
    matcher: "not_allowed",
    tests: [["not", kind, ...ranges]],
    lines: [directive(["respond", "403"])],
  };
}

export function maintenanceBlock(
  names: string[] | undefined,
  headers: Record<string, string>,
  message: string,
): GuardBlock {
  const { name, pattern } = MAINTENANCE_MATCHER;
  return {
    matcher: "maintenance",
    tests: [...(names ? [["host", ...names]] : []), ["path_regexp", name, pattern]],
    lines: [
      ...Object.entries(headers).map((header) => directive(["header", ...header])),
      directive(["respond", ...(/^[/@*]/.test(message) ? ["*"] : []), message, "503"]),
    ],
  };
}

export function directivesOf({ matcher: name, tests, lines }: GuardBlock, matcher = `@${name}`): Directive[] {
  const [only, second] = tests;
  const definition =
    only && !second
      ? directive([matcher, ...only])
      : directive(
          [matcher],
          tests.map((words) => directive(words)),
        );
  return [definition, directive(["handle", matcher], lines)];
}

/** The guards that already run first. One that a person wrote beside a `redir` does not, and is moved like the rest. */
function leadingGuardsOf(block: SiteText): Statement[] {
  const children = childrenOf(block.body);
  return children.filter(
    (rule) => isGuardBlock(block, rule) && !children.some((line) => overtakes(block, line, rule)),
  );
}

/** Puts a guard at the top of the site's block, below the allow-list if it is a maintenance page. */
export function addGuardBlock(given: SiteText, guard: GuardBlock): SiteText {
  const after = leadingGuardsOf(given).find((line) => given.isForOtherAddresses(line));
  const matcher = given.unusedMatcher(guard.matcher);
  const lines = directivesOf(guard, matcher);
  const first = firstToDecide(childrenOf(given.body));
  if (first && /^(abort|error|respond)$/.test(nameOf(first)) && given.isForOtherAddresses(first)) {
    // A `handle` block would overtake a rule such as `abort @outside`, so each line gets the matcher instead.
    const bare = guard.lines.map(({ words }) =>
      directive(words.toSpliced(1, words[1] === "*" ? 1 : 0, matcher)),
    );
    return given.in(
      insertDirectives(given.caddyfile, given.body, lines.toSpliced(1, 1, ...bare), { after: first }),
    );
  }
  const block = given.in(insertDirectives(given.caddyfile, given.body, lines, after ? { after } : "first"));
  const isAdded = (line: Statement) => matcherOf(line) === matcher;
  return leadingGuardsOf(block).some(isAdded) ? block : wrap(block, block.body, isAdded);
}

export function removeMaintenance(block: SiteText): SiteText {
  return block.without(block.directives().filter((line) => isMaintenanceBlock(block, line)));
}

export function removeAllowList(block: SiteText): SiteText {
  return block.without(block.directives().filter((line) => block.isForOtherAddresses(line)));
}

/** Replaces the addresses in the matchers of an existing allow-list, and keeps their names and comments. */
export function replaceRanges(
  block: SiteText,
  { kind, ranges }: AddressMatcher,
  isNegated: boolean,
): SiteText {
  const isList = (line: Statement) => {
    const tests = block.testsOf(line);
    return isNegated
      ? block.isForOtherAddresses(line)
      : tests.length > 0 && tests.every(([test]) => test === kind);
  };
  const definitions = new Set(
    block.directives().flatMap((line) => (isList(line) && block.definitionOf(line)) || []),
  );
  const splices = [...definitions].flatMap((definition) => {
    requireUnshared(block.caddyfile, definition);
    const lines = flatten([definition]).filter(({ tokens }) => tokens.some(({ text }) => text === kind));
    return lines.map((line, index) => {
      if (index > 0) return { ...linesOf(block.caddyfile, line), text: "" };
      const keyword = line.tokens.findLast(({ text }) => text === kind || text === "forwarded");
      const [start = 0, end = 0] = [keyword?.end, line.tokens.at(-1)?.end];
      return { file: line.file, start, end, text: encode(` ${ranges.join(" ")}`) };
    });
  });
  return block.in(applySplices(block.caddyfile, splices));
}

/** Caddy 2.8 renamed the directive to `basic_auth`, and still knows the old name. */
export function loginDirective(user: string, hash: string, name = "basicauth"): Directive {
  return directive([name], [directive([user, hash])]);
}

/** The login goes inside a wrapper if the site has an allow-list or a maintenance page, which it would overtake. */
export function addLogin(given: SiteText, user: string, hash: string): SiteText {
  const name = flatten(given.caddyfile.statements)
    .map(nameOf)
    .find((each) => each === "basic_auth");
  const lines = [loginDirective(user, hash, name)];
  const lastGuard = leadingGuardsOf(given).at(-1);
  const runsEarlier = (block: SiteText, line: Statement) =>
    isGuardBlock(block, line) || (precedesHandles(line) && !BASIC_AUTH.test(nameOf(line)));
  const [only, second] = linesToWrap(given.body, (line) => runsEarlier(given, line));
  const wrapper = lastGuard && only && !second && isWrapper(given.caddyfile, only) ? only : undefined;
  if (lastGuard && !wrapper) {
    const block = given.in(
      insertDirectives(given.caddyfile, given.body, lines, only ? { before: only } : undefined),
    );
    return wrap(block, block.body, (line) => runsEarlier(block, line));
  }

  const parent = wrapper ?? given.body;
  const block = given.in(insertDirectives(given.caddyfile, parent, lines, "first"));
  const holder = findAgain(block, parent);
  const [login, ...others] = childrenOf(holder);
  const isOvertaken = login && others.some((line) => overtakes(block, line, login));
  return isOvertaken ? wrap(block, holder, (line) => line === login) : block;
}

function findLogin(block: SiteText): Statement {
  const login = block.directives().find((line) => BASIC_AUTH.test(nameOf(line)) && !matcherOf(line));
  if (login) return login;
  throw problemAt(
    block.body,
    `the block of ${block.site.name} has no \`basicauth\` for every path to change.`,
  );
}

/** `index` is the user's place among the accounts, since a name may be written as a variable. -1 adds a user. */
export function setAccount(block: SiteText, index: number, user: string, hash: string): SiteText {
  const login = findLogin(block);
  const account = childrenOf(login)[index];
  const password = account?.tokens[1];
  return block.in(
    account && password
      ? replaceArgument(block.caddyfile, account, password, hash)
      : insertDirectives(block.caddyfile, login, [directive([user, hash])]),
  );
}

/** Without an index, removes the whole login. */
export function removeAccount(block: SiteText, index: number | undefined): SiteText {
  const login = findLogin(block);
  return block.without(index === undefined ? [login] : childrenOf(login).slice(index, index + 1));
}
