// Stands in for ssh, by the settings in ~/ssh.json: it prints `stdout` and `stderr`, then exits with `status` or relays
// to `port`. Each start is logged to ~/ssh.log.
import { appendFileSync, readFileSync, writeSync } from "node:fs";
import { connect } from "node:net";

const { env, pid } = process;
const { stdout = "", stderr = "", status, port } = JSON.parse(readFileSync(`${env.HOME}/ssh.json`, "utf8"));
appendFileSync(`${env.HOME}/ssh.log`, `${JSON.stringify({ pid, args: process.argv.slice(2), env })}\n`);
writeSync(1, stdout);
writeSync(2, stderr);
if (status !== undefined) process.exit(status);
process.stdin
  .pipe(connect(port, "127.0.0.1").on("close", () => process.stdin.destroy()))
  .pipe(process.stdout);
