import { isIPv4 } from "node:net";
import type { ConfigError, Connection } from "./types.ts";

type DockerAddress = Pick<Connection, "url" | "socketPath" | "ssh" | "certPath">;
type Refuse = (problem: string) => ConfigError;

const SSH =
  /^ssh:\/\/(?:(?<user>[^/]*)@)?(?<host>\[[^\]]*\]|[^/:]*)(?::(?<port>[^/]*))?(?<socket>\/.*?)?\/*$/is;
/** A leading dash would be an option, and `ProxyCommand` hands the user and the host to a shell. */
const SSH_USER = /^\w[\w.@+-]*$/;
const SSH_HOST = /^(\w[\w.-]*|\[[\da-f:.]+\])$/i;
const SSH_SOCKET = /^[\w./@+-]+$/;

/** Parses an address as `DOCKER_HOST` takes it. `certPath` is the folder of the client certificates, if any. */
export function parseDockerAddress(
  text: string,
  certPath: string | undefined,
  refuse: Refuse,
): DockerAddress {
  if (/^(tcp|https?):\/\//i.test(text)) return parseTcp(text, certPath, refuse);
  if (!/^(unix|npipe|ssh):\/\//i.test(text))
    throw refuse("must start with unix://, ssh:// or tcp://, as in unix:///var/run/docker.sock.");
  if (certPath) throw refuse("takes no client certificates: only tcp:// does. Remove their setting.");
  if (/^ssh:/i.test(text)) return parseSsh(text, refuse);

  const socketPath = /^\w+:\/\/(\/[^\p{Cc}]+)$/u.exec(text)?.[1];
  if (!socketPath) throw refuse("needs the socket's absolute path, as in unix:///var/run/docker.sock.");
  return { url: "http://localhost", socketPath };
}

function parseTcp(text: string, certPath: string | undefined, refuse: Refuse): DockerAddress {
  const [, scheme = "", authority = ""] = /^(\w+):\/\/([\w.:[\]-]+)\/*$/.exec(text) ?? [];
  const isTcp = /^tcp$/i.test(scheme);
  const isSecure = isTcp ? certPath !== undefined : /^https$/i.test(scheme);
  const [protocol, defaultPort] = isSecure ? ["https", ":2376"] : ["http", ":2375"];
  const url = `${protocol}://${authority}${isTcp && !/:\d+$/.test(authority) ? defaultPort : ""}`;
  if (!authority || !URL.canParse(url))
    throw refuse("is not a valid address. Give only a host and a port, as in tcp://example.com:2376.");

  const { origin, hostname } = new URL(url);
  if (isSecure) return { url: origin, certPath };
  if (certPath) throw refuse("starts with http://, which cannot use client certificates. Write tcp://.");
  const isLoopback = isIPv4(hostname) ? hostname.startsWith("127.") : /^(localhost|\[::1\])$/.test(hostname);
  if (isLoopback) return { url: origin };
  throw refuse(
    'would reach another machine without TLS, where anyone on the network could act as root. Use ssh://user@host, or name the folder of the client certificates with "certPath" or STACKHAND_DOCKER_CERT_PATH.',
  );
}

function parseSsh(text: string, refuse: Refuse): DockerAddress {
  const { user, host = "", port, socket: path = "" } = SSH.exec(text)?.groups ?? {};
  if (user?.includes(":")) throw refuse("holds a password. Remove it, and let ssh sign in with a key.");
  const socket = path === "/" ? "" : path;
  const url = `ssh://${user ? `${user}@` : ""}${host}${port ? `:${port}` : ""}${socket}`;
  const isValid =
    SSH_HOST.test(host) &&
    (user === undefined || SSH_USER.test(user)) &&
    (port === undefined || /^[1-9]\d*$/.test(port)) &&
    (socket === "" || SSH_SOCKET.test(socket)) &&
    URL.canParse(url);
  if (!isValid) {
    throw refuse(
      "is not a valid address. Write ssh://user@host, then :port and the socket's path if needed. Put an unusual name into ~/.ssh/config, and use its alias.",
    );
  }
  const command = ["docker", ...(socket ? ["--host", `unix://${socket}`] : []), "system", "dial-stdio"];
  return { url, ssh: { user, host: host.replace(/^\[|\]$/g, ""), port, command, pingPath: "/_ping" } };
}
