import type { Call, Handlers } from "../http/handler.ts";
import { conflict, EMPTY, found, invalid, listOr404, wrapEach, wrapped } from "../http/replies.ts";
import { addKey, inspectKey, type Key } from "../model/key.ts";

function findKey({ state }: Call, fingerprint: string | undefined): Key | undefined {
  return state.keys.find((key) => key.fingerprint === fingerprint);
}

function keyOf(call: Call): Key {
  return found(findKey(call, call.params.fingerprint), "key");
}

/** Only fingerprints of stored keys are taken. */
export function authorizedKeys(call: Call): Key[] {
  return call.form.list("authorized_key").map((fingerprint) => {
    const key = findKey(call, fingerprint);
    if (!key) throw invalid("authorized_key");
    return key;
  });
}

export function keyReferences(rows: Key[]): unknown[] {
  return wrapEach(
    "key",
    rows.map(({ name, fingerprint, type, size }) => ({ name, fingerprint, type, size })),
  );
}

export const keys = {
  "GET /key": ({ state }) => listOr404("key", state.keys),
  "POST /key": (call) => {
    const data = call.form.text("data");
    const facts = inspectKey(data);
    if (!facts) throw invalid("data");
    if (findKey(call, facts.fingerprint)) throw conflict("This key is stored already", "KEY_ALREADY_EXISTS");
    return wrapped("key", addKey(call.world, { name: call.form.text("name"), data }), 201);
  },
  "GET /key/{fingerprint}": (call) => wrapped("key", keyOf(call)),
  "POST /key/{fingerprint}": (call) =>
    wrapped("key", Object.assign(keyOf(call), { name: call.form.text("name") })),
  "DELETE /key/{fingerprint}": (call) => {
    call.state.keys.splice(call.state.keys.indexOf(keyOf(call)), 1);
    return EMPTY;
  },
} satisfies Handlers;
