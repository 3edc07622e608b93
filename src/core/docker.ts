/** The flags of `docker run` and `docker exec` that take no value. */
const SWITCH =
  /^(-[dPitq]+|--(detach|init|interactive|no-healthcheck|oom-kill-disable|privileged|publish-all|quiet|read-only|rm|sig-proxy|tty|use-api-socket))$/;
/** Docker's global flags that take no value. */
const GLOBAL_SWITCH = /^(-D|--debug|--tls|--tlsverify|--remote)$/;

export interface DockerFlag {
  name: string;
  value?: string;
}

/** A command line that starts a server in a container. */
export interface DockerLaunch {
  /** The program and its global flags. */
  client: string[];
  verb: "run" | "exec";
  /** Where the verb's flags start in the command line. */
  flagsAt: number;
  flags: DockerFlag[];
  /** The image or the container. The arguments after it go to the server. */
  subject: string | undefined;
}

export function isDockerClient([program = ""]: readonly string[]): boolean {
  return /(^|[/\\])(docker|podman)(\.exe)?$/.test(program);
}

export function dockerLaunchOf(argv: readonly string[]): DockerLaunch | undefined {
  if (!isDockerClient(argv)) return undefined;
  const { end } = readFlags(argv, 1, GLOBAL_SWITCH);
  const verbAt = argv[end] === "container" ? end + 1 : end;
  const verb = argv[verbAt];
  if (verb !== "run" && verb !== "exec") return undefined;
  const own = readFlags(argv, verbAt + 1, SWITCH);
  return { client: argv.slice(0, end), verb, flagsAt: verbAt + 1, flags: own.flags, subject: argv[own.end] };
}

function readFlags(argv: readonly string[], from: number, switches: RegExp) {
  const flags: DockerFlag[] = [];
  let end = from;
  for (let word = argv[end]; word?.startsWith("-"); word = argv[++end]) {
    const [, name, value] = /^(--[^=]+)=(.*)$/s.exec(word) ?? /^(-\w)=?(.+)$/s.exec(word) ?? [];
    if (switches.test(word)) flags.push({ name: word });
    else if (name) flags.push({ name, value });
    else flags.push({ name: word, value: argv[++end] });
  }
  return { flags, end };
}
