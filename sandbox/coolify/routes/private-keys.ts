import { fromBase64, readBody } from "../http/input.ts";
import { findPrivateKey } from "../http/lookup.ts";
import { hide } from "../http/present.ts";
import { created, ok, refuse } from "../http/replies.ts";
import { type Call, type Route, read, write } from "../http/route.ts";
import { noText, save } from "../model/columns.ts";
import { addPrivateKey, keyColumns, looksLikePrivateKey, type PrivateKey } from "../model/private-key.ts";

const find = (call: Call) => findPrivateKey(call, call.params.uuid);
const present = ({ view }: Call, key: PrivateKey) => hide(key, view, ["private_key"]);

/** The key, plain or in base64, is needed even to rename. */
function readKey(call: Call, self?: PrivateKey) {
  const { private_key = "", ...labels } = readBody(call, {
    fields: { name: "", description: noText, private_key: "" },
    required: ["private_key"],
  });
  const text = fromBase64(private_key) ?? private_key;
  if (!looksLikePrivateKey(text)) refuse(422, "Invalid private key.");
  const columns = keyColumns(text);
  if (call.state.privateKeys.some((other) => other !== self && other.fingerprint === columns.fingerprint)) {
    refuse(422, "Private key already exists.");
  }
  return { ...labels, ...columns };
}

function destroy(call: Call) {
  const { state } = call;
  const key = find(call);
  if (
    [...state.servers, ...state.applications, ...state.githubApps].some(
      (row) => row.private_key_id === key.id,
    )
  ) {
    refuse(422, "Private Key is in use and cannot be deleted.");
  }
  state.privateKeys = state.privateKeys.filter((row) => row !== key);
  return ok({ message: "Private Key deleted." });
}

export const privateKeyRoutes: Route[] = [
  read("/security/keys", (call) => ok(call.state.privateKeys.map((key) => present(call, key)))),
  read("/security/keys/{uuid}", (call) => ok(present(call, find(call)))),
  write("POST", "/security/keys", (call) =>
    created({ uuid: addPrivateKey(call, { name: `key-${call.random.id(8)}`, ...readKey(call) }).uuid }),
  ),
  write("PATCH", "/security/keys/{uuid}", (call) => {
    const key = find(call);
    return created({ uuid: save(call, key, readKey(call, key)).uuid });
  }),
  write("DELETE", "/security/keys/{uuid}", destroy),
];
