import { z } from "zod";
import { runCommand } from "../../coolify/host/shell.ts";
import { encodeOutput, ok, parseBody, type Routes } from "../http/handler.ts";
import { getContainer } from "../model/containers.ts";
import { emitFor } from "../model/events.ts";
import { notFound } from "../model/lifecycle.ts";
import { Refusal } from "../model/refusal.ts";
import type { Container, Exec, ExecResult, World } from "../model/world.ts";

const flag = z.boolean().default(false);
const createRequest = z.object({
  Cmd: z.array(z.string()).nullish(),
  Env: z.array(z.string()).nullish(),
  Tty: flag,
  AttachStdout: flag,
  AttachStderr: flag,
});
const startRequest = z.object({ Detach: flag, Tty: flag });

function getExec({ execs }: World, id: string): Exec {
  const exec = execs.get(id);
  if (!exec) throw new Refusal(404, `No such exec instance: ${id}`);
  return exec;
}

function requireProcess({ id, status }: Container, name: string): void {
  if (status === "paused")
    throw new Refusal(409, `Container ${name} is paused, unpause the container before exec`);
  if (status === "restarting")
    throw new Refusal(409, `Container ${id} is restarting, wait until the container is running`);
  if (status !== "running") throw new Refusal(409, `Container ${id} is not running`);
}

function parseVariables(variables: string[] | null | undefined): Record<string, string> {
  return Object.fromEntries((variables ?? []).map((variable) => variable.split(/=(.*)/s)));
}

/** The shell has the container's variables and no files, and writes everything to standard output. */
function runInShell({ container, command, env: added }: Exec): ExecResult {
  const nothing = () => undefined;
  const env = { ...parseVariables(container.config.Env), ...added };
  const context = { env, pathType: nothing, readFile: nothing, writeFile: nothing, connect: nothing };
  const { code, output } = runCommand({ start: () => ({ log: [] }), commands: {} }, context, command);
  const [executable = ""] = command;
  if (code !== 127 || /\b(ba)?sh$/.test(executable)) return { code, stdout: output };
  return { code: 126, stdout: `OCI runtime exec failed: exec failed: ${notFound(executable)}\r\n` };
}

export const execRoutes: Routes = {
  "POST /containers/{name}/exec"({ world, name, body }) {
    const {
      Cmd: command,
      Env: variables,
      Tty: tty,
      AttachStdout: stdout,
      AttachStderr: stderr,
    } = parseBody(createRequest, body);
    if (!command?.length) throw new Refusal(400, "No exec command specified");
    const container = getContainer(world, name);
    requireProcess(container, name);
    const id = world.random.hex(64);
    const streams = { stdout, stderr };
    const env = parseVariables(variables);
    world.execs.set(id, { id, container, command, env, tty, streams, isRunning: false, exitCode: null });
    emitFor(world, container, `exec_create: ${command.join(" ")}`, { execID: id });
    return { status: 201, body: { Id: id } };
  },

  /** A command that cannot start is reported in the output, with status 200. */
  async "POST /exec/{name}/start"({ world, name, body }) {
    const exec = getExec(world, name);
    const { Detach, Tty } = parseBody(startRequest, body);
    const { container, command, streams } = exec;
    const reply = ({ stdout = "", stderr = "" }: Partial<ExecResult>) => {
      const pieces = [
        { stream: "stdout", text: stdout } as const,
        { stream: "stderr", text: stderr } as const,
      ];
      const sent = pieces.filter(({ stream, text }) => text && streams[stream] && !Detach);
      return {
        ...ok(encodeOutput(sent, Tty)),
        headers: { "content-type": "application/vnd.docker.raw-stream" },
      };
    };
    requireProcess(container, container.name);
    if (exec.exitCode !== null) return reply({ stdout: `Error: Exec command ${name} has already run\r\n` });

    exec.isRunning = true;
    emitFor(world, container, `exec_start: ${command.join(" ")}`, { execID: name });
    const result = (await container.behaviour.exec?.(command, exec.env)) ?? runInShell(exec);
    exec.isRunning = false;
    exec.exitCode = result.code;
    emitFor(world, container, "exec_die", { execID: name, exitCode: `${result.code}` });
    return reply(result);
  },

  "GET /exec/{name}/json"({ world, name }) {
    const { id, container, command, tty, isRunning, exitCode } = getExec(world, name);
    const ProcessConfig = { tty, entrypoint: command[0], arguments: command.slice(1), privileged: false };
    return ok({ ID: id, Running: isRunning, ExitCode: exitCode, ProcessConfig, ContainerID: container.id });
  },
};
