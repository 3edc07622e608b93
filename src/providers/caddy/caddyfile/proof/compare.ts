import { isDeepStrictEqual as same } from "node:util";
import { fieldsAt, keysOf, objectsIn, stringsAt } from "../../../../provider-kit/caddy/json.ts";
import { ANY_HOST } from "../../../../provider-kit/caddy/routes.ts";
import { type Server, serversOf } from "../../config/servers.ts";
import { isSameSteps, type Step, stepsFinder } from "./behaviour.ts";
import { accessLogFinder, automationFor, globalSettings, handshakeFor, serverSettings } from "./settings.ts";

/** One way in which two configs differ. `site` is missing for a setting of the whole server or of Caddy. */
export interface Deviation {
  site?: string;
  /** Such as `the handlers of shop.example.com`. */
  subject: string;
}

/** What a config does at one listening address. */
class Listener {
  readonly server: Server | undefined;
  readonly names: Set<string>;
  readonly steps: (name: string) => Step[];
  private readonly accessLogs: (name: string) => unknown[];
  private readonly errorSteps: (name: string) => Step[];

  constructor(
    readonly config: unknown,
    address: string,
  ) {
    this.server = serversOf(config).find(({ listen }) => listen.includes(address));
    const sets = objectsIn(this.server?.fields.routes).filter(({ path }) => path.at(-2) === "match");
    this.names = new Set(
      sets.flatMap(({ fields }) => stringsAt(fields, "host")).map((host) => host.toLowerCase()),
    );
    this.steps = stepsFinder(this.server, "routes");
    this.accessLogs = accessLogFinder(config, this.server);
    this.errorSteps = stepsFinder(this.server, "errors", "routes");
  }

  settingsFor(name: string): Record<string, unknown> {
    const { config, server } = this;
    if (!server || (!this.names.has(name) && this.steps(name).length === 0)) return {};
    return {
      "TLS settings": handshakeFor(config, server, name),
      certificate: automationFor(config, server, name),
      "access log": this.accessLogs(name),
      "error pages": this.errorSteps(name).map(({ key }) => key),
    };
  }
}

/**
 * Lists the differences between `running` and `actual` that `intended` does not ask for. Handlers that `intended`
 * adds are not judged, because a Caddyfile may write and order them in another way.
 */
export function findDeviations(running: unknown, intended: unknown, actual: unknown): Deviation[] {
  const [before, after] = [globalSettings(running), globalSettings(actual)];
  const changed = keysOf(before, after).filter((key) => !same(before[key], after[key]));
  const addressesIn = (config: unknown) => serversOf(config).flatMap(({ listen }) => listen);
  // The first site makes the first server, whose address follows from global options that no config shows yet.
  const isFirstServer = addressesIn(running).length === 0 && addressesIn(intended).length > 0;
  const addresses = new Set(isFirstServer ? [] : [running, actual].flatMap(addressesIn));
  return [
    ...changed.map((key) => ({ subject: `the ${key} settings` })),
    ...[...addresses].flatMap((address) =>
      deviationsAt(
        address,
        new Listener(running, address),
        new Listener(intended, address),
        new Listener(actual, address),
      ),
    ),
  ];
}

function deviationsAt(address: string, running: Listener, intended: Listener, actual: Listener): Deviation[] {
  const deviations = [...new Set([...running.names, ...intended.names, ...actual.names, ANY_HOST])].flatMap(
    (name) => {
      const site = name === ANY_HOST ? address : name;
      const aspect = findChangedAspect(name, running, intended, actual);
      return aspect ? [{ site, subject: `the ${aspect} of ${site}` }] : [];
    },
  );
  const isServerSame =
    !running.server ||
    !actual.server ||
    same(serverSettings(running.config, running.server), serverSettings(actual.config, actual.server));
  return isServerSame ? deviations : [...deviations, { subject: `the server on ${address}` }];
}

/** `encode` may change places with the handlers that pass no body on, since that only compresses their short replies. */
function hasSameOrder(one: Step[], other: Step[]): boolean {
  const isSameWithout = (kinds: RegExp) => {
    const isKept = ({ handler }: Step) => !kinds.test(String(handler.handler));
    return isSameSteps(one.filter(isKept), other.filter(isKept));
  };
  return isSameWithout(/^encode$/) && isSameWithout(/^(static_response|rewrite|authentication)$/);
}

function findChangedAspect(
  name: string,
  running: Listener,
  intended: Listener,
  actual: Listener,
): string | undefined {
  const [old, wanted, found] = [running.steps(name), intended.steps(name), actual.steps(name)];
  const isKnown = (steps: Step[]) => (step: Step) => steps.some(({ key }) => key === step.key);
  const isRight = isSameSteps(old, wanted)
    ? isSameSteps(old, found)
    : hasSameOrder(wanted.filter(isKnown(old)), found.filter(isKnown(old))) || isSameSteps(wanted, found);
  if (!isRight) return "handlers";

  const [expected, settings] = [intended.settingsFor(name), actual.settingsFor(name)];
  const isRemoved =
    (running.names.has(name) && !intended.names.has(name)) || (old.length > 0 && wanted.length === 0);
  if (isRemoved) return undefined;
  // A new site gets the certificate and the log that its block gives it, but must not escape client certificates.
  const isNew = intended.names.has(name) && !running.names.has(name);
  const aspects = isNew ? ["TLS settings"] : keysOf(fieldsAt(expected), fieldsAt(settings));
  return aspects.find((aspect) => !same(expected[aspect], settings[aspect]));
}
