// Loaded into the gateway under test. It copies one header from each incoming request to the provider requests that
// this causes, so that the simulators know whose each write is without asking Stackhand.
import { AsyncLocalStorage } from "node:async_hooks";
import { ChildProcess } from "node:child_process";
import http from "node:http";

const HEADER = "x-chaos-attempt";
const attempt = new AsyncLocalStorage();

const { emit } = http.Server.prototype;
http.Server.prototype.emit = function (event, ...args) {
  const proceed = () => emit.call(this, event, ...args);
  return event === "request" ? attempt.run(args[0].headers[HEADER], proceed) : proceed();
};

const { request } = http;
http.request = (options, ...rest) =>
  request({ ...options, headers: { ...options.headers, [HEADER]: attempt.getStore() ?? "" } }, ...rest);

// The only program that the gateway writes to is relay.mjs, which takes the attempt from the start of each line.
const { spawn } = ChildProcess.prototype;
ChildProcess.prototype.spawn = function (options) {
  const result = spawn.call(this, options);
  const write = this.stdin?.write.bind(this.stdin);
  if (write) this.stdin.write = (line, ...rest) => write(`${attempt.getStore() ?? ""} ${line}`, ...rest);
  return result;
};
