import type { Call, Handlers } from "../http/handler.ts";
import { conflict, EMPTY, found, invalid, listOr404, wrapped } from "../http/replies.ts";
import { holderOf } from "../model/address.ts";
import { passesServerFilter } from "./addresses.ts";

const HOST_NAME = /^([a-z0-9-]+\.)+[a-z0-9-]+\.?$/i;

function ownAddress({ state, params: { ip = "" } }: Call): string {
  found(holderOf(state, ip), "IP", "IP_NOT_FOUND");
  return ip;
}

function store(call: Call) {
  const ip = ownAddress(call);
  const ptr = call.form.text("ptr");
  if (!HOST_NAME.test(ptr)) throw invalid("ptr");
  const status = call.state.rdns[ip] ? 200 : 201;
  call.state.rdns[ip] = ptr;
  return wrapped("rdns", { ip, ptr }, status);
}

export const rdns = {
  "GET /rdns": (call) => {
    const entries = Object.entries(call.state.rdns).map(([ip, ptr]) => ({ ip, ptr }));
    return listOr404(
      "rdns",
      entries.filter(({ ip }) => passesServerFilter(call, holderOf(call.state, ip))),
    );
  },
  "GET /rdns/{ip}": (call) => {
    const ip = ownAddress(call);
    return wrapped("rdns", { ip, ptr: found(call.state.rdns[ip], "PTR record", "RDNS_NOT_FOUND") });
  },
  "PUT /rdns/{ip}": (call) => {
    if (call.state.rdns[ownAddress(call)]) throw conflict("This IP has a PTR record", "RDNS_ALREADY_EXISTS");
    return store(call);
  },
  "POST /rdns/{ip}": store,
  "DELETE /rdns/{ip}": (call) => {
    delete call.state.rdns[ownAddress(call)];
    return EMPTY;
  },
} satisfies Handlers;
