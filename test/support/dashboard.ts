import { CSRF_HEADER } from "../../src/dashboard/contract.ts";
import { send } from "./gateway.ts";

/** Signs in without a browser. `request` then takes a path below `/api/`. */
export async function signIn({ url, store }, headers = {}) {
  const token = await store.signIns.newLink();
  const reply = await send(`${url}/api/session`, { body: { token }, headers });
  const [setCookie] = reply.headers["set-cookie"];
  const credentials = { cookie: setCookie.split(";")[0], [CSRF_HEADER]: reply.json.csrf };
  const request = (method, path, body) => send(`${url}/api/${path}`, { method, body, headers: credentials });
  return {
    token,
    setCookie,
    credentials,
    request,
    load: async (path) => (await request("GET", `dashboard/${path}`)).json,
    call: async (tool, args) => (await request("POST", "dashboard/call", { tool, args })).json,
  };
}
