import { type Call, type Handler, type Handlers, serverOf } from "../http/handler.ts";
import { conflict, EMPTY, invalid, missing, wrapped } from "../http/replies.ts";
import type { Address } from "../model/address.ts";
import { isDate, isoDate } from "../model/dates.ts";
import { type Server, serverIds } from "../model/server.ts";
import { ipOf, subnetOf } from "./addresses.ts";

interface Contract {
  cancellation_date: string | null;
}

const REASONS = ["Moving to another server", "Too expensive", "No longer needed"];

function today({ world }: Call): string {
  return isoDate(world.jobs.now);
}

/** The row stays even after `now`, so that a client can read the cancellation back. */
export function cancel(call: Call, contract: Contract): void {
  const wanted = call.form.text("cancellation_date");
  const date = wanted === "now" ? today(call) : wanted;
  if (!isDate(date) || date < today(call)) throw invalid("cancellation_date");
  if (contract.cancellation_date) throw conflict("It has been cancelled before");
  contract.cancellation_date = date;
}

function withdraw(call: Call, contract: Contract): void {
  if (!contract.cancellation_date) throw conflict("There is no cancellation to withdraw");
  if (contract.cancellation_date <= today(call)) throw conflict("The cancellation has taken effect");
  contract.cancellation_date = null;
}

function serverCancellation(call: Call, server: Server) {
  const cancelled = server.cancellation_date !== null;
  return wrapped("cancellation", {
    ...serverIds(server),
    server_name: server.server_name,
    earliest_cancellation_date: today(call),
    cancelled,
    reservation_possible: server.reservation_possible,
    reserved: server.reserved,
    cancellation_date: server.cancellation_date,
    cancellation_reason: cancelled ? server.cancellation_reason : REASONS,
  });
}

function addressCancellation(kind: "ip" | "subnet", change?: (call: Call, row: Address) => void): Handler {
  return (call) => {
    const row = kind === "ip" ? ipOf(call) : subnetOf(call, "IP_NOT_FOUND");
    if (!row.cancellable) throw conflict("This address ends only with its server");
    change?.(call, row);
    return wrapped("cancellation", {
      ip: row.ip,
      ...(kind === "subnet" && { mask: String(row.mask) }),
      server_number: row.server.server_number,
      earliest_cancellation_date: today(call),
      cancelled: row.cancellation_date !== null,
      [call.state.settings.cancellationDateKey]: row.cancellation_date,
    });
  };
}

export const cancellations = {
  "GET /server/{n}/cancellation": (call) => serverCancellation(call, serverOf(call)),
  "POST /server/{n}/cancellation": (call) => {
    const server = serverOf(call);
    const reserve = call.form.flag("reserve_location");
    if (server.reservation_possible && reserve === undefined) throw missing("reserve_location");
    if (!server.reservation_possible && reserve) {
      throw conflict("This location cannot be reserved", "SERVER_CANCELLATION_RESERVE_LOCATION_FALSE_ONLY");
    }
    cancel(call, server);
    server.reserved = reserve ?? false;
    server.cancellation_reason = call.form.optional("cancellation_reason") ?? null;
    return serverCancellation(call, server);
  },
  "DELETE /server/{n}/cancellation": (call) => {
    const server = serverOf(call);
    withdraw(call, server);
    server.reserved = false;
    server.cancellation_reason = null;
    return EMPTY;
  },
  "GET /ip/{ip}/cancellation": addressCancellation("ip"),
  "POST /ip/{ip}/cancellation": addressCancellation("ip", cancel),
  "DELETE /ip/{ip}/cancellation": addressCancellation("ip", withdraw),
  "GET /subnet/{net}/cancellation": addressCancellation("subnet"),
  "POST /subnet/{net}/cancellation": addressCancellation("subnet", cancel),
  "DELETE /subnet/{net}/cancellation": addressCancellation("subnet", withdraw),
} satisfies Handlers;
