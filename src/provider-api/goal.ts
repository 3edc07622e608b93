import * as z from "zod";

// These shapes are stored in the journal. A new key must be optional.

const site = z.object({
  domain: z.string(),
  host: z.string(),
  port: z.number(),
  tls: z.boolean(),
  path: z.string(),
  /** The status that it answered with. */
  status: z.number(),
});
export type AnsweringSite = z.output<typeof site>;

/** What worked on a machine before it was stopped works again. */
const services = z.object({
  what: z.literal("services"),
  machine: z.string(),
  sites: z.array(site),
  /** The refs of the resources whose status has to tell, since no request does. */
  witnesses: z.array(z.string()),
  /** What a person calls the things that those stand for. */
  names: z.array(z.string()).optional(),
});
export type ServicesGoal = z.output<typeof services>;

/** Only some networks can reach a TCP port. */
const access = z.object({
  what: z.literal("access"),
  port: z.number(),
  /** No other network may reach it on any of the machines. */
  allowed: z.array(z.string()),
  /** By ref, each with the networks that must reach it. */
  machines: z.record(z.string(), z.array(z.string())),
  /** The machines that no connected firewall covers. With `isPublic`, the goal is not known to be met. */
  uncovered: z.array(z.object({ source: z.string(), message: z.string(), isPublic: z.boolean() })),
});
export type AccessGoal = z.output<typeof access>;

export const goal = z.discriminatedUnion("what", [services, access]);

/** A state of several resources, on any connections, that a change is meant to bring about. */
export type Goal = z.output<typeof goal>;
