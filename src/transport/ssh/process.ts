import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { Socket } from "node:net";
import type { Environment, SshTarget } from "../../config/types.ts";

/** An unused ssh is ended after this long. */
export const IDLE_TIMEOUT_MS = 60_000;
const MAX_STDERR_LENGTH = 4096;
const HAS_GROUPS = process.platform !== "win32";

/** The variables that ssh needs to find its files, its agent and a `ProxyCommand`. None holds a token. */
const INHERITED_VARIABLES =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|SSH_(AUTH_SOCK|SK_PROVIDER)|KRB5CCNAME|XDG_\w+|AWS_(PROFILE|REGION)|SystemRoot|SystemDrive|ProgramData|PATHEXT|USERPROFILE|USERNAME|APPDATA|TEMP)$/i;

/** These override the user's ssh config, which may be meant for a person at a terminal. */
const OPTIONS = [
  "BatchMode=yes",
  "RequestTTY=no",
  "RemoteCommand=none",
  "ClearAllForwardings=yes",
  "ForwardAgent=no",
  "ForwardX11=no",
  // Ending a master would cut off every session that shares it, the user's own too. An existing one is still used.
  "ControlMaster=no",
  // If Stackhand is killed, nothing else ends an ssh whose host has stopped answering.
  "ConnectTimeout=30",
  "ServerAliveInterval=15",
];

/** How ssh ended. `status` is the remote command's, 255 for a failure of ssh itself, and null after a signal. */
export interface SshExit {
  status: number | null;
  stderr: string;
  /** Set if ssh could not be started. */
  error?: Error;
}

/** One run of the user's `ssh`, with a command on the other machine. */
export class SshProcess {
  readonly child: ChildProcessWithoutNullStreams;
  readonly exited: Promise<SshExit>;

  constructor(target: SshTarget, command: string[], env: Environment) {
    const inherited = Object.entries(env).filter(([name]) => INHERITED_VARIABLES.test(name));
    this.child = spawn("ssh", sshArguments(target, command), {
      // BatchMode does not reach the ssh of a ProxyJump. Without a terminal and an askpass program, that cannot prompt.
      env: { ...Object.fromEntries(inherited), SSH_ASKPASS_REQUIRE: "never" },
      detached: HAS_GROUPS,
      windowsHide: true,
    });
    let stderr = "";
    this.child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-MAX_STDERR_LENGTH);
    });
    // A broken pipe means that ssh has ended, and `exited` says why.
    this.child.stdin.on("error", () => {});
    this.exited = new Promise((resolve) => {
      this.child.on("error", (error) => resolve({ status: null, stderr, error }));
      this.child.on("close", (status) => resolve({ status, stderr }));
    });
  }

  /** Sets whether ssh and its pipes keep Stackhand's process alive. */
  setReferenced(isReferenced: boolean): void {
    const { child } = this;
    const pipes = [child.stdin, child.stdout, child.stderr].filter((pipe) => pipe instanceof Socket);
    for (const handle of [child, ...pipes]) handle[isReferenced ? "ref" : "unref"]();
  }

  end(): void {
    const { pid, stdin, stdout, exitCode, signalCode } = this.child;
    const isConnecting = !stdout.readableDidRead && exitCode === null && signalCode === null;
    // A ProxyCommand or ProxyJump that is still connecting does not notice that ssh has ended.
    if (HAS_GROUPS && isConnecting && pid !== undefined) endGroup(pid);
    else this.child.kill();
    stdin.destroy();
    this.setReferenced(false);
  }
}

function endGroup(pid: number): void {
  try {
    process.kill(-pid);
  } catch {
    // The process group has already exited.
  }
}

function sshArguments({ user, host, port }: SshTarget, command: string[]): string[] {
  return [
    ...OPTIONS.flatMap((option) => ["-o", option]),
    ...(user ? ["-l", user] : []),
    ...(port ? ["-p", port] : []),
    "--",
    host,
    command.map(quoteForShell).join(" "),
  ];
}

/**
 * ssh hands its command to the login shell as one text. A backslash is quoted outside of single quotes, because fish
 * reads it as an escape inside them. Plain words stay bare, so that a forced command can compare them.
 */
export function quoteForShell(word: string): string {
  return /^[\w./:@+-]+$/.test(word) ? word : `'${word.replace(/['\\]/g, "'\\$&'")}'`;
}
