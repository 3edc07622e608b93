import { onTestFinished } from "vitest";
import { type RobotOptions, startRobot } from "./index.ts";

/** A simulator with one server, on which nothing finishes until the test calls `settle`. */
export async function setUp(options: RobotOptions = {}) {
  const robot = await startRobot({ processMs: 60_000, ...options });
  onTestFinished(() => robot.close());
  const server = robot.addServer({ name: "one", server_number: 1 });

  async function send(operation: string, body?: string, headers: Record<string, string> = {}) {
    const [method, path] = operation.split(" ");
    const response = await fetch(robot.url + path, {
      method,
      body,
      headers: {
        authorization: `Basic ${btoa(`${robot.user}:${robot.password}`)}`,
        "content-type": "application/x-www-form-urlencoded",
        ...headers,
      },
    });
    const text = await response.text();
    const json = text ? JSON.parse(text) : undefined;
    return { status: response.status, json, code: json?.error?.code };
  }

  return { robot, server, send };
}
