import { searchTerm } from "../words.ts";

/** The action that a query asks for, as verbs that operation ids start with. */
export interface QueryIntent {
  verbs: string[];
  possibleVerbs: string[];
  /** The query's words that expressed the action. */
  words: string[];
}

const READ = "list get search check";
const EDIT = "update set change";
/** Includes the verbs of the workflows. */
const CREATE = "create provision launch";
/** The workflows that answer a complaint without a verb, such as "the database password leaked". */
const REMEDIES = "batch move retire clone resize restrict redirect rotate restore verify compare";

/**
 * Query phrases, with their likely and their possible operation verbs. The second word of a phrase may stand anywhere
 * after the first, as in "turn the backups off".
 */
const VERBS: [said: string, verbs: string, possibleVerbs: string][] = [
  ["retire, decommission, sunset, wind down, phase out, shut good", "retire", "delete cancel"],
  ["get rid, tear down, give up, give back, throw away, clean up", "delete cancel retire", "remove run"],
  ["lock down, close off", "restrict", `remove add ${EDIT}`],
  ["get off, cut over", "move", ""],
  ["bundle, combine, chain", "batch", ""],
  ["get back, put back", "restore", "rollback"],
  ["take out, take off, pull out", "detach remove unassign", "disable retire"],
  ["make copy", "clone", "create"],
  ["stop serving, stop routing", "remove disable unassign unroute", "delete"],
  ["give name, change name", "rename update", ""],
  [
    "turn off, switch off, take offline, take down, stop paying",
    "disable deactivate stop shutdown poweroff cancel",
    EDIT,
  ],
  ["turn on, switch on", "enable activate poweron wake start", EDIT],
  [
    "shut down, power down, power off, bring down, spin down, compose down, pull plug",
    "stop shutdown poweroff",
    "reset retire",
  ],
  [
    "power on, power up, bring up, bring back, start up, fire up, compose up",
    "start poweron wake",
    "enable deploy",
  ],
  ["power cycle", "reset", "reboot restart"],
  ["spin up, set up, stand up", CREATE, `add order clone redirect ${EDIT}`],
  ["roll back, go back", "rollback restore", ""],
  ["back up", "backup", "run create"],
  ["look up, look for, find, search, locate", "search list", "get"],
  ["list, enumerate", "list", "get search"],
  ["browse", "list search", "get"],
  ["compare, diff", "compare", ""],
  [
    "show, view, display, see, print, fetch, get, read, inspect, describe, tail, export, download, look",
    READ,
    "",
  ],
  [
    "create, new, provision, launch, generate, register, upload, store, save, define",
    CREATE,
    "add order set clone rotate",
  ],
  ["add, append, insert", "add create insert attach", "set order"],
  ["order, buy, rent, purchase, reserve, allocate", `order ${CREATE}`, ""],
  ["install, reinstall, reimage", "activate rebuild create", ""],
  ["schedule, run every", "create set enable", "update"],
  ["snapshot", "create", READ],
  ["wipe", "rebuild clear delete", "activate retire"],
  ["host, serve, take", "create", `add enable ${EDIT}`],
  ["make, give, let", `create ${EDIT}`, "add enable resize clone redirect restrict verify"],
  [
    "set, change, update, edit, modify, adjust, alter, tweak, configure, customize, fix",
    EDIT,
    "point patch rotate resize",
  ],
  ["rename", "rename update", "change"],
  ["label, tag", "set attach", "update create list"],
  ["raise, lower, increase, decrease, reduce, bump, keep, use", EDIT, "resize"],
  ["limit, restrict, narrow", `restrict ${EDIT}`, "resize"],
  [
    "resize, rescale, scale, grow, shrink, expand, extend, enlarge, widen, upgrade, downgrade, upsize, downsize",
    "resize change",
    "update",
  ],
  ["replace, overwrite, swap, renew", "replace set update", "change load reset retry rotate resize restore"],
  ["rotate, roll, cycle, regenerate", "rotate", "replace set update change reset"],
  ["point, repoint, switch, route", "point switch assign", `add redirect resize move ${EDIT}`],
  ["move, transfer, migrate, reassign, relocate, rehome, shift, evacuate", "move switch assign", "change"],
  [
    "delete, destroy, drop, erase, purge, trash, nuke, uninstall, terminate, release, del, rm",
    "delete",
    "remove cancel clear retire",
  ],
  [
    "remove, unset, clear, revoke, close, deregister",
    "remove delete clear",
    "detach withdraw retire restrict",
  ],
  ["cancel, abort, kill", "cancel", "stop poweroff deactivate"],
  ["start, boot, wake, resume, poweron", "start poweron wake", "enable activate create"],
  ["stop, halt, shutdown, poweroff", "stop shutdown poweroff", "disable cancel"],
  ["restart, reboot, bounce, recycle", "restart reboot", "reset"],
  ["reset", "reset", "rotate"],
  ["enable, activate, arm, reenable, unpause", "enable activate", EDIT],
  ["disable, deactivate, disarm, pause, suspend, mute", "disable deactivate", `stop ${EDIT}`],
  [
    "attach, connect, mount, join, assign, link, bind, plug, put, apply",
    "attach assign add apply",
    "create set load move batch",
  ],
  [
    "detach, disconnect, unmount, unassign, unlink, unplug, eject, leave, untag",
    "detach unassign remove unroute",
    "delete",
  ],
  ["open, allow, permit, whitelist, allowlist, block, deny", "add remove", `restrict ${EDIT}`],
  ["protect, unprotect, lock, unlock, prevent", "change", "restrict"],
  ["send, notify, alert, warn", EDIT, "add create redirect"],
  ["forward", `redirect ${EDIT}`, "add create"],
  ["redirect", "redirect add create", EDIT],
  ["deploy, redeploy, ship, rebuild, push", "deploy redeploy rebuild", `sync ${CREATE}`],
  ["run, execute, exec, trigger, invoke, prune", "run", "create backup batch verify"],
  [
    "check, test, validate, verify, prove, confirm, lint, ping",
    "check validate test verify",
    "get list adapt compare",
  ],
  ["restore, recover", "restore rollback", "rebuild"],
  ["revert, rollback, undo, rewind", "rollback", "rebuild restore"],
  ["clone, copy, duplicate, replicate, mirror, fork", "clone", ""],
  ["expose, publish", "expose", "add create update"],
  ["import, load, reload", "import load sync restore", "create set"],
];

const QUESTION =
  /^(what|which|who|when|where|why|is|are|was|were|did|does|has|have|any|can(?! (i|we|you) )|how (much|many|big|long))\b/;

/** Before one of these words a verb is a noun, as in "deploy history". */
const RECORD_NOUNS = ["history", "queue"];

const PHRASES = VERBS.flatMap(([said, verbs, possibleVerbs]) =>
  said.split(", ").map((phrase) => ({
    words: phrase.split(" "),
    verbs: verbs.split(" "),
    possibleVerbs: possibleVerbs.split(" "),
  })),
);

export const VERB_WORDS = PHRASES.flatMap(({ words }) => words);

/** The first verb decides. A question means a read, and a query with no verb a read or a remedy. */
export function intentOf(words: string[]): QueryIntent {
  if (QUESTION.test(words.join(" ")))
    return { verbs: READ.split(" "), possibleVerbs: ["test", "validate", "verify", "compare"], words: [] };
  for (const [index, word] of words.entries()) {
    const rest = words.slice(index + 1);
    const phrase = PHRASES.find(
      ({ words: [verb, particle] }) => verb === word && (!particle || rest.includes(particle)),
    );
    if (!phrase || RECORD_NOUNS.includes(rest[0] ?? "")) continue;
    // Late in a query, a verb may well be a noun: "output of the last deploy".
    if (words.slice(0, index).filter(searchTerm).length < 3) return phrase;
    return { verbs: [], possibleVerbs: [...phrase.verbs, ...READ.split(" ")], words: [] };
  }
  return { verbs: [], possibleVerbs: `${READ} ${REMEDIES}`.split(" "), words: [] };
}
