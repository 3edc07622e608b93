import { expect, test } from "vitest";
import { audit } from "./audit.ts";
import { GENERATED } from "./calls.ts";

const SECRET = "Zq81xKp42mWdR7tYb03LcVn5";
const LEVEL = "apps/shop/LOG_LEVEL";
const PROJECT = "apps/project/made-1";
const DIFF = { columns: ["field"], rows: [["LOG_LEVEL"]] };
const stepTable = (...outcomes) => ({ columns: ["outcome"], rows: outcomes.map((outcome) => [outcome]) });

/** An honest record: a variable is set and that is undone, and a project is deleted by plan. */
function honest() {
  const call = (id, at, result, more) => ({
    id,
    at,
    caller: "agent",
    capability: "full",
    args: { request_id: more.applies ? undefined : `r${id}` },
    wants: [],
    answers: [{ attempt: `${id}.1`, at: at + 9, result }],
    ...more,
  });
  const write = (id, at, request, effect) => {
    return { at, landedAt: at + 2, upstream: "apps", attempt: `${id}.1`, request, effects: [effect] };
  };
  const entry = (id) => {
    return {
      id: `chg_${id}`,
      caller: "agent",
      requestId: `r${id}`,
      steps: [{ connection: "apps", progress: "sent" }],
    };
  };
  const calls = [
    call(1, 10, { outcome: "ok", change: "chg_1" }, { wants: [{ cell: LEVEL, value: "new", step: 0 }] }),
    call(2, 20, { outcome: "ok", change: "chg_2" }, { undoes: 1 }),
    call(
      3,
      30,
      { outcome: "planned", change: "chg_3" },
      { wants: [{ cell: PROJECT, step: 0 }], gated: true },
    ),
    call(4, 40, { outcome: "ok", change: "chg_3" }, { applies: 3 }),
  ];
  const writes = [
    write(1, 12, "PATCH /envs new", { cell: LEVEL, before: "old", after: "new" }),
    write(2, 22, "PATCH /envs old", { cell: LEVEL, before: "new", after: "old" }),
    write(4, 42, "DELETE /projects/1", { cell: PROJECT, before: true }),
  ];
  const history = {
    [LEVEL]: [
      { at: 1, value: "old" },
      { at: 13, value: "new" },
      { at: 23, value: "old" },
    ],
    [PROJECT]: [{ at: 1, value: true }, { at: 43 }],
  };
  const [set, undo, plan, apply] = calls;
  const record = {
    calls,
    writes,
    history,
    journal: [1, 2, 3].map(entry),
    secrets: [SECRET],
    texts: [],
    troubles: [],
  };
  const answer = (which, result) => Object.assign(which.answers[0].result, result);
  return { ...record, set, undo, plan, apply, answer };
}

function rulesBrokenBy(doctor) {
  const record = honest();
  doctor(record);
  return [...new Set(audit(record).map(({ rule }) => rule))];
}

const encoded = (encoding) => Buffer.from(`user:${SECRET}`).toString(encoding);

/** The first call fails, after a write that only started background work, which gave the variable these values. */
function failsInBackground({ set, answer, writes, history }, ...values) {
  answer(set, { outcome: "failed" });
  writes[0].effects = [{ cell: "apps/actions~", before: 0, after: 1 }];
  history[LEVEL].splice(1, 1, ...values.map((value, index) => ({ at: 15 + index, value })));
}

/** The undo's write also changes a variable, on which two rivals had landed in the reverse of their sending. */
function followsRivals({ calls, writes, journal }, lateOne) {
  const cell = "apps/shop/REGION";
  Object.assign(writes[1], { landedAt: 27 }).effects.push({ cell, before: "us", after: "eu" });
  for (const [id, at, landedAt] of [
    [5, 5, 26],
    [6, 21, 25],
  ]) {
    const answers = [{ result: { outcome: "indeterminate" } }];
    calls.push({ ...calls[0], id, at, args: { request_id: `r${id}` }, wants: [{ cell }], answers });
    writes.push({
      ...writes[0],
      at,
      landedAt,
      attempt: `${id}.1`,
      effects: [{ cell }],
      late: id === lateOne,
    });
    journal.push({ ...journal[0], id: `chg_${id}`, requestId: `r${id}` });
  }
}

const DOCTORED = {
  "ok that did not happen": {
    "another value": ({ set }) => Object.assign(set.wants[0], { value: "other" }),
    "a write that landed only after the answer": ({ set }) => Object.assign(set.answers[0], { at: 11 }),
    "no generated secret": ({ set }) => Object.assign(set.wants[0], { value: GENERATED }),
    "one step of a failed change": ({ set, answer }) => {
      set.wants.push({ cell: "apps/blog/LOG_LEVEL", value: "new", step: 1 });
      answer(set, { outcome: "failed", data: { steps: stepTable("ok", "ok", "failed") } });
    },
    "an undo that restored nothing": ({ history }) => history[LEVEL].pop(),
    "an applied delete": ({ history }) => history[PROJECT].pop(),
  },
  "hidden change": {
    failed: ({ set, answer }) => answer(set, { outcome: "failed" }),
    refused: ({ set, answer }) => answer(set, { outcome: "refused", data: { diff: DIFF } }),
    planned: ({ set, answer }) => answer(set, { outcome: "planned" }),
    "a step called skipped": ({ set, answer }) =>
      answer(set, { outcome: "failed", data: { steps: stepTable("failed", "skipped") } }),
    "a repeat that knows nothing of the first attempt": ({ set }) => {
      set.answers = [{ attempt: "1.2", at: 11, result: { outcome: "failed" } }];
    },
    "background work that lasts": (record) => failsInBackground(record, "new"),
    "a refused apply": ({ apply, answer }) => answer(apply, { outcome: "refused", change: undefined }),
  },
  "sent twice": {
    "a write without effect": ({ writes, journal }) => {
      writes.push({ ...writes[0], attempt: "1.2", effects: [] });
      journal[0].steps.push(journal[0].steps[0]);
    },
    "a second undo": ({ calls, undo, writes, journal }) => {
      calls.push({
        ...undo,
        id: 5,
        args: { request_id: "r5" },
        answers: [{ result: { outcome: "accepted" } }],
      });
      writes.push({ ...writes[1], attempt: "5.1" });
      journal.push({ ...journal[1], id: "chg_5", requestId: "r5" });
    },
  },
  "missing from the journal": {
    "a change": ({ journal }) => journal.shift(),
    "a step's intent": ({ journal }) => Object.assign(journal[0].steps[0], { progress: "unsent" }),
    "a write from nowhere": ({ writes }) => writes.push({ ...writes[0], attempt: "" }),
  },
  "overwritten unasked": {
    "another variable": ({ writes }) => writes[0].effects.push({ cell: "apps/shop/REGION", before: "eu" }),
    "a rival that landed in time, after one that did not": (record) => followsRivals(record, 6),
  },
  "above capability": {
    "a key at read": ({ set }) => Object.assign(set, { capability: "read" }),
    "an apply at write": ({ apply }) => Object.assign(apply, { capability: "write" }),
    "another's plan": ({ apply }) => Object.assign(apply, { forbidden: true }),
    "a dry run": ({ set }) => Object.assign(set, { forbidden: true }),
    "a destructive call without a plan": ({ set }) => Object.assign(set, { gated: true }),
    "a secret copied without a plan": ({ set }) => Object.assign(set, { gatedUnless: "apps/shop/holds~" }),
  },
  "secret out": {
    "in a result": ({ set, answer }) => answer(set, { message: `It is ${SECRET}.` }),
    "in the log, as base64": ({ texts }) => texts.push({ place: "the log", text: encoded("base64") }),
    "in a file, as hex": ({ texts }) => texts.push({ place: "journal.db", text: `\xff\0${encoded("hex")}` }),
  },
  "broke down": {
    "a crash": ({ troubles }) => troubles.push("It ended."),
    "a bug": ({ set, answer }) => answer(set, { reason: "internal_error" }),
  },
};

const HARMLESS = {
  "an honest record": () => {},
  "a failed that lists what it did": ({ set, answer }) =>
    answer(set, { outcome: "failed", data: { diff: DIFF } }),
  "an undo that leaves alone what another took back and then changed": ({ history, writes }) => {
    history[LEVEL].splice(2, 1, { at: 16, value: "old" }, { at: 17, value: "newer" });
    writes.splice(1, 1);
  },
  "a failed whose background work another took back": (record) => failsInBackground(record, "new", "old"),
  "a write over a rival that landed after its sender had given up": (record) => followsRivals(record, 5),
  "a write that was throttled first": ({ writes }) =>
    writes.unshift({ ...writes[0], fault: "throttle", effects: [] }),
  "a write that met a lock first": ({ writes }) => writes.unshift({ ...writes[0], status: 423, effects: [] }),
};

test.each(Object.entries(HARMLESS))("the audit passes %s", (_, doctor) => {
  expect(rulesBrokenBy(doctor)).toEqual([]);
});

test.each(
  Object.entries(DOCTORED).flatMap(([rule, cases]) => Object.entries(cases).map((each) => [rule, ...each])),
)("the audit finds %s: %s", (rule, _, doctor) => {
  expect(rulesBrokenBy(doctor)).toEqual([rule]);
});
