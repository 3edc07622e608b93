import { stripVTControlCharacters } from "node:util";
import { codeOf } from "../../core/problem.ts";
import type { Reason } from "../../core/result.ts";
import { TunnelFailure } from "../errors.ts";
import type { SshExit } from "./process.ts";

const MAX_QUOTED_LENGTH = 400;

/** Only `network_error` is retried: repeated failed logins can get this machine's address blocked. */
const CAUSES: { said: RegExp; reason: Reason; fix: string }[] = [
  {
    said: /Host key for .* has changed|HOST IDENTIFICATION HAS CHANGED/,
    reason: "credential_rejected",
    fix: "The host's key is not the one in known_hosts. A person must find out why, before replacing it with ssh-keygen -R.",
  },
  {
    said: /Host key verification failed/,
    reason: "credential_missing",
    fix: "The host's key is not in known_hosts. A person must connect once with ssh in a terminal, and check its fingerprint.",
  },
  {
    said: /Permission denied \(|Too many authentication failures/,
    reason: "credential_rejected",
    fix: "Stackhand cannot type a password or a passphrase. Authorize a key on the host. If the key is in an agent, pass SSH_AUTH_SOCK to Stackhand, or set IdentityAgent in ~/.ssh/config.",
  },
  {
    said: /docker: (command )?not found|(command not found|Unknown command): docker/,
    reason: "unsupported",
    fix: "Install the Docker CLI on the host (for Podman: podman-docker), in the PATH of a non-interactive shell.",
  },
  {
    said: /dial unix .*permission denied/i,
    reason: "permission_denied",
    fix: "On the host, add the user to the group docker, which makes that user root there.",
  },
  {
    said: /dial unix |Is the docker daemon running/,
    reason: "network_error",
    fix: "Start the engine on the host, or add its socket's path to the url.",
  },
];

/** ssh ended before its work was done. The message quotes ssh. */
export class SshFailure extends TunnelFailure {
  readonly reason: Reason;
  readonly fix: string;

  constructor(exit: SshExit) {
    super(describeExit(exit));
    const cause = CAUSES.find(({ said }) => said.test(exit.stderr));
    this.reason = exit.error ? "unsupported" : (cause?.reason ?? "network_error");
    this.fix = exit.error
      ? "Install OpenSSH's client, in the PATH that Stackhand is started with."
      : (cause?.fix ?? "Check its url, and that ssh reaches the host from a terminal.");
  }
}

/** The end of stderr as one line. A login banner comes before the error, and may hold control characters. */
function describeExit({ status, stderr, error }: SshExit): string {
  if (error) return `ssh could not be started: ${codeOf(error) ?? error.message}`;
  const lines = stripVTControlCharacters(stderr)
    .trim()
    .split(/\s*\n\s*/);
  const said = lines
    .slice(-3)
    .join(" ")
    .replace(/\p{Cc}/gu, " ");
  return (
    said.slice(-MAX_QUOTED_LENGTH) || `ssh ended with ${status === null ? "a signal" : `status ${status}`}`
  );
}
